//! The generated bindings.

#[cfg(not(feature = "full"))]
wit_bindgen::generate!({ world: "core" });
#[cfg(feature = "full")]
wit_bindgen::generate!({ world: "full-core" });

/// The type that the exports are implemented on.
pub struct Core;

export!(Core);

pub fn pairs(settings: Vec<exports::repo_reader::reader::tools::Setting>) -> Vec<(String, String)> {
    settings.into_iter().map(|setting| (setting.name, setting.value)).collect()
}
