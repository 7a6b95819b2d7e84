//! One JSON object's values, by the names that the tool declares.

use serde::Deserializer;
use serde::de::{MapAccess, Visitor};
use serde_json::value::RawValue;

use super::field::Declared;
use super::given::Given;
use super::names::{same_name, unknown_field};
use crate::error::{Code, Error, Result, echo};
use crate::settings::Settings;

pub struct Fields<'a> {
    known: &'static [Declared],
    pub settings: &'a Settings,
    members: Vec<Member<'a>>,
    /// The first wrong key. The others are still read, so that an error can name its file.
    mistake: Option<Error>,
}

struct Member<'a> {
    name: &'static str,
    value: &'a RawValue,
    spelled_as_declared: bool,
}

impl<'a> Fields<'a> {
    pub fn parse(object: &'a RawValue, known: &'static [Declared], settings: &'a Settings) -> Result<Self> {
        object.deserialize_map(Self { known, settings, members: Vec::new(), mistake: None }).map_err(|_| {
            let (given, example) =
                (echo(object.get()), known.iter().find(|field| field.required).unwrap_or(&known[0]).name);
            Code::InvalidRequest.error(format!("Expected an object with fields such as {example}, not {given}."))
        })
    }

    /// Fails if the object had a key that it should not.
    pub fn check(&self) -> Result<()> {
        self.mistake.clone().map_or(Ok(()), Err)
    }

    pub fn get(&self, name: &'static str) -> Given<'a> {
        let name = name.trim_start_matches("r#");
        let value = self.members.iter().find(|member| member.name == name).map(|member| member.value);
        Given { name, value, settings: self.settings }
    }

    /// Each field that was given, in the order of its declaration, with its JSON.
    pub fn given(&self) -> impl Iterator<Item = (&'static str, &'a RawValue)> {
        self.known.iter().filter_map(|field| Some((field.name, self.get(field.name).value?)))
    }

    /// The names of the fields that could have been given.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.known.iter().map(|field| field.name)
    }

    fn add(&mut self, key: &str, value: &'a RawValue) {
        let is_meant = |field: &&Declared| [field.name].into_iter().chain(field.alias).any(|name| same_name(name, key));
        let Some(&Declared { name, .. }) = self.known.iter().find(is_meant) else {
            // Gemini CLI adds this field to every tool, and passes it on.
            if !same_name("wait_for_previous", key) {
                self.mistake.get_or_insert_with(|| unknown_field(key, self.known));
            }
            return;
        };
        if matches!(value.get(), "null" | "\"\"") {
            return;
        }
        let member = Member { name, value, spelled_as_declared: name == key };
        match self.members.iter_mut().find(|earlier| earlier.name == name) {
            None => self.members.push(member),
            // A hint, merged into an entry that used another spelling, must win.
            Some(earlier) if member.spelled_as_declared => *earlier = member,
            Some(earlier) if earlier.spelled_as_declared || earlier.value.get() == value.get() => {}
            Some(_) => {
                self.mistake.get_or_insert(Code::InvalidRequest.error(format!("{name} is given twice. Give it once.")));
            }
        }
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
