//! The conformance table against the core and the local source, both compiled natively.

use anyhow::ensure;
use repo_reader_core::Host;
use repo_reader_fixtures::conformance::{self, Case, Need, Product, Repositories};
use repo_reader_local::LocalRoots;
use repo_reader_source::{MemorySource, Source};

fn call(source: &dyn Source, case: &Case, hint_style: &str) -> (String, String) {
    let mut settings = case.settings.clone();
    settings.insert(0, ("hint-style".to_owned(), hint_style.to_owned()));
    let host = Host { source, running_short: &|| false };
    let answer = repo_reader_core::call(host, &case.tool, case.arguments.as_bytes(), &settings);
    (answer.text, format!("{:?}", answer.outcome).to_lowercase())
}

#[test]
fn the_native_core_passes_the_table_in_both_spellings_of_hints() {
    let repositories = Repositories::build();
    let roots = LocalRoots::open(&repositories.paths()).unwrap();
    let product = Product::local().with(&[Need::RawArguments, Need::Settings]);
    let product = product.without(if cfg!(feature = "native-parser") { &[] } else { &[Need::Symbols] });
    for (product, hint_style) in [(product.clone(), "fields"), (product.with_entry_hints(), "entry")] {
        conformance::check(&product.cases(), |case| {
            let (text, outcome) = call(&roots, case, hint_style);
            ensure!(outcome == case.outcome, "the outcome is {outcome}: {text}");
            Ok(text)
        });
    }
}

#[test]
#[ignore = "rewrites the table's answers"]
fn record() {
    let repositories = Repositories::build();
    let roots = LocalRoots::open(&repositories.paths()).unwrap();
    let version = std::fs::read(repositories.path("sample").join("VERSION")).unwrap();
    let without_refs = MemorySource::default().with_file("VERSION", version);
    conformance::record(|case, needs| {
        call(if needs.contains(&Need::NoRefs) { &without_refs } else { &roots }, case, "fields")
    });
}
