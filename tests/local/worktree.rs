//! Working trees and plain directories.

use std::fs::{self, FileTimes};
use std::process::Command;
use std::time::Duration;

use repo_reader_fixtures::repository::Repository;
use repo_reader_local::LocalRoots;
use serde_json::json;

use crate::{ask, assert_error, numbered, read};

#[test]
fn the_working_tree_is_read_as_it_stands() {
    let repository = Repository::init(&[]);
    repository.write("a", "committed").write(".gitignore", "ignored").commit();
    repository.write("a", "edited").write("ignored", "still read");
    let entry = read(&repository.path, json!("a"));
    assert_eq!(
        json!([entry["ref"], entry["content"], entry["metadata"]["commit"]]),
        json!([":worktree", "edited", null])
    );
    assert_eq!(read(&repository.path, json!(repository.path.join("ignored")))["content"], "still read");
    assert_error(&read(&repository.path, json!(".git/HEAD")), "excluded", "");
    assert_error(&read(&repository.path, json!("x".repeat(300))), "not_found", "");
}

#[test]
fn nothing_outside_the_root_is_reached_and_nothing_hangs() {
    let directory = Repository::plain();
    fs::write(directory.beside("outside"), "secret").unwrap();
    directory
        .write("d/f", "inside")
        .symlink("up", "..")
        .symlink("absolute", directory.beside("outside"))
        .symlink("own", directory.path.join("d"));
    for path in ["../outside", "up/outside", "absolute"] {
        assert_error(&read(&directory.path, json!(path)), "invalid_path", "");
    }
    assert_error(&read(&directory.path, json!(directory.beside("outside"))), "not_found", "");
    assert_eq!(read(&directory.path, json!("own/f"))["content"], "inside");
    assert_error(&read(&directory.path, json!({ "path": "d/f", "ref": "main" })), "unsupported", "not git refs");

    assert!(Command::new("mkfifo").arg(directory.path.join("fifo")).status().unwrap().success());
    assert_error(&read(&directory.path, json!("fifo")), "unreadable", "FIFO");
    assert_error(&read(&directory.path, json!("fifo/x")), "not_found", "");
}

#[test]
fn a_line_index_never_outlives_an_edit_that_keeps_size_and_mtime() {
    let directory = Repository::plain();
    let (text, path) = (numbered(50_000), directory.path.join("f"));
    directory.write("f", &text);
    // Only a file that has settled gets a content id.
    std::thread::sleep(Duration::from_millis(2100));
    let source = directory.source();
    let line = || ask(&*source, json!({ "files": { "path": "f", "line_start": 40000, "max_lines": 1 } })).to_string();
    assert!(line().contains("line 40000"));

    let modified = path.metadata().unwrap().modified().unwrap();
    directory.write("f", text.replacen('\n', " ", 1));
    fs::File::open(&path).unwrap().set_times(FileTimes::new().set_modified(modified)).unwrap();
    assert!(line().contains("line 40001"));
    std::thread::sleep(Duration::from_millis(2100));
    assert!(line().contains("line 40001"));
}

#[test]
fn a_root_answers_to_its_path_its_name_and_its_origin() {
    let (first, second) = (Repository::init(&[]), Repository::plain());
    first.write("f", "first").git(&["remote", "add", "origin", "git@forge.test:group/sub/app.git"]);
    second.write("f", "second").write("inner/f", "third");
    let ask = |project: &str, path: &str| {
        let roots = LocalRoots::open(&[&first.path, &second.path, &second.path.join("inner")]).unwrap();
        ask(&roots, json!({ "project_path": project, "files": [path] }))
    };
    for (project, content) in
        [(".", "first"), ("group/sub/app", "first"), (second.path.to_str().unwrap(), "second"), ("inner", "third")]
    {
        assert_eq!(ask(project, "f")["repository_files"][0]["content"], content);
    }
    assert_eq!(ask("", second.path.join("f").to_str().unwrap())["repository_files"][0]["content"], "second");
    let roots = LocalRoots::open(&[&first.path, &second.path]).unwrap();
    let both = crate::ask(&roots, json!({ "files": [first.path.join("f"), second.path.join("f")] }));
    assert_eq!([0, 1].map(|index| &both["repository_files"][index]["content"]), ["first", "second"]);
    for project in ["", "project", "other/app"] {
        assert_error(&ask(project, "f"), "project_not_found", second.path.to_str().unwrap());
    }
}
