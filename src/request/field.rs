//! A request field's declaration, which the parser, the error messages and the schemas are all made from.

use super::given::Given;
use crate::error::{Code, Result};
use crate::render::Format;

/// A field that is read as a `T`.
pub struct Field<T> {
    declared: Declared,
    pub read: fn(Given<'_>) -> Result<T>,
}

/// All that is known of a field but how to read it.
#[derive(Clone, Copy)]
pub struct Declared {
    pub name: &'static str,
    pub kind: Kind,
    pub required: bool,
    /// False leaves it out of the schemas, in a core that cannot serve it.
    pub is_offered: bool,
    /// `{lines}`, `{bytes}`, `{format}` and `{files}` stand for the operator's settings.
    pub description: &'static str,
    /// Another name that is accepted.
    pub alias: Option<&'static str>,
    /// What other tools call it, parted by spaces. These are not accepted, since their meanings vary.
    pub mistaken_names: &'static str,
}

#[derive(Clone, Copy)]
pub enum Kind {
    /// A JSON Schema type.
    Plain(&'static str),
    Choice(&'static [&'static str]),
    List(&'static [Declared]),
}

/// Declares a request: the struct, and each field's [`Field`]. It gets `FIELDS`, for the schemas, and `parse`.
macro_rules! request {
    ($(#[$meta:meta])* $vis:vis struct $name:ident { $($field:ident: $type:ty = $declaration:expr,)+ }) => {
        $(#[$meta])* $vis struct $name { $(pub $field: $type,)+ }

        impl $name {
            pub const FIELDS: &[$crate::request::Declared] = &[$($declaration.named(stringify!($field))),+];

            pub fn parse(fields: &$crate::request::Fields<'_>) -> $crate::error::Result<Self> {
                Ok(Self { $($field: ($declaration.read)(fields.get(stringify!($field)))?,)+ })
            }
        }
    };
}
pub(crate) use request;

impl<T> Field<T> {
    pub const fn new(kind: Kind, description: &'static str, read: fn(Given<'_>) -> Result<T>) -> Self {
        let declared = Declared {
            name: "",
            kind,
            required: false,
            is_offered: true,
            description,
            alias: None,
            mistaken_names: "",
        };
        Self { declared, read }
    }

    pub const fn required(self) -> Self {
        self.required_if(true)
    }

    pub const fn required_if(self, required: bool) -> Self {
        Self { declared: Declared { required, ..self.declared }, ..self }
    }

    pub const fn offered_if(self, is_offered: bool) -> Self {
        Self { declared: Declared { is_offered, ..self.declared }, ..self }
    }

    pub const fn described(self, description: &'static str) -> Self {
        Self { declared: Declared { description, ..self.declared }, ..self }
    }

    pub const fn alias(self, name: &'static str) -> Self {
        Self { declared: Declared { alias: Some(name), ..self.declared }, ..self }
    }

    pub const fn mistaken_for(self, mistaken_names: &'static str) -> Self {
        Self { declared: Declared { mistaken_names, ..self.declared }, ..self }
    }

    /// `name` is a Rust identifier, so `ref` comes as `r#ref`.
    pub const fn named(self, name: &'static str) -> Declared {
        Declared {
            name: if let [b'r', b'#', ..] = name.as_bytes() { name.split_at(2).1 } else { name },
            ..self.declared
        }
    }
}

pub const STRING: Kind = Kind::Plain("string");

pub const fn text(description: &'static str) -> Field<Option<String>> {
    Field::new(STRING, description, |given| given.text())
}

pub const fn integer(description: &'static str) -> Field<Option<i64>> {
    Field::new(Kind::Plain("integer"), description, |given| given.integer())
}

pub const fn count(description: &'static str) -> Field<Option<u64>> {
    Field::new(Kind::Plain("integer"), description, |given| given.count())
}

pub const fn flag(description: &'static str) -> Field<Option<bool>> {
    Field::new(Kind::Plain("boolean"), description, |given| given.flag())
}

pub const PROJECT_PATH: Field<Option<String>> =
    Field::new(STRING, "Another repository, or a linked worktree.", |given| {
        let project = given.text_or_digits()?;
        given.settings.limits.check_length(given.name, project.as_deref()).map(|()| project)
    })
    .mistaken_for("project project_id repo repository root");

pub const REF: Field<Option<String>> =
    text("Branch, tag or commit. Default: the files on disk, else the default branch.")
        .mistaken_for("branch tag commit sha rev revision");

pub const PATH_NAMES: &str = "file file_path filename name dir directory folder";

pub const FORMAT: Field<Format> = Field::new(Kind::Choice(&["json", "xml", "text"]), "Default {format}.", |given| {
    Ok(given.choice("json, xml or text", Format::named)?.unwrap_or(given.settings.format))
});

pub const MAX_BYTES: Field<usize> = Field::new(Kind::Plain("integer"), "For the answer. Default {bytes}.", |given| {
    let Some(asked) = given.count()? else { return Ok(given.settings.max_bytes) };
    let limit = given.settings.limits.answer_bytes;
    usize::try_from(asked).ok().filter(|&budget| budget <= limit).ok_or_else(|| {
        Code::LimitExceeded.error(format!("max_bytes is over the limit of {limit}. Lower it, and read on in pages."))
    })
})
.mistaken_for("budget max_tokens max_chars");
