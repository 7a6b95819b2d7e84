//! Each request in the README and the reference gives the answer that is shown after it.

use std::collections::BTreeSet;

use repo_reader_fixtures::repository::Repository;
use serde_json::Value;

use crate::Tools;

const PAGES: [&str; 3] =
    [include_str!("../../README.md"), include_str!("../../docs/tools.md"), include_str!("../../docs/history.md")];

/// The project that the examples are about.
fn shop() -> Repository {
    let shop = Repository::init(&[]);
    let release = |tag: &str, subject: &str, sum: &str| {
        let class = "class Invoice:\n    def __init__(self, lines):\n        self.lines = lines\n\n";
        let total = format!("    # In cents.\n    def total(self):\n        return {sum}\n");
        shop.write("billing/invoice.py", [class, &total].concat()).git(&["add", "--all"]);
        shop.git(&["commit", "--quiet", "--message", subject]);
        shop.git(&["tag", tag]);
    };
    shop.write("README.md", "# Shop\n");
    release("v1.0", "Add invoices", "sum(self.lines)");
    release("v1.1", "Charge tax", "sum(self.lines) * 120 // 100");
    shop
}

#[test]
fn every_tool_has_an_example_and_every_example_is_true() {
    let shop = shop();
    let (tools, mut shown) = (Tools::at(&shop.path), BTreeSet::new());
    for page in PAGES {
        let blocks: Vec<_> = page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')).collect();
        for pair in blocks.windows(2) {
            let [(_, command), (format, expected)] = pair else { continue };
            let Some((request, rest)) = command.strip_prefix("echo '").and_then(|rest| rest.split_once("' |")) else {
                continue;
            };
            let tool = rest.split_whitespace().last().unwrap();
            let answer = tools.text(tool, &serde_json::from_str(request).unwrap());
            let value = |text: &str| {
                if *format == "json" { serde_json::from_str(text).unwrap() } else { Value::from(text.trim_end()) }
            };
            assert_eq!(value(&answer), value(expected), "{command}");
            shown.insert(tool);
        }
    }
    assert_eq!(shown.len(), 8, "{shown:?}");
}
