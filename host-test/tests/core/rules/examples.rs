//! A whole answer in JSON and in XML, byte for byte.

use std::sync::Arc;

use super::sources::Wrapped;
use super::{files, numbered};

fn answer(files_json: &str, format: &str) -> (String, String, String) {
    let user = numbered(449) + &"#".repeat(15_233 - numbered(449).len()) + "\n";
    let source = files(&[("app/models/user.rb", user.as_bytes()), ("config/routes.rb", numbered(75).as_bytes())]);
    let request = format!(r#"{{"project_path": "group/project", "files": {files_json}, "format": "{format}"}}"#);
    (crate::connect(Arc::new(Wrapped::new(source)), &[])(request.as_bytes()), numbered(100), numbered(75))
}

const HINT: &str = r#"File truncated. To view more content, use:
- Lines 101-200: {"line_start": 101, "line_end": 200}
- Lines around specific area: {"line_start": 250, "line_end": 300}
- Remaining lines: 350 lines available"#;

#[test]
fn json() {
    let request = r#"[{"path": "app/models/user.rb", "ref": "main"}, {"path": "config/routes.rb", "ref": "main"}]"#;
    let (answer, user, routes) = answer(request, "json");
    let expected = [
        r#"{"repository_files":[{"path":"app/models/user.rb","ref":"main","#,
        r#""metadata":{"total_lines":450,"returned_lines":{"start":1,"end":100},"truncated":true,"size_bytes":15234},"#,
        &format!(r#""content":{user:?},"system_instruction":{HINT:?}}},"#),
        r#"{"path":"config/routes.rb","ref":"main","#,
        r#""metadata":{"total_lines":75,"returned_lines":{"start":1,"end":75},"truncated":false},"#,
        &format!(r#""content":{routes:?}}}]}}"#),
    ];
    assert_eq!(answer, expected.concat());
}

#[test]
fn xml() {
    let (answer, user, _) = answer(r#"[{"path": "app/models/user.rb", "ref": "main"}]"#, "xml");
    let expected = format!(
        r#"<repository_files>
  <file path="app/models/user.rb" ref="main">
    <metadata>
      <total_lines>450</total_lines>
      <returned_lines start="1" end="100"/>
      <truncated>true</truncated>
      <size_bytes>15234</size_bytes>
    </metadata>
    <content>{user}</content>
    <system_instruction>{HINT}</system_instruction>
  </file>
</repository_files>"#
    );
    assert_eq!(answer, expected);
}

#[test]
fn text() {
    let (answer, ..) = answer(r#"[{"path": "config/routes.rb", "line_start": 2, "line_end": 3}, "no such"]"#, "text");
    let expected = r#"==> config/routes.rb @ :worktree lines 2-3 of 75 truncated size_bytes=591
2|line 2
3|line 3
File truncated. To view more content, use:
- Lines 4-75: {"line_start": 4, "line_end": 75}
- Remaining lines: 72 lines available
==> "no such" @ :worktree
error not_found: No file has this path. Check path and ref, or ask for the directory to see what it holds.
"#;
    assert_eq!(answer, expected);
}
