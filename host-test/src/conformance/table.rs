//! The table's files.

use std::fs;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Case, Need, Product, data_dir};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Row {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    repository: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    needs: Vec<Need>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub settings: Vec<(String, String)>,
    pub request: Value,
    #[serde(default)]
    pub outcome: String,
    #[serde(default)]
    pub answer: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub entry_answer: Option<Value>,
}

impl Row {
    pub fn repository(&self) -> &str {
        self.repository.as_deref().unwrap_or("sample")
    }

    pub fn tool(&self) -> &str {
        self.tool.as_deref().unwrap_or("read_repository_files")
    }

    /// The needs that it states, and the ones that its shape shows.
    pub fn all_needs(&self) -> Vec<Need> {
        let shown = [
            (Need::Browse, self.tool.is_some()),
            (Need::Settings, !self.settings.is_empty()),
            (Need::RawArguments, !self.request.is_object()),
        ];
        shown.into_iter().filter_map(|(need, holds)| holds.then_some(need)).chain(self.needs.clone()).collect()
    }

    /// One line for each field, so that a diff shows which changed.
    fn to_text(&self) -> String {
        let fields = serde_json::to_value(self).unwrap();
        let lines: Vec<_> =
            fields.as_object().unwrap().iter().map(|(name, value)| format!("    {name:?}: {value}")).collect();
        format!("  {{\n{}\n  }}", lines.join(",\n"))
    }
}

pub fn load() -> Vec<(PathBuf, Vec<Row>)> {
    let mut paths: Vec<_> =
        fs::read_dir(data_dir().join("cases")).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let rows = |path: &PathBuf| {
        serde_json::from_slice(&fs::read(path).unwrap()).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    };
    paths.into_iter().map(|path| (path.clone(), rows(&path))).collect()
}

/// Rewrites every expected answer with the text and outcome that `call` gives for a case and its
/// needs. The diff is then for a reader to judge.
pub fn record(mut call: impl FnMut(&Case, &[Need]) -> (String, String)) {
    let stored = |text: String| {
        serde_json::from_str(&text).ok().filter(|json: &Value| *json.to_string() == text).unwrap_or(Value::String(text))
    };
    for (path, mut rows) in load() {
        for row in &mut rows {
            let mut case = Product::local().case(row);
            let (text, outcome) = call(&case, &row.needs);
            case.settings.push(("hint-style".to_owned(), "entry".to_owned()));
            row.entry_answer = Some(call(&case, &row.needs).0).filter(|entry_text| *entry_text != text).map(stored);
            (row.answer, row.outcome) = (stored(text), outcome);
        }
        let rows: Vec<_> = rows.iter().map(Row::to_text).collect();
        fs::write(path, format!("[\n{}\n]\n", rows.join(",\n"))).unwrap();
    }
}
