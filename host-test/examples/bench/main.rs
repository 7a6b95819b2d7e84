//! `cargo xtask bench [speed|scale|agreement]`: the tables of docs/performance.md.

mod agreement;
mod mcp;
mod scale;
mod speed;
mod timing;
mod trees;

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).collect();
    let parts: &[(&str, fn())] = &[("speed", speed::run), ("scale", scale::run), ("agreement", agreement::run)];
    for (_, run) in parts.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|wanted| wanted == name)) {
        run();
        println!();
    }
}
