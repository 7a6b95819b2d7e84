//! The generated bindings.

#[cfg(not(feature = "browse"))]
wit_bindgen::generate!({ world: "core" });
#[cfg(all(feature = "browse", not(feature = "symbols")))]
wit_bindgen::generate!({ world: "browsing-core" });
#[cfg(feature = "symbols")]
wit_bindgen::generate!({ world: "full-core" });

/// The type that the exports are implemented on.
pub struct Core;

export!(Core);

pub fn pairs(settings: Vec<exports::repo_reader::reader::tools::Setting>) -> Vec<(String, String)> {
    settings.into_iter().map(|setting| (setting.name, setting.value)).collect()
}
