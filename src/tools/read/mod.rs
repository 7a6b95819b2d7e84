//! `read_repository_files`.

mod budget;
mod capture;
mod fetch;
mod find;
mod hint;
mod page;
mod request;
mod window;

use serde_json::Value;

pub use budget::{Fitted, fit};
pub use fetch::fetch;
#[cfg(target_arch = "wasm32")]
pub use request::FileRequest;
pub use request::Request;
#[cfg(target_arch = "wasm32")]
pub use window::Window;

use crate::error::Result;
use crate::render::{Format, Out, buffer_for};
use crate::request::Fields;
use crate::settings::Settings;
use crate::tools::definitions::{answer_object, error_schema, list_of, of_type};
use crate::tools::{Host, Outcome, Tool};

pub const TOOL: Tool = Tool {
    name: "read_repository_files",
    title: "Read repository files",
    description: "Read windows of text files in a repository, several in one call, each at any git ref. \
        Returns {lines} lines of each by default, with exact line numbers and total_lines. When text follows, \
        system_instruction gives the fields for the next window. A file that cannot be read gets its own error, \
        and the rest are still served.",
    fields: request::FIELDS,
    output_schema,
    run,
};

fn run(host: Host<'_>, fields: &Fields<'_>, format: Format, settings: &Settings) -> Result<(Vec<u8>, Outcome)> {
    let request = Request::parse(fields, format, settings)?;
    let (frame, budget) = (request.frame, request.max_bytes);
    let entries = fetch(host.source, request, settings)?;
    let (fitted, length) = fit(&entries, frame, budget)?;

    let mut rendered = buffer_for(length);
    let out = &mut Out::to(&mut rendered);
    let [before, between, after] = frame.punctuation();
    for (index, Fitted { entry, .. }) in fitted.iter().enumerate() {
        frame.entry(out.raw(if index == 0 { before } else { between }), entry);
    }
    out.raw(after);

    let outcome = match fitted.iter().filter(|fitted| fitted.entry.body.is_ok()).count() {
        0 => Outcome::Failed,
        served if served < fitted.len() => Outcome::Partial,
        _ => Outcome::Served,
    };
    Ok((rendered, outcome))
}

fn output_schema() -> Value {
    let [integer, string, boolean] = ["integer", "string", "boolean"].map(|name| move || of_type(name));
    let range = answer_object(&[("start", integer()), ("end", integer())], &[]);
    let metadata = answer_object(
        &[("total_lines", integer()), ("returned_lines", range), ("truncated", boolean())],
        &[
            ("size_bytes", integer()),
            ("encoding", string()),
            ("bom", boolean()),
            ("lossy", boolean()),
            ("symlink_target", string()),
            ("commit", string()),
            ("found_line", integer()),
        ],
    );
    let entry = answer_object(
        &[("path", string()), ("ref", string())],
        &[("metadata", metadata), ("content", string()), ("system_instruction", string()), ("error", error_schema())],
    );
    answer_object(&[("repository_files", list_of(entry))], &[])
}
