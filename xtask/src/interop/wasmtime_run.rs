//! The plugin under `wasmtime run --invoke`.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::sample;
use crate::workspace::{output_of, products_dir};

pub fn check(wasmtime: &Path, scratch: &Path) -> Result<String> {
    let grant = format!("{}::/sample", sample::write(scratch)?.display());
    let invoke = |call: &str, expected: &str| {
        let mut command = Command::new(wasmtime);
        command.args(["run", "-Shttp", "--dir", &grant, "--invoke", call]);
        let printed = output_of(command.arg(products_dir().join("repo-reader-plugin.wasm")))?;
        // Wasmtime prints the answer as a quoted string.
        ensure!(printed.replace("\\\"", "\"").contains(expected), "{call} printed {printed}");
        Ok(())
    };
    invoke(r#"read-repository-files(none, [{path: "notes.txt", line-start: -1}])"#, r#""content":"line 450\\n""#)?;
    let (tag, old_line) = (sample::OLD_TAG, sample::OLD_LINE);
    invoke(
        &format!(r#"read-repository-files(none, [{{path: "notes.txt", ref: "{tag}", line-start: 449}}])"#),
        old_line,
    )?;
    let with = |function: &str, request: Value| format!("{function}({:?})", request.to_string());
    invoke(&with("list-repository-files", json!({ "ref": tag })), r#"{"path":"noise","type":"directory"}"#)?;
    invoke(&with("search-repository", json!({ "ref": tag, "pattern": old_line })), r#""line":449"#)?;
    invoke(&with("list-repository-files", json!({})), r#""entries":[{"path":"notes.txt","type":"file""#)?;
    invoke(&with("search-repository", json!({ "pattern": "line 449" })), r#""line":449,"text":"line 449""#)?;
    Ok(format!(
        "{} read, listed and searched, also at an old tag",
        output_of(Command::new(wasmtime).arg("--version"))?.trim()
    ))
}
