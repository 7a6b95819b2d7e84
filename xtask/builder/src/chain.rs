//! Joins components that share one instance, as a facade and the core share their source.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use wac_graph::types::Package;
use wac_graph::{CompositionGraph, EncodeOptions};

/// Instantiates each part once, filling its imports from the exports of the parts before it. The
/// result has the exports that `exposed` names, without their versions.
pub fn chain(parts: &[&[u8]], exposed: &[&str]) -> Result<Vec<u8>> {
    let mut graph = CompositionGraph::new();
    let mut providers = BTreeMap::new();
    for (index, bytes) in parts.iter().enumerate() {
        let package = Package::from_bytes(&format!("part:link{index}"), None, *bytes, graph.types_mut())?;
        let world = graph.types()[package.ty()].clone();
        let package = graph.register_package(package)?;
        let instance = graph.instantiate(package);
        for name in world.imports.keys() {
            if let Some(&provider) = providers.get(name) {
                let export = graph.alias_instance_export(provider, name)?;
                graph.set_instantiation_argument(instance, name, export)?;
            }
        }
        providers.extend(world.exports.into_keys().map(|name| (name, instance)));
    }
    for &wanted in exposed {
        let found = providers.iter().find(|(name, _)| name.split('@').next() == Some(wanted));
        let (name, &provider) = found.with_context(|| format!("no part exports {wanted}"))?;
        let export = graph.alias_instance_export(provider, name)?;
        graph.export(export, name)?;
    }
    Ok(graph.encode(EncodeOptions::default())?)
}
