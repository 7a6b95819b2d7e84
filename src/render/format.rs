//! The three formats.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Json,
    Xml,
    Text,
}

impl Format {
    pub fn named(name: &str) -> Option<Self> {
        [Self::Json, Self::Xml, Self::Text].into_iter().find(|format| format.name() == name)
    }

    pub fn name(self) -> &'static str {
        ["json", "xml", "text"][self as usize]
    }

    pub fn media_type(self) -> &'static str {
        ["application/json", "application/xml", "text/plain"][self as usize]
    }

    /// What stands between two items of a list.
    pub fn separator(self) -> &'static str {
        if self == Self::Json { "," } else { "" }
    }
}
