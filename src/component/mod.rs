//! The component's edge: generated bindings, and conversions to and from them.

mod bindings;
mod imports;
mod typed;

use self::bindings::exports::repo_reader::reader::tools as wit;
use self::bindings::{Core, pairs};
use crate::tools::{self, Answer, Host, Outcome};

impl wit::Guest for Core {
    fn setting_names() -> Vec<String> {
        crate::SETTING_NAMES.iter().map(|&name| name.to_owned()).collect()
    }

    fn describe(dialect: String, settings: Vec<wit::Setting>) -> Result<String, String> {
        crate::describe(&dialect, &pairs(settings))
    }

    fn call(name: String, arguments: Vec<u8>, settings: Vec<wit::Setting>) -> wit::Answer {
        let host = Host { source: &imports::Imported, running_short: &imports::running_short };
        tools::call(host, &name, &arguments, &pairs(settings)).into()
    }

    fn refuse(code: String, message: String, arguments: Vec<u8>, settings: Vec<wit::Setting>) -> wit::Answer {
        tools::refuse(&code, &message, &arguments, &pairs(settings)).into()
    }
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
