//! The table of settings, for a host that is not written in Rust.

use repo_reader_settings::{ALL, CORE, HOST, Kind, LIMIT_HELD_BYTES, LIMIT_SECONDS, Setting, Values};

use crate::bindings::Component;
use crate::bindings::exports::repo_reader::routes::settings as wit;

/// The settings that the JavaScript API takes by name. The others come only as variables.
fn options() -> impl Iterator<Item = &'static Setting> {
    CORE.iter().copied().chain([&LIMIT_SECONDS, &LIMIT_HELD_BYTES])
}

impl wit::Guest for Component {
    fn variable_names() -> Vec<String> {
        ALL.iter().map(|setting| setting.variable()).collect()
    }

    fn option_names() -> Vec<String> {
        options().map(|setting| setting.name.to_owned()).collect()
    }

    fn configure(
        variables: Vec<(String, String)>,
        given: Vec<(String, Vec<String>)>,
    ) -> Result<wit::Configuration, String> {
        let mut values = Values::from_variables(&variables);
        for (name, entries) in given {
            let setting =
                options().find(|setting| setting.name == name).ok_or_else(|| format!("There is no setting {name}."))?;
            match setting.kind {
                Kind::List => values.set(setting, &entries.join(",")),
                _ => entries.iter().for_each(|entry| values.set(setting, entry)),
            }
        }
        configuration(&values)
    }
}

pub fn configuration(values: &Values) -> Result<wit::Configuration, String> {
    // The source's own default is for a runtime that grants little memory, which JavaScript's do not.
    let mut values = values.clone();
    values.set(&LIMIT_HELD_BYTES, &values.number(&LIMIT_HELD_BYTES)?.to_string());
    Ok(wit::Configuration {
        variables: values.variables(ALL),
        local_variables: values.variables(HOST),
        core: values.for_core().into_iter().map(|(name, value)| wit::Setting { name, value }).collect(),
        seconds: values.seconds(&LIMIT_SECONDS)?.as_secs_f64(),
    })
}
