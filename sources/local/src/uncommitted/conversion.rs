//! What git does to a file's bytes when it stages them, as gitattributes(5) describes.

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use gix_object::bstr::ByteSlice;
use repo_reader_source::attributes::{Attributes, State};

use crate::git::GitDirectory;

/// The steps for one file. Git takes them in this order.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Conversion {
    /// There is a step that is not taken here: a clean filter, or an encoding that is not known.
    pub is_filtered: bool,
    encoding: Option<&'static Encoding>,
    /// The web's labels take ISO-8859-1 for windows-1252, but git's iconv does not.
    is_latin1: bool,
    crlf: Crlf,
    /// `$Id: ... $` becomes `$Id$`.
    ident: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Crlf {
    #[default]
    Keep,
    ToLf,
    /// Unless the file looks binary, or is staged with CRLF.
    Auto,
}

/// The attributes that bear on conversions, with the rules from outside the working tree.
pub fn attributes(git: &GitDirectory) -> Attributes<6> {
    let read = |path: Option<std::path::PathBuf>| git.read(&path?).ok();
    let weaker = [git.system_attributes(), git.user_file("core.attributesfile", "attributes")];
    let weaker = weaker.map(|path| read(path).unwrap_or_default()).join(&b'\n');
    let stronger = read(Some(git.common.join("info/attributes"))).unwrap_or_default();
    Attributes::new(["filter", "working-tree-encoding", "text", "crlf", "eol", "ident"]).with_outer_files(
        weaker,
        stronger,
        git.case(),
    )
}

impl Conversion {
    /// `states` are those of [`attributes`]. A file `was_larger` if the index noted more bytes than its blob has.
    pub fn new(git: &GitDirectory, states: [State; 6], was_larger: bool) -> Self {
        let [filter, encoding, text, crlf, eol, ident] = states;
        let value = |state: &State| state.as_ref().as_bstr().map(ToString::to_string);
        let config = git.config();
        // Git ignores a filter that has no command. A sandbox may not see the file that gives one.
        let has_command = |name: String| {
            let is_set = |key| config.get(&format!("filter.{name}.{key}")).is_some_and(|command| !command.is_empty());
            config.is_partial || is_set("clean") || is_set("process")
        };
        let names_code_page = value(&encoding).is_some_and(|name| name.contains("1252"));
        let encoding = value(&encoding).map(|name| Encoding::for_label(name.trim_end_matches("-BOM").as_bytes()));
        let text = if text == State::Unspecified { crlf } else { text };
        let crlf = match (&text, value(&text).as_deref(), config.get("core.autocrlf")) {
            (State::Unset, ..) => Crlf::Keep,
            (State::Set, ..) | (_, Some("input"), _) => Crlf::ToLf,
            (_, Some("auto"), _) => Crlf::Auto,
            _ if matches!(value(&eol).as_deref(), Some("lf" | "crlf")) => Crlf::ToLf,
            (.., Some(setting)) if setting == "input" || config.is_true("core.autocrlf") => Crlf::Auto,
            // The setting may be out of reach, as in a sandbox. The sizes show that it was on.
            (.., None) if was_larger => Crlf::Auto,
            _ => Crlf::Keep,
        };
        Self {
            is_filtered: value(&filter).is_some_and(has_command) || encoding == Some(None),
            encoding: encoding.flatten().filter(|encoding| *encoding != UTF_8),
            is_latin1: encoding == Some(Some(WINDOWS_1252)) && !names_code_page,
            crlf,
            ident: ident == State::Set,
        }
    }

    /// The same, for a file whose staged version has CRLF.
    pub fn staged_with_crlf(self) -> Self {
        Self { crlf: if self.crlf == Crlf::Auto { Crlf::Keep } else { self.crlf }, ..self }
    }

    /// The bytes that git would store.
    pub fn apply(self, mut bytes: Vec<u8>) -> Vec<u8> {
        if self.is_latin1 {
            bytes = encoding_rs::mem::decode_latin1(&bytes).into_owned().into_bytes();
        } else if let Some(encoding) = self.encoding {
            bytes = encoding.decode(&bytes).0.into_owned().into_bytes();
        }
        let has_lone_cr = || bytes.split_str("\r").skip(1).any(|rest| !rest.starts_with(b"\n"));
        if self.crlf == Crlf::ToLf || (self.crlf == Crlf::Auto && !bytes.contains(&0) && !has_lone_cr()) {
            bytes = bytes.replace("\r\n", "\n");
        }
        if self.ident { without_ids(&bytes) } else { bytes }
    }
}

fn without_ids(mut rest: &[u8]) -> Vec<u8> {
    let mut stored = Vec::with_capacity(rest.len());
    while let Some((before, after)) = rest.split_once_str("$Id:") {
        let end = after.find_byteset("$\n").filter(|&end| after[end] == b'$');
        stored.extend_from_slice(before);
        stored.extend_from_slice(if end.is_some() { b"$Id$" } else { b"$Id:" });
        rest = &after[end.map_or(0, |end| end + 1)..];
    }
    stored.extend_from_slice(rest);
    stored
}
