//! `output` `symbols`.

use repo_reader_fixtures::history::{self as oracle, DIFF, text};
use serde_json::{Value, json};

use crate::{Project, assert_error, assert_note};

const BODY: &str = "    total = 0\n    for item in items:\n        total += item.price\n    return total\n";

fn two_versions() -> Project {
    let (project, method) = (Project::new(), BODY.replace("\n    ", "\n        "));
    let old =
        "class Cart:\n    def add(self, item):\n        pass\n\n    def clear(self):\n        self.items = []\n\n";
    project.write(
        "cart.py",
        format!("{old}    def total(items):\n    {method}\ndef gone(a):\n    def local():\n        pass\n"),
    );
    project.write("notes.txt", "1\n").write("same.py", "import a\n\ndef f():\n    pass\n").commit();
    project.write("cart.py", old.replace("item):", "item, count=1):").replace("[]", "{}") + "def fresh():\n    pass\n");
    project.write("sums.py", format!("def total(items, tax):\n{BODY}")).write("notes.txt", "2\n");
    project.write("same.py", "import b\n\ndef f():\n    pass\n").commit();
    project
}

/// Each symbol of all pages, as `path status symbol`.
fn lines(files: &[Value]) -> Vec<String> {
    let of_file = |file: &Value| {
        let list = |name: &str| file[name].as_array().cloned().unwrap_or_default().into_iter();
        let long = list("symbols").map(|each| format!("{} {}", text(&each["status"]), text(&each["symbol"])));
        let all = long.chain(list("modified").map(|name| format!("body {}", text(&name))));
        Vec::from_iter(all.map(|line| format!("{} {line}", text(&file["path"]))))
    };
    files.iter().flat_map(of_file).collect()
}

#[test]
fn the_innermost_definitions_are_added_deleted_modified_or_moved() {
    let (project, request) = (two_versions(), json!({ "ref": "HEAD", "output": "symbols" }));
    let files = project.tools().items(DIFF, request, "files");
    let expected = ["deleted gone", "added fresh", "modified Cart.add", "body Cart.clear"];
    assert_eq!(lines(&files[..1]), expected.map(|line| format!("cart.py {line}")));
    let changed = json!({
        "symbol": "Cart.add", "kind": "method", "status": "modified",
        "old_signature": "def add(self, item)", "signature": "def add(self, item, count=1)",
    });
    let moved = json!([{
        "symbol": "total", "kind": "function", "status": "moved", "old_path": "cart.py", "old_symbol": "Cart.total",
        "old_signature": "def total(items)", "signature": "def total(items, tax)",
    }]);
    assert_eq!((&files[0]["symbols"][2], &files[3]["symbols"]), (&changed, &moved));
    assert_eq!(files[1], json!({ "path": "notes.txt", "status": "modified", "added": 1, "removed": 1 }));
    assert_eq!((&files[2]["symbols"], &files[2]["patch"]), (&json!([]), &Value::Null));

    let request =
        json!({ "base": "HEAD~", "ref": "HEAD", "output": "symbols", "glob": "*t.py,sums.py", "format": "text" });
    let expected = "==> cart.py modified +3 -11\n\
        deleted: def gone(a)\n\
        added: def fresh()\n\
        modified Cart.add: def add(self, item, count=1)\n  was: def add(self, item)\n\
        modified bodies: Cart.clear\n\
        ==> sums.py added +5 -0\n\
        moved total <- cart.py:Cart.total: def total(items, tax)\n  was: def total(items)\n";
    let counts = project.git(&["diff", "--numstat", "HEAD~", "--", "cart.py"]);
    let counts = Vec::from_iter(counts.split('\t'));
    let expected = expected.replace("+3 -11", &format!("+{} -{}", counts[0], counts[1]));
    assert_eq!(project.tools().text(DIFF, &request).split_once('\n').unwrap().1, expected);
    assert_error(&project.tools().call(DIFF, json!({ "output": "names" })), "invalid_request", "symbols");
}

#[test]
fn nothing_moves_from_an_excluded_file_and_a_hurried_search_says_so() {
    let (project, request) = (two_versions(), json!({ "ref": "HEAD", "output": "symbols" }));
    let hurried = project.tools().short_of_time();
    assert_note(&hurried.call(DIFF, request.clone()), "moved to another file");
    let all = lines(&hurried.items(DIFF, request.clone(), "files"));
    assert!(all.contains(&"cart.py deleted Cart.total".into()) && all.contains(&"sums.py added total".into()));

    let mut paged = request.clone();
    paged["max_bytes"] = 1100.into();
    paged["cursor"] = project.tools().call(DIFF, paged.clone())["next_cursor"].take();
    assert!(paged["cursor"].is_string());
    project.write(".aiignore", "cart.py\n");
    assert_eq!(lines(&project.tools().items(DIFF, request, "files")), ["sums.py added total"]);
    paged["max_bytes"] = 9000.into();
    assert!(!project.tools().text(DIFF, &paged).to_lowercase().contains("cart"));
}

