//! Symbols in hunks' headers, and as the lines to blame.

use repo_reader_fixtures::history::{self as oracle, BLAME, text};
use serde_json::json;

use crate::{Project, assert_error, assert_note};

const OLD: &str = "\
import os

class User:
    def save(self):
        check()
        store()
        log()

    def drop(self):
        pass

def save():
    pass
";

#[test]
fn a_hunks_header_ends_in_the_symbol_around_its_first_change() {
    let project = Project::new();
    let old = project.write("user.py", OLD).write("user.txt", OLD).commit();
    let text_now = OLD
        .replace("import os", "import sys")
        .replace("        store()\n", "")
        .replace("\ndef save", "\n    def more(self):\n        return 1\n\ndef save");
    let new = project
        .write("user.py", &text_now)
        .write("user.txt", &text_now)
        .write("new.py", "def f():\n    pass\n")
        .commit();
    let files = project.tools().files(json!({ "ref": "HEAD", "context_lines": 0 }));
    let headings = |index: usize| {
        let headers = text(&files[index]["patch"]).lines().filter(|line| line.starts_with("@@"));
        Vec::from_iter(headers.map(|header| header.rsplit_once("@@").unwrap().1))
    };
    assert_eq!([headings(0), headings(1), headings(2)], [vec![""], vec!["", " User.save", " User.more"], vec![""; 3]]);
    assert_eq!(oracle::check_diff_law(&project.path, &old, &new, &files).unwrap(), 3);
}

#[test]
fn blame_takes_a_symbol_as_reading_does() {
    let project = Project::new();
    project.write("app/user.py", OLD).write("notes.txt", "save\n").commit();
    project.write("app/user.py", OLD.replace("store()", "keep()"));
    project.save("Keep");
    let (tools, gits) = (project.tools(), oracle::blamed_lines_by_git(&project.path, &["-L4,7", "app/user.py"]));
    for path in [Some("app/user.py"), Some("app"), None] {
        let answer = tools.call(BLAME, json!({ "path": path, "symbol": "User#save" }));
        assert_eq!(oracle::blamed_lines(answer["commits"].as_array().unwrap()).unwrap(), gits);
        assert_eq!((&answer["path"], answer.get("notes")), (&json!("app/user.py"), None));
    }
    assert_note(&tools.call(BLAME, json!({ "path": "app/user.py", "symbol": "save" })), "the next is User.save");
    assert_error(&tools.call(BLAME, json!({ "path": "app/user.py", "symbol": "sve" })), "no_match", "User.save");
    assert_error(&tools.call(BLAME, json!({ "path": "notes.txt", "symbol": "save" })), "unsupported", "language");
    assert_error(&tools.call(BLAME, json!({ "symbol": "save", "line_start": 2 })), "invalid_request", "one of them");
}

#[test]
fn files_that_are_parsed_together_keep_their_own_headings_in_pages_of_any_size() {
    let project = Project::new();
    let write = |value: u32| {
        for index in 0..40 {
            let extension = if index % 3 == 0 { "txt" } else { "py" };
            project.write(&format!("{index:02}.{extension}"), format!("def f{index}():\n    return {value}\n"));
        }
        project.commit();
    };
    write(1);
    write(2);
    let heading = |index| if index % 3 == 0 { String::new() } else { format!(" f{index}") };
    for max_bytes in [900, 30_000] {
        let files = project.tools().files(json!({ "base": "HEAD~1", "ref": "HEAD", "max_bytes": max_bytes }));
        let headers = Vec::from_iter(files.iter().map(|file| text(&file["patch"]).lines().next().unwrap()));
        assert_eq!(headers, Vec::from_iter((0..40).map(|index| format!("@@ -1,2 +1,2 @@{}", heading(index)))));
    }
}
