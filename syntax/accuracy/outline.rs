//! Prints the definitions of each file named on standard input, one JSON line for each file.
//! `compare.py` reads them.

use std::{fs, io};

use serde_json::json;

fn main() -> io::Result<()> {
    for path in io::stdin().lines() {
        let path = path?;
        let outline = match repo_reader_syntax::parse(&path, &String::from_utf8_lossy(&fs::read(&path)?)) {
            Ok(outline) => {
                let definitions = outline.definitions.iter().map(|found| {
                    json!({
                        "symbol": found.symbol, "name": found.name, "kind": found.kind.as_str(),
                        "start": found.line_start, "end": found.line_end, "signature": found.signature,
                        "end_in_doubt": found.is_end_in_doubt,
                    })
                });
                let doubts = outline
                    .doubts
                    .iter()
                    .map(|doubt| json!([doubt.line_start, doubt.line_end, format!("{:?}", doubt.cause)]));
                json!({ "definitions": Vec::from_iter(definitions), "doubts": Vec::from_iter(doubts) })
            }
            Err(failure) => json!(failure.message),
        };
        println!("{outline}");
    }
    Ok(())
}
