use repo_reader_builder::{
    ALL_LANGUAGES, Builder, CORE, Cpu, EDGE_FACADE, FORGE_SOURCE, FULL_CORE, FULL_SOURCE, ROUTES, chain,
};

fn main() -> anyhow::Result<()> {
    if repo_reader_builder::target_is_wasm() {
        return Ok(());
    }
    let builder = Builder::for_build_script()?;
    if builder.is_for_linter() {
        return Ok(());
    }
    let core = builder.component(&CORE)?;
    builder.publish("repo-reader.wasm", &core)?;
    builder.precompile("core.cwasm", &core, Cpu::Any)?;

    let plugin = builder.plugin()?;
    builder.publish("repo-reader-plugin.wasm", &plugin)?;
    builder.precompile("plugin.cwasm", &plugin, Cpu::Any)?;

    // Built for size: edge platforms limit it, and the forge sets the pace.
    let small = |guest| builder.small_component(guest);
    let (source, core, facade) = (small(&FORGE_SOURCE)?, small(&FULL_CORE)?, small(&EDGE_FACADE)?);
    let parser = builder.parser(&languages("REPO_READER_EDGE_LANGUAGES"))?;
    let edge = chain(&[&source, &parser, &core, &facade], &["wasi:http/incoming-handler"])?;
    builder.publish("repo-reader-edge.wasm", &edge)?;
    builder.precompile("edge.cwasm", &edge, Cpu::Any)?;

    // They take minutes, so only `cargo xtask` asks for them.
    println!("cargo::rerun-if-env-changed=REPO_READER_BUILD_NPM");
    if std::env::var_os("REPO_READER_BUILD_NPM").is_some() {
        publish_npm_parts(&builder)?;
    }

    Ok(())
}

fn publish_npm_parts(builder: &Builder) -> anyhow::Result<()> {
    let (source, core) = (builder.small_component(&FORGE_SOURCE)?, builder.small_component(&FULL_CORE)?);
    builder.publish("npm-core.wasm", &core)?;
    let exports = ["repo-reader:reader/tools", "repo-reader:reader/setup"];
    builder.publish("npm-forge-core.wasm", &chain(&[&source, &core], &exports)?)?;
    // No Worker carries these, so they are the plugin's parts, which are built for speed.
    let (source, core) = (builder.component(&FULL_SOURCE)?, builder.component(&FULL_CORE)?);
    builder.publish("npm-directory-source.wasm", &source)?;
    builder.publish("npm-fast-core.wasm", &core)?;
    builder.publish("npm-directory-core.wasm", &chain(&[&source, &core], &exports)?)?;
    let parser = builder.parser(&languages("REPO_READER_WORKER_LANGUAGES"))?;
    builder.publish("npm-worker-parser.wasm", &parser)?;
    builder.publish("npm-routes.wasm", &builder.small_component(&ROUTES)?)
}

/// The languages that `variable` names, or else all.
fn languages(variable: &str) -> String {
    println!("cargo::rerun-if-env-changed={variable}");
    std::env::var(variable).unwrap_or_else(|_| ALL_LANGUAGES.to_owned())
}
