//! A page of a tree in each vendor's shape.

use serde_json::{Value, json};

use super::*;
use crate::net::tests::response;

fn read(json: &Value, room: usize) -> (Page, bool) {
    let mut page = Page::default();
    let is_read = PageReader { page: &mut page, prefix: "d/", room }.deserialize(json).is_ok();
    (page, is_read)
}

#[test]
fn a_bare_list_and_an_object_around_one_give_the_same_entries() {
    let modes = [("dir", "040000"), ("file", "100755"), ("link", "120000"), ("module", "160000")];
    let entries = |id: &str| {
        Value::from_iter(modes.map(|(path, mode)| json!({ "path": path, "mode": mode, id: "a".repeat(40) })))
    };
    for json in [entries("id"), json!({ "url": { "tree": 1 }, "tree": entries("sha"), "truncated": false })] {
        let (page, is_read) = read(&json, 4);
        let found = Vec::from_iter(page.entries.iter().map(|entry| (&*entry.key, entry.kind)));
        let kinds = [EntryKind::Directory, EntryKind::File, EntryKind::Symlink, EntryKind::Submodule];
        assert_eq!(found, Vec::from_iter(["d/dir/", "d/file", "d/link", "d/module"].into_iter().zip(kinds)));
        assert!(is_read && !page.overflowed && read(&json, 3).0.overflowed);
    }
    let (empty, _) = read(&json!({ "tree": null, "truncated": true, "total_count": 7 }), 4);
    assert!(empty.has_entry_list && empty.truncated && empty.total_count == 7);
    assert!(!read(&json!({ "message": "Not Found" }), 4).0.has_entry_list);
    assert!(!read(&json!([{ "path": "a", "mode": "100644", "id": "../x" }]), 4).1);
}

#[test]
fn only_the_pages_parameter_is_taken_from_a_link() {
    let next = |link| next_page(&response(200, &[("link", link)], b""));
    let numbered = r#"<https://other.test/?page=1>; rel="first", <https://other.test/?per_page=9&page=2>; rel="next""#;
    assert_eq!(next(numbered).as_deref(), Some("page=2"));
    assert_eq!(next(r#"<https://other.test/?page=1&page_token=ab>; rel="next""#).as_deref(), Some("page_token=ab"));
    assert_eq!(next(r#"<https://other.test/?page=9>; rel="last""#), None);
}
