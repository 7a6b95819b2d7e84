use repo_reader_builder::{BROWSING_CORE, Builder, Cpu, FORGE_SOURCE};

fn main() -> anyhow::Result<()> {
    if repo_reader_builder::target_is_wasm() {
        return Ok(());
    }
    let builder = Builder::for_build_script()?;
    builder.precompile("forge.cwasm", &builder.component(&FORGE_SOURCE)?, Cpu::Any)?;
    let core = builder.component(&BROWSING_CORE)?;
    builder.publish("repo-reader-browse.wasm", &core)?;
    builder.precompile("core.cwasm", &core, Cpu::Any)?;
    builder.precompile("core-recent.cwasm", &core, Cpu::Recent)
}