#[test]
fn overloads_and_blocks_are_paired_by_their_heads() {
    let project = Project::new();
    let java = |methods: &[&str]| {
        format!("class A {{\n{}}}\n", String::from_iter(methods.iter().map(|it| format!("  void f({it}) {{}}\n"))))
    };
    let block = |name: &str, body: &str| format!("impl {name} for S {{\n    fn fmt(&self) {{ {body} }}\n}}\n");
    project
        .write("A.java", java(&["int a", "long a", "char a"]))
        .write("s.rs", block("Debug", "1") + &block("Display", "2"));
    project.commit();
    project.write("A.java", java(&["char a", "int a"])).write("s.rs", block("Display", "2"));
    let files = project.tools().items(DIFF, json!({ "output": "symbols" }), "files");
    assert_eq!(lines(&files), ["A.java deleted A.f", "s.rs deleted S", "s.rs deleted S.fmt"]);
    assert_eq!(files[0]["symbols"][0]["signature"], "void f(long a)");
    assert_eq!(files[1]["symbols"][0]["signature"], "impl Debug for S");
}

#[test]
fn a_change_past_the_end_of_a_cut_signature_still_shows() {
    let project = Project::new();
    let parameters = String::from_iter((0..30).map(|number| format!("    option_{number}: int = 0,\n")));
    let source = |last: &str, body: &str| {
        format!("@wraps(g)\ndef f(\n    url,\n{parameters}    {last},\n    end,\n):\n    {body}\n")
    };
    project.write("a.py", source("proxies=None", "pass")).write("b.py", source("same", "pass")).commit();
    project.write("a.py", source("proxy=None", "pass")).write("b.py", source("same", "return"));
    let files = project.tools().items(DIFF, json!({ "output": "symbols" }), "files");
    assert_eq!(lines(&files), ["a.py modified f", "b.py body f"]);
    let heads = ["old_signature", "signature"].map(|name| text(&files[0]["symbols"][0][name]));
    assert_eq!(heads, ["def f(url, …, proxies=None, …", "def f(url, …, proxy=None, …"]);
}

#[test]
fn pages_of_any_size_and_format_hold_each_symbol_once() {
    let project = Project::new();
    let source = |step: usize, body: &str| {
        String::from_iter((0..120).step_by(step).map(|number| format!("def f{number}(a):\n    {body}\n")))
    };
    project.write("a.py", source(2, "pass")).write("b.py", source(5, "pass").replace("(a)", "(b, c, d, e)")).commit();
    project
        .write("a.py", source(3, "return '<&>'"))
        .write("b.py", source(7, "a += 1").replace("(a)", "(b, c, d, e)"))
        .commit();
    let (tools, mut request) = (project.tools(), json!({ "base": "HEAD~", "ref": "HEAD", "output": "symbols" }));
    let whole = lines(&tools.items(DIFF, request.clone(), "files"));
    assert_eq!(
        whole.len(),
        (0..120).map(|n| usize::from(n % 2 == 0 || n % 3 == 0) + usize::from(n % 5 == 0 || n % 7 == 0)).sum::<usize>()
    );
    for budget in [1000, 1777, 4000] {
        request["max_bytes"] = budget.into();
        assert_eq!(lines(&tools.items(DIFF, request.clone(), "files")), whole);
        for format in ["text", "xml"] {
            let (mut request, mut names) = (request.clone(), 0);
            request["format"] = format.into();
            loop {
                let page = tools.text(DIFF, &request);
                assert!(page.len() <= budget && (format == "text" || roxmltree::Document::parse(&page).is_ok()));
                let is_name = |word: &&str| word.strip_prefix('f').is_some_and(|rest| rest.parse::<u8>().is_ok());
                let listed = page
                    .lines()
                    .filter(|line| !line.contains("cursor"))
                    .flat_map(|line| line.split([' ', ':', '"', '<', '>', '(']));
                names += listed.filter(is_name).count();
                let Some(cursor) = oracle::next_cursor(&page.replace("&quot;", "\"")).map(String::from) else { break };
                request["cursor"] = cursor.into();
            }
            assert!(names >= whole.len(), "{names} names in {format}");
        }
    }
}
