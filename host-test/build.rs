use repo_reader_builder::{Builder, CORE, Cpu, ROUTES};

fn main() -> anyhow::Result<()> {
    let builder = Builder::for_build_script()?;
    let core = builder.component(&CORE)?;
    builder.publish("repo-reader.wasm", &core)?;
    builder.precompile("core.cwasm", &core, Cpu::Any)?;

    builder.publish("repo-reader-routes.wasm", &builder.component(&ROUTES)?)?;
    let plugin = builder.plugin()?;
    builder.publish("repo-reader-plugin.wasm", &plugin)?;
    builder.precompile("plugin.cwasm", &plugin, Cpu::Any)?;

    Ok(())
}
