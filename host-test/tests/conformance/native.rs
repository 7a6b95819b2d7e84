//! The bare core and `repo-reader call`, over local git repositories.

use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::Arc;

use anyhow::ensure;
use repo_reader::LocalRoots;
use repo_reader_host_test::bare::{BareCore, tools};
use repo_reader_host_test::conformance::{self, Need, Product, Repositories};
use repo_reader_host_test::program;

fn product() -> Product {
    Product::local().with(&[Need::RawArguments, Need::Settings])
}

#[test]
fn the_bare_core_passes_the_table_in_both_spellings_of_hints() {
    let repositories = Repositories::build();
    let roots = Arc::new(LocalRoots::open(&repositories.paths()).unwrap());
    let reading = product().without(&[Need::History, Need::Browse, Need::Symbols]);
    for (product, hint_style) in [(reading.clone(), "fields"), (reading.with_entry_hints(), "entry")] {
        conformance::check(&product.cases(), |case| {
            let own = case.settings.iter().map(|(name, value)| (name.as_str(), value.as_str()));
            let settings: Vec<_> = own.chain([("hint-style", hint_style)]).collect();
            let answer = BareCore::new(roots.clone(), &settings).call(&case.tool, case.arguments.as_bytes());
            let outcome = match answer.outcome {
                tools::Outcome::Served => "served",
                tools::Outcome::Partial => "partial",
                tools::Outcome::Failed => "failed",
                tools::Outcome::Refused => "refused",
            };
            ensure!(outcome == case.outcome, "the outcome is {outcome}: {}", answer.text);
            Ok(answer.text)
        });
    }
}

#[test]
fn the_program_passes_the_table() {
    let repositories = Repositories::build();
    conformance::check(&product().cases(), |case| {
        let mut command = Command::new(program());
        command.args(["call", &case.tool, "--root"]).arg(repositories.path(&case.repository));
        let mut child =
            command.env_clear().envs(case.variables()).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        child.stdin.take().unwrap().write_all(case.arguments.as_bytes())?;
        let output = child.wait_with_output()?;
        let mut text = String::from_utf8(output.stdout)?;
        let status = match case.outcome.as_str() {
            "served" => 0,
            "refused" => 2,
            _ => 1,
        };
        ensure!(output.status.code() == Some(status) && text.pop() == Some('\n'), "{}: {text}", output.status);
        Ok(text)
    });
}
