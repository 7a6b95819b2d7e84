//! Composes `repo-reader-plugin.wasm`.

use anyhow::{Context, Result};
use serde_json::{Map, json};
use wasm_encoder::{ComponentSection, CustomSection};
use wit_parser::{Resolve, WorldItem};

use crate::{ALL_LANGUAGES, Builder, FULL_CORE, FULL_SOURCE, PLUGIN_FACADE, chain};

const PACKAGE_DOCS_VERSION: u8 = 1;

impl Builder {
    pub fn plugin(&self) -> Result<Vec<u8>> {
        let descriptions = self.plugin_descriptions()?;
        let parts = [
            self.component(&FULL_SOURCE)?,
            self.parser(ALL_LANGUAGES)?,
            self.component(&FULL_CORE)?,
            self.component(&PLUGIN_FACADE)?,
        ];
        let functions: Vec<_> = descriptions.keys().map(String::as_str).collect();
        let mut plugin = chain(&parts.each_ref().map(Vec::as_slice), &functions)?;

        // Wassette looks only under `func_exports`, where wit-parser's own encoder does not put them.
        let mut docs = vec![PACKAGE_DOCS_VERSION];
        serde_json::to_writer(&mut docs, &json!({ "worlds": { "plugin": { "func_exports": descriptions } } }))?;
        CustomSection { name: "package-docs".into(), data: docs.into() }.append_to_component(&mut plugin);
        Ok(plugin)
    }

    /// The WIT comment of each exported function, as one paragraph.
    fn plugin_descriptions(&self) -> Result<Map<String, serde_json::Value>> {
        let mut resolve = Resolve::new();
        resolve.push_dir(self.workspace.join("wit"))?;
        let (package, _) = resolve.push_dir(self.workspace.join("facades/plugin/wit"))?;
        let mut descriptions = Map::new();
        for item in resolve.worlds[resolve.select_world(&[package], Some("plugin"))?].exports.values() {
            if let WorldItem::Function(function) = item {
                let comment = function.docs.contents.as_deref().context("a tool has no description")?;
                let paragraph = comment.split_whitespace().collect::<Vec<_>>().join(" ");
                descriptions.insert(function.name.clone(), json!({ "docs": paragraph }));
            }
        }
        Ok(descriptions)
    }
}
