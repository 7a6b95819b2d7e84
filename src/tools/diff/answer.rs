//! The answer of `diff_repository`.

use crate::render::{ErrorNode, Format, Node, Object, Place, Value, answer};
use crate::tools::paging::Head;
use crate::tools::revisions::CommitNode;

answer! {
    pub struct Diff<'a>("repository_diff", "==> {base}..{ref} changed_files={changed_files}\n{commit}{*}") {
        base: Option<&'a str> = Attribute,
        r#ref: &'a str = Attribute,
        changed_files: u64 = Attribute,
        commit: Option<CommitNode<'a>> = Element,
    }
}

impl<'a> Head for Diff<'a> {
    type Item = FileNode<'a>;
    const LIST: &'static str = "files";
    const UNFINISHED: &'static str = "Diff not finished";
    const HAS_SHARES: bool = true;
}

answer! {
    pub struct FileNode<'a>("file", "==> {path} {status}{ +added}{ -removed}{*}\n") {
        path: &'a str = Attribute,
        old_path: Option<&'a str> = Attribute,
        status: &'a str = Attribute,
        old_mode: Option<&'a str> = Attribute,
        new_mode: Option<&'a str> = Attribute,
        old_commit: Option<&'a str> = Attribute,
        new_commit: Option<&'a str> = Attribute,
        added: Option<u64> = Attribute,
        removed: Option<u64> = Attribute,
        omitted: Option<&'a str> = Attribute,
        continued: Option<bool> = Attribute,
        patch: Option<Vec<u8>> = Element,
        symbols: Option<Vec<SymbolNode<'a>>> = Element,
        /// The symbols whose body alone changed.
        modified: Option<Vec<&'a str>> = Element,
        error: Option<ErrorNode<'a>> = Element,
    }
}

answer! {
    pub struct SymbolNode<'a>("symbol", "{status}{ symbol}{ <- old_path}{:old_symbol}: {signature}\n") {
        symbol: &'a str = Attribute,
        kind: &'a str = Attribute,
        status: &'a str = Attribute,
        old_path: Option<&'a str> = Attribute,
        old_symbol: Option<&'a str> = Attribute,
        old_signature: Option<&'a str> = Attribute,
        signature: &'a str = Body,
    }
}

impl SymbolNode<'_> {
    /// Text leaves out what the signature says: the kind, and a symbol that is just the definition's name.
    fn text_tree(&self) -> Value<'_> {
        let mut words = self.signature.split(|each: char| !each.is_alphanumeric() && each != '_');
        let is_repeated = self.old_path.is_none() && words.any(|word| word == self.symbol);
        let mut tree = self.value();
        if let (Value::Object(object), true) = (&mut tree, is_repeated) {
            object.members.retain(|(name, ..)| *name != "symbol");
        }
        tree
    }
}

impl FileNode<'_> {
    /// In text, all but the attributes have lines of their own after the header's.
    pub fn tree(&self, format: Format) -> Value<'_> {
        let (Value::Object(mut header), Format::Text) = (self.value(), format) else { return self.value() };
        header.members.retain(|(_, place, _)| *place == Place::Attribute);
        let line = |template, value| Value::Object(Object::new("", template).with("text", Place::Body, value));
        let mut lines = vec![Value::Object(header), self.patch.value()];
        for symbol in self.symbols.iter().flatten() {
            lines.push(symbol.text_tree());
            lines.extend(symbol.old_signature.map(|old| line("  was: {text}\n", Value::Text(old))));
        }
        lines.extend(self.modified.as_ref().map(|names| {
            let words =
                names.iter().map(|name| Object::new("", " {name}").with("name", Place::Attribute, name.value()));
            line("modified bodies:{text}\n", Value::List(words.map(Value::Object).collect()))
        }));
        lines.push(self.error.value());
        Value::List(lines)
    }
}
