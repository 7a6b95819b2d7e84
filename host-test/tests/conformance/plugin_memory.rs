//! Packs that ask for all of the plugin's memory, or for more.

use repo_reader_host_test::pack::{HashKind, Header, PackWriter, copy, deflate, delta, insert};
use repo_reader_host_test::plugin::Plugin;
use repo_reader_host_test::repository::Repository;
use serde_json::{Value, json};

/// The plugin's default.
const HELD_LIMIT: usize = 12 << 20;

/// Reads the first line of a committed file whose blob is the last entry of `pack`.
fn read_last_entry(pack: &PackWriter, variables: &[(&str, &str)]) -> Value {
    let (repository, id) = (Repository::init(&[]), pack.offsets.last().unwrap().0);
    repository.git(&["update-index", "--add", "--cacheinfo", &format!("100644,{id},file")]);
    let tree = repository.git(&["write-tree", "--missing-ok"]);
    let commit = repository.git(&["commit-tree", "-m", "File", tree.trim()]);
    repository.git(&["update-ref", "HEAD", commit.trim()]);
    pack.install(&repository, 0);

    let variables = variables.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    let plugin = Plugin { directories: vec![repository.path.clone()], variables };
    let request = json!({ "files": [{ "path": "file", "ref": "main", "line_end": 1 }] });
    let answer = plugin.call("read_repository_files", &request).unwrap();
    serde_json::from_str::<Value>(&answer).unwrap()["repository_files"][0].take()
}

#[test]
fn a_base_a_delta_and_a_result_at_the_limit_fit_together() {
    let (mut pack, line) = (PackWriter::new(HashKind::Sha1), format!("{:126}\n", "new"));
    // Each version is longer than the last, so none fits in the room that an earlier one left.
    let mut size = HELD_LIMIT - (256 << 10);
    pack.blob(&vec![b'\n'; size]);
    for lines in [HELD_LIMIT / 128 - 2, HELD_LIMIT / 128 - 1] {
        let (id, longer) = (pack.id_of(line.repeat(lines).as_bytes()), lines * line.len());
        pack.entry(id, pack.on_previous(), &delta(size as u64, longer as u64, &insert(line.as_bytes()).repeat(lines)));
        size = longer;
    }
    let entry = read_last_entry(&pack, &[]);
    assert_eq!(entry["content"], line, "{entry}");
}

#[test]
fn a_size_that_the_limit_allows_but_the_memory_does_not_is_too_large() {
    let mut pack = PackWriter::new(HashKind::Sha1);
    pack.raw(pack.id_of(b"base"), Header::Blob, 500 << 20, &deflate(b"base"));
    pack.entry(pack.id_of(b"ba"), pack.on_previous(), &delta(500 << 20, 2, &copy(0, 2)));
    let entry = read_last_entry(&pack, &[("REPO_READER_LIMIT_HELD_BYTES", "1000000000")]);
    assert_eq!(entry["error"]["code"], "too_large", "{entry}");
}
