use repo_reader_builder::{BROWSING_CORE, Builder, CORE, Cpu, FORGE_SOURCE, ROUTES, chain};

fn main() -> anyhow::Result<()> {
    let builder = Builder::for_build_script()?;
    let core = builder.component(&CORE)?;
    builder.publish("repo-reader.wasm", &core)?;
    builder.precompile("core.cwasm", &core, Cpu::Any)?;

    builder.publish("repo-reader-routes.wasm", &builder.component(&ROUTES)?)?;
    let plugin = builder.plugin()?;
    builder.publish("repo-reader-plugin.wasm", &plugin)?;
    builder.precompile("plugin.cwasm", &plugin, Cpu::Any)?;

    // For the npm package.
    let parts = [builder.component(&FORGE_SOURCE)?, builder.component(&BROWSING_CORE)?];
    let forge_core = chain(&[&parts[0], &parts[1]], &["repo-reader:reader/tools", "repo-reader:reader/setup"])?;
    builder.publish("repo-reader-forge-core.wasm", &forge_core)?;

    Ok(())
}
