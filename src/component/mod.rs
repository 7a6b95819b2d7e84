//! The component's edge: conversions to and from the generated bindings.

#[cfg(feature = "full")]
mod browse;
#[cfg(feature = "full")]
mod history;
mod imports;
mod typed;

use crate::bindings::exports::repo_reader::reader::tools as wit;
use crate::bindings::{Core, pairs};
use crate::tools;

impl wit::Guest for Core {
    fn setting_names() -> Vec<String> {
        crate::setting_names()
    }

    fn describe(dialect: String, settings: Vec<wit::Setting>) -> Result<String, String> {
        crate::describe(&dialect, &pairs(settings), imports::HOST.source.has_history())
    }

    fn call(name: String, arguments: Vec<u8>, settings: Vec<wit::Setting>) -> wit::Answer {
        tools::call(imports::HOST, &name, &arguments, &pairs(settings)).into()
    }

    fn refuse(code: String, message: String, arguments: Vec<u8>, settings: Vec<wit::Setting>) -> wit::Answer {
        tools::refuse(&code, &message, &arguments, &pairs(settings)).into()
    }
}

repo_reader_source::convert!(answer in wit);
