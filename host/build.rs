use repo_reader_builder::{ALL_LANGUAGES, Builder, CACHING_FORGE_SOURCE, Cpu, FULL_CORE};

fn main() -> anyhow::Result<()> {
    println!("cargo::rustc-check-cfg=cfg(has_grammars)");
    if repo_reader_builder::target_is_wasm() {
        return Ok(());
    }
    let builder = Builder::for_build_script()?;
    if builder.is_for_linter() {
        return builder.leave_empty(&["forge.cwasm", "parser.cwasm", "core.cwasm", "core-recent.cwasm"]);
    }
    let forge = builder.obtain("repo-reader-forge.wasm", || builder.component(&CACHING_FORGE_SOURCE))?;
    builder.precompile("forge.cwasm", &forge, Cpu::Any)?;

    if builder.prebuilt().is_some() || builder.has_clang() {
        println!("cargo::rustc-cfg=has_grammars");
    } else {
        println!(
            "cargo::warning=No clang that compiles for WebAssembly is on PATH, so this repo-reader cannot read or \
             outline symbols. To have them, install clang (on macOS, Homebrew's llvm) and build again."
        );
    }
    let parser = builder.obtain("repo-reader-syntax.wasm", || builder.parser(ALL_LANGUAGES))?;
    builder.precompile("parser.cwasm", &parser, Cpu::Any)?;

    let core = builder.obtain("repo-reader-full.wasm", || builder.component(&FULL_CORE))?;
    builder.precompile("core.cwasm", &core, Cpu::Any)?;
    builder.precompile("core-recent.cwasm", &core, Cpu::Recent)
}
