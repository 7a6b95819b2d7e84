//! `cargo xtask bench [speed|scale|ignore|agreement|plugin|npx]`: the tables of docs/performance.md.

mod agreement;
mod floor;
mod ignore;
mod mcp;
mod npx;
mod plugin;
mod scale;
mod speed;
mod timing;
mod trees;

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).collect();
    if let [mode, recording, files @ ..] = &wanted[..]
        && mode == floor::MODE
    {
        return floor::serve(recording, files);
    }
    let parts: &[(&str, fn())] = &[
        ("speed", speed::run),
        ("scale", scale::run),
        ("ignore", ignore::run),
        ("agreement", agreement::run),
        ("plugin", plugin::run),
        ("npx", npx::run),
    ];
    for (_, run) in parts.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|wanted| wanted == name)) {
        run();
        println!();
    }
}
