//! `cargo xtask bench [PART...]`: the tables of docs/performance.md.

mod agreement;
mod diff;
mod history;
mod ignore;
mod load;
mod mcp;
mod npx;
mod plugin;
mod ranking;
mod references;
mod scale;
mod search;
mod speed;
mod symbols;
mod timing;
mod trees;

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).collect();
    let parts: &[(&str, fn())] = &[
        ("speed", speed::run),
        ("search", search::run),
        ("query", search::queries),
        ("ranking", ranking::run),
        ("references", references::run),
        ("scale", scale::run),
        ("history", history::run),
        ("questions", history::questions),
        ("paging", history::ten_times_the_job),
        ("diff", diff::run),
        ("ignore", ignore::run),
        ("load", load::run),
        ("light", load::run_light_calls),
        ("agreement", agreement::run),
        ("symbols", symbols::run),
        ("plugin", plugin::run),
        ("npx", npx::run),
    ];
    for (_, run) in parts.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|wanted| wanted == name)) {
        run();
        println!();
    }
}
