//! A request field's declaration, which both the parser and the schemas are made from.

pub struct Field {
    pub name: &'static str,
    pub kind: Kind,
    pub required: bool,
    /// `{lines}`, `{bytes}`, `{format}` and `{files}` stand for the operator's settings.
    pub description: &'static str,
}

#[derive(Clone, Copy)]
pub enum Kind {
    Text,
    Integer,
    Flag,
    Format,
    List(&'static [Field]),
}

impl Field {
    pub const fn new(name: &'static str, kind: Kind, description: &'static str) -> Self {
        Self { name, kind, required: false, description }
    }

    pub const fn text(name: &'static str, description: &'static str) -> Self {
        Self::new(name, Kind::Text, description)
    }

    pub const fn integer(name: &'static str, description: &'static str) -> Self {
        Self::new(name, Kind::Integer, description)
    }

    pub const fn flag(name: &'static str, description: &'static str) -> Self {
        Self::new(name, Kind::Flag, description)
    }

    pub const fn required(self) -> Self {
        Self { required: true, ..self }
    }
}

pub const PROJECT_PATH: Field =
    Field::text("project_path", "Repository, such as group/project. Optional if there is only one.");
pub const REF: Field = Field::text("ref", "Branch, tag or commit. Default: the working tree, else the default branch.");
pub const FORMAT: Field = Field::new("format", Kind::Format, "Default {format}; text costs the fewest tokens.");
pub const MAX_BYTES: Field = Field::integer("max_bytes", "Ceiling on the whole answer. Default {bytes}.");
