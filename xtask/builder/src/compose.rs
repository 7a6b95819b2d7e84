//! Joins components.

use anyhow::Result;
use wac_graph::types::Package;
use wac_graph::{CompositionGraph, EncodeOptions};

/// Fills imports of `socket` from exports of `plugs`. The result exports what `socket` does.
pub fn plug(socket: &[u8], plugs: &[&[u8]]) -> Result<Vec<u8>> {
    let mut graph = CompositionGraph::new();
    let mut register = |name: &str, bytes: &[u8]| -> Result<_> {
        let package = Package::from_bytes(name, None, bytes, graph.types_mut())?;
        Ok(graph.register_package(package)?)
    };
    let socket = register("part:socket", socket)?;
    let plugs = plugs.iter().enumerate().map(|(index, plug)| register(&format!("part:plug{index}"), plug));
    let plugs = plugs.collect::<Result<_>>()?;
    wac_graph::plug(&mut graph, plugs, socket)?;
    Ok(graph.encode(EncodeOptions::default())?)
}
