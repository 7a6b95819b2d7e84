//! One field's value, read as whatever type the field has.

use serde_json::value::RawValue;

use crate::error::{Code, Error, Result, echo};
use crate::settings::{Limits, Settings};

#[derive(Clone, Copy)]
pub struct Given<'a> {
    pub name: &'static str,
    pub value: Option<&'a RawValue>,
    pub settings: &'a Settings,
}

impl Given<'_> {
    pub fn text(self) -> Result<Option<String>> {
        let read = |value: &RawValue| serde_json::from_str(value.get());
        self.value.map(read).transpose().map_err(|_| self.wrong_type("a string of Unicode text"))
    }

    /// Text, or a list of texts as its lines.
    pub fn lines(self) -> Result<Option<String>> {
        match self.value.and_then(|value| serde_json::from_str::<Vec<String>>(value.get()).ok()) {
            Some(lines) => Ok((!lines.is_empty()).then(|| lines.join("\n"))),
            None => self.text(),
        }
    }

    /// A text or a list of texts. The list may come as JSON in a string, for clients that hold to the schema's type.
    pub fn texts(self) -> Result<Vec<String>> {
        let list = |json: &str| serde_json::from_str::<Vec<String>>(json).ok();
        if let Some(texts) = self.value.and_then(|value| list(value.get())) {
            return Ok(texts);
        }
        let text = self.text().map_err(|_| self.wrong_type("a string of Unicode text, or a list of them"))?;
        Ok(text.map(|text| list(&text).unwrap_or_else(|| vec![text])).unwrap_or_default())
    }

    /// Text that a model may well write as a number: a project's id, or something to look for.
    pub fn text_or_digits(self) -> Result<Option<String>> {
        match self.value.map(RawValue::get) {
            Some(digits) if digits.bytes().all(|byte| byte.is_ascii_digit()) => Ok(Some(digits.to_owned())),
            _ => self.text(),
        }
    }

    /// What `meaning` makes of the value as a lower-case word, whether or not it was quoted.
    pub fn choice<T>(self, expected: &str, meaning: fn(&str) -> Option<T>) -> Result<Option<T>> {
        let raw = self.value.map_or("", RawValue::get);
        match serde_json::from_str(raw).unwrap_or_else(|_| raw.to_owned()).trim().to_ascii_lowercase().as_str() {
            "" | "null" => Ok(None),
            word => meaning(word).map(Some).ok_or_else(|| self.wrong_type(expected)),
        }
    }

    /// 0 counts as absent, and a number too large as the largest.
    pub fn integer(self) -> Result<Option<i64>> {
        let number = self.choice("a whole number", |word| {
            let float = word.parse::<f64>().ok().filter(|_| word.ends_with(|last: char| last.is_ascii_digit()))?;
            word.parse().ok().or((float.trunc() == float).then_some(float as i64))
        });
        Ok(number?.filter(|&number| number != 0))
    }

    pub fn count(self) -> Result<Option<u64>> {
        let name = self.name;
        let negative = |number| Code::InvalidRequest.error(format!("{name} must not be negative, but is {number}."));
        self.integer()?.map(|number| u64::try_from(number).map_err(|_| negative(number))).transpose()
    }

    pub fn flag(self) -> Result<Option<bool>> {
        self.choice("true or false", |word| match word {
            "true" | "1" => Some(true),
            "false" | "0" => Some(false),
            _ => None,
        })
    }

    fn wrong_type(self, expected: &str) -> Error {
        let (name, value) = (self.name, echo(self.value.map_or("", RawValue::get)));
        Code::InvalidRequest.error(format!("{name} must be {expected}, not {value}."))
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
