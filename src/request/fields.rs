//! One JSON object's values, by the names that the tool declares.

use serde::Deserializer;
use serde::de::{MapAccess, Visitor};
use serde_json::value::RawValue;

use super::{Field, unknown};
use crate::error::{Code, Error, Result, echo};
use crate::render::Format;
use crate::settings::{Limits, Settings};

const ALIASES: &[(&str, &str)] = &[("start_line", "line_start"), ("end_line", "line_end")];

pub struct Fields<'a> {
    known: &'static [Field],
    values: Vec<Given<'a>>,
    /// The first wrong key. The others are still read, so that an error can name its file.
    mistake: Option<Error>,
}

struct Given<'a> {
    name: &'static str,
    value: &'a RawValue,
    spelled_as_declared: bool,
}

/// Whether two names differ only as snake_case, kebab-case and camelCase do.
pub fn same_name(declared: &str, given: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = u8> {
        name.bytes().filter(|byte| !matches!(byte, b'_' | b'-')).map(|byte| byte.to_ascii_lowercase())
    }
    letters(declared).eq(letters(given))
}

impl<'a> Fields<'a> {
    pub fn parse(object: &'a RawValue, known: &'static [Field]) -> Result<Self> {
        let empty = Self { known, values: Vec::new(), mistake: None };
        object.deserialize_map(empty).map_err(|_| {
            let (given, example) =
                (echo(object.get()), known.iter().find(|field| field.required).unwrap_or(&known[0]).name);
            Code::InvalidRequest.error(format!("Expected an object with fields such as {example}, not {given}."))
        })
    }

    /// Fails if the object had a key that it should not.
    pub fn check(&self) -> Result<()> {
        self.mistake.clone().map_or(Ok(()), Err)
    }

    fn add(&mut self, key: &str, value: &'a RawValue) {
        let meant = ALIASES.iter().find(|(alias, _)| same_name(alias, key)).map_or(key, |(_, name)| name);
        let Some(name) = self.known.iter().map(|field| field.name).find(|name| same_name(name, meant)) else {
            self.mistake.get_or_insert_with(|| unknown::field(key, self.known));
            return;
        };
        if matches!(value.get(), "null" | "\"\"") {
            return;
        }
        let given = Given { name, value, spelled_as_declared: name == key };
        match self.values.iter_mut().find(|earlier| earlier.name == name) {
            None => self.values.push(given),
            // A hint, merged into an entry that used another spelling, must win.
            Some(earlier) if given.spelled_as_declared => *earlier = given,
            Some(earlier) if earlier.spelled_as_declared || earlier.value.get() == value.get() => {}
            Some(_) => {
                self.mistake.get_or_insert(Code::InvalidRequest.error(format!("{name} is given twice. Give it once.")));
            }
        }
    }

    pub fn raw(&self, name: &str) -> Option<&'a RawValue> {
        self.values.iter().find(|given| given.name == name).map(|given| given.value)
    }

    pub fn text(&self, name: &str) -> Result<Option<String>> {
        let Some(value) = self.raw(name) else { return Ok(None) };
        serde_json::from_str(value.get()).map(Some).map_err(|_| wrong_type(name, "a string of Unicode text", value))
    }

    /// Text, or a list of texts as its lines.
    #[cfg(feature = "browse")]
    pub fn lines(&self, name: &str) -> Result<Option<String>> {
        match self.raw(name).and_then(|value| serde_json::from_str::<Vec<String>>(value.get()).ok()) {
            Some(lines) => Ok((!lines.is_empty()).then(|| lines.join("\n"))),
            None => self.text(name),
        }
    }

    /// Text that a model may well write as a number: a project's id, or something to look for.
    pub fn text_or_digits(&self, name: &str) -> Result<Option<String>> {
        match self.raw(name).map(RawValue::get) {
            Some(digits) if digits.bytes().all(|byte| byte.is_ascii_digit()) => Ok(Some(digits.to_owned())),
            _ => self.text(name),
        }
    }

    /// A value as a lower-case word, whether or not it was quoted.
    fn word(&self, name: &str) -> Option<(String, &'a RawValue)> {
        let value = self.raw(name)?;
        let word = serde_json::from_str(value.get()).unwrap_or_else(|_| value.get().to_owned());
        let word = word.trim().to_ascii_lowercase();
        (!matches!(word.as_str(), "" | "null")).then_some((word, value))
    }

    /// 0 counts as absent, and a number too large as the largest.
    pub fn integer(&self, name: &str) -> Result<Option<i64>> {
        let Some((word, value)) = self.word(name) else { return Ok(None) };
        let from_float = || {
            let float = word.parse::<f64>().ok().filter(|_| word.ends_with(|last: char| last.is_ascii_digit()))?;
            (float.trunc() == float).then_some(float as i64)
        };
        let number = word.parse().ok().or_else(from_float).ok_or_else(|| wrong_type(name, "a whole number", value))?;
        Ok((number != 0).then_some(number))
    }

    pub fn count(&self, name: &str) -> Result<Option<u64>> {
        let negative = |number| Code::InvalidRequest.error(format!("{name} must not be negative, but is {number}."));
        self.integer(name)?.map(|number| u64::try_from(number).map_err(|_| negative(number))).transpose()
    }

    pub fn flag(&self, name: &str) -> Result<Option<bool>> {
        let Some((word, value)) = self.word(name) else { return Ok(None) };
        match word.as_str() {
            "true" | "1" => Ok(Some(true)),
            "false" | "0" => Ok(Some(false)),
            _ => Err(wrong_type(name, "true or false", value)),
        }
    }

    pub fn format(&self) -> Result<Option<Format>> {
        let Some((word, value)) = self.word("format") else { return Ok(None) };
        Format::named(&word).map(Some).ok_or_else(|| wrong_type("format", "json, xml or text", value))
    }

    pub fn project_path(&self, limits: &Limits) -> Result<Option<String>> {
        let project = self.text_or_digits("project_path")?;
        limits.check_length("project_path", project.as_deref())?;
        Ok(project)
    }

    pub fn budget(&self, settings: &Settings) -> Result<usize> {
        let Some(asked) = self.count("max_bytes")? else { return Ok(settings.max_bytes) };
        let limit = settings.limits.answer_bytes;
        usize::try_from(asked).ok().filter(|&budget| budget <= limit).ok_or_else(|| {
            Code::LimitExceeded
                .error(format!("max_bytes is over the limit of {limit}. Lower it, and read on in pages."))
        })
    }
}

impl Limits {
    pub fn check_length(&self, name: &str, value: Option<&str>) -> Result<()> {
        let (length, limit) = (value.map_or(0, str::len), self.path_bytes);
        if length > limit {
            return Code::InvalidRequest
                .fail(format!("{name} is {length} bytes long, over the limit of {limit}. Shorten it."));
        }
        Ok(())
    }
}

impl<'a> Visitor<'a> for Fields<'a> {
    type Value = Self;

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(mut self, mut map: M) -> Result<Self, M::Error> {
        while let Some((key, value)) = map.next_entry::<String, &RawValue>()? {
            self.add(&key, value);
        }
        Ok(self)
    }
}

fn wrong_type(name: &str, expected: &str, value: &RawValue) -> Error {
    Code::InvalidRequest.error(format!("{name} must be {expected}, not {}.", echo(value.get())))
}
