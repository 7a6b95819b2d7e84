//! Archives, pasted URLs and object ids.

use std::time::Duration;

use repo_reader_fixtures::repository::{Repository, git};
use repo_reader_source::Fault;

use super::archive::Archive;
use crate::locate::locate;
use crate::net::tests::{response, settings};
use crate::object_id::ObjectId;

#[test]
fn an_archive_of_gits_gives_its_files_in_order_and_a_cut_one_fails() {
    let (repository, long) = (Repository::init(&[]), format!("d/{}é", "x".repeat(150)));
    repository
        .write("a", "1")
        .write("big", "x".repeat(600))
        .write(&long, "2")
        .write("skipped", "3")
        .write("z", "")
        .commit();
    let bytes = git(&repository.path, &["archive", "--format=tar.gz", "--prefix=top/", "HEAD"]);
    let open = |bytes: &[u8]| Archive::new(response(200, &[], bytes), Duration::from_secs(30));
    let mut archive = open(&bytes);
    let taken = ["a", "b", "big", "d", &long, "z", "zz"].map(|path| archive.take(path, 599).unwrap());
    assert_eq!(taken, [Some("1"), None, None, None, Some("2"), Some(""), None].map(|text| text.map(Vec::from)));
    assert!(open(&bytes[..bytes.len() / 2]).take("zz", 599).is_err());
}

#[test]
fn a_url_names_its_project_only_on_a_configured_forge() {
    // A URL with a ref needs the forge, and the fault then says which project was asked for.
    let project = |kind, url: &str| match locate(url, &settings(kind), |name| Err(Fault::unsupported(name))) {
        Ok(location) => location.project,
        Err(fault) => fault.message,
    };
    for (kind, path, expected) in [
        ("GITLAB", "a/b/c", "gitlab:a/b/c"),
        ("GITLAB", "a/b/c/-/blob/main/d/e?ref_type=heads", "gitlab:a/b/c"),
        ("GITHUB", "a/b%2Dc/tree/main", "github:a/b-c"),
        ("GITEA", "a/b/src/branch/main/d", "gitea:a/b"),
        ("GITEA", "a/b/src/main", "That URL is not of a project"),
        ("GITHUB", "a/b/issues/1", "That URL is not of a project"),
        ("GITHUB", "a/../b", "That URL is malformed"),
    ] {
        let found = project(kind, &format!("https://user@forge.test/{path}"));
        assert!(found == expected || (expected.starts_with("That") && found.starts_with(expected)), "{path}: {found}");
    }
    assert!(project("GITHUB", "https://forge.test.example/a/b").starts_with("That URL is not on a configured"));
    assert!(!project("GITHUB", "https://user:secret@forge.test/a/b").contains("secret"));
}

#[test]
fn an_id_is_only_hex_of_full_length_and_checks_its_blob() {
    for format in ["sha1", "sha256"] {
        let repository = Repository::init(&[&format!("--object-format={format}")]);
        let printed = repository.write("a", "hello\n").git(&["hash-object", "a"]);
        let (hex, id) = (printed.trim(), ObjectId::parse(printed.trim()).unwrap());
        assert!(id.to_string() == hex && id.is_blob_of(b"hello\n") && !id.is_blob_of(b"jello\n"));
        assert!([&hex[1..], &printed, &format!("../{}", &hex[3..])].iter().all(|text| ObjectId::parse(text).is_none()));
    }
}
