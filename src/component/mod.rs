//! The component's edge: generated bindings, and conversions to and from them.

mod imports;
mod typed;

use repo_reader_source::Source;

use crate::tools::{self, Host};
use bindings::exports::repo_reader::reader::tools as wit;

mod bindings {
    #[cfg(not(feature = "browse"))]
    wit_bindgen::generate!({ world: "core" });
    #[cfg(feature = "browse")]
    wit_bindgen::generate!({ world: "browsing-core" });
}

struct Core;

bindings::export!(Core with_types_in bindings);

const SOURCE: &dyn Source = &imports::Imported;

impl wit::Guest for Core {
    fn setting_names() -> Vec<String> {
        crate::setting_names()
    }

    fn describe(dialect: String, settings: Vec<wit::Setting>) -> Result<String, String> {
        crate::describe(&dialect, &pairs(settings))
    }

    fn call(name: String, arguments: Vec<u8>, settings: Vec<wit::Setting>) -> wit::Answer {
        let host = Host { source: SOURCE, running_short: &imports::running_short };
        tools::call(host, &name, &arguments, &pairs(settings)).into()
    }

    fn refuse(code: String, message: String, arguments: Vec<u8>, settings: Vec<wit::Setting>) -> wit::Answer {
        tools::refuse(&code, &message, &arguments, &pairs(settings)).into()
    }
}

fn pairs(settings: Vec<wit::Setting>) -> Vec<(String, String)> {
    settings.into_iter().map(|setting| (setting.name, setting.value)).collect()
}

repo_reader_source::convert!(answer in wit);
