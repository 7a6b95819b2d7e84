//! The component's edge: generated bindings, and conversions to and from them.

mod imports;
mod typed;

use repo_reader_source::Source;

use crate::tools::{self, Answer, Host, Outcome};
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
        crate::SETTING_NAMES.iter().map(|&name| name.to_owned()).collect()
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

impl From<Answer> for wit::Answer {
    fn from(answer: Answer) -> Self {
        let outcome = match answer.outcome {
            Outcome::Served => wit::Outcome::Served,
            Outcome::Partial => wit::Outcome::Partial,
            Outcome::Failed => wit::Outcome::Failed,
            Outcome::Refused => wit::Outcome::Refused,
        };
        Self { text: answer.text, media_type: answer.media_type.to_owned(), outcome, code: answer.code }
    }
}
