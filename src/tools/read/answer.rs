//! The answer of `read_repository_files`.

use crate::render::{ErrorNode, Instruction, Lines, Note, answer};

answer! {
    pub struct Files<'a>("repository_files", "{*}") {
        repository_files: Vec<FileEntry<'a>> = Element,
    }
}

answer! {
    #[derive(Default)]
    pub struct FileEntry<'a>("file", "==> {path} @ {ref}{metadata}\n{*}") {
        path: &'a str = Attribute,
        r#ref: &'a str = Attribute,
        metadata: Option<Metadata<'a>> = Element,
        content: Option<Lines<'a>> = Element,
        other_definitions: Option<Vec<OtherDefinition<'a>>> = Element,
        notes: Option<Vec<Note<'a>>> = Element,
        system_instruction: Option<Instruction> = Element,
        error: Option<ErrorNode<'a>> = Element,
    }
}

answer! {
    pub struct Metadata<'a>("metadata", " lines {returned_lines} of {total_lines}{*}") {
        total_lines: u64 = Element,
        returned_lines: LineRange = Element,
        truncated: bool = Element,
        /// Only when the content is not the whole file.
        size_bytes: Option<u64> = Element,
        /// Only when it is not UTF-8.
        encoding: Option<&'a str> = Element,
        bom: Option<bool> = Element,
        lossy: Option<bool> = Element,
        symlink_target: Option<&'a str> = Element,
        commit: Option<&'a str> = Element,
        symbol: Option<&'a str> = Element,
        found_line: Option<u64> = Element,
        also_found: Option<Vec<u64>> = Element,
        /// Only when `find` moved the window's start into its line.
        column_start: Option<u64> = Element,
    }
}

answer! {
    pub struct LineRange("returned_lines", "{start}-{end}") {
        start: u64 = Attribute,
        end: u64 = Attribute,
    }
}

answer! {
    pub struct OtherDefinition<'a>("other_definition", "also {symbol} in {path} lines {line_start}-{line_end}\n") {
        path: &'a str = Attribute,
        symbol: &'a str = Attribute,
        line_start: u64 = Attribute,
        line_end: u64 = Attribute,
    }
}
