//! Markdown. A heading's section runs to the next heading of its level or above.

use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use super::{Input, Parsed};
use crate::definition::{Definition, Kind, Outline};
use crate::limits::{self, MAX_NAME_BYTES, MAX_SIGNATURE_BYTES};
use crate::one_line::one_line;

/// pulldown-cmark cannot be interrupted, so its memory is checked beforehand. It makes up to two
/// nodes of 48 bytes for each mark or line, in a list that is copied when it doubles.
const BYTES_PER_MARK: usize = 2 * 48 * 3;

pub fn parse(Input { text, .. }: Input) -> Parsed {
    let marks = text.bytes().filter(|byte| b"\n\\*_`[]<>&!#-+".contains(byte)).count();
    limits::check_memory(marks * BYTES_PER_MARK)?;

    let mut sections = Sections { text, definitions: Vec::new(), open: Vec::new(), counted: (0, 1) };
    let mut title = None::<String>;
    // Front matter would otherwise be read as a rule and an underlined heading.
    let options = if text.starts_with("---") { Options::ENABLE_YAML_STYLE_METADATA_BLOCKS } else { Options::empty() };
    for (event, range) in Parser::new_ext(text, options).into_offset_iter() {
        match (event, &mut title) {
            (Event::Start(Tag::Heading { .. }), _) => title = Some(String::new()),
            (Event::Text(words) | Event::Code(words), Some(title)) => title.push_str(&words),
            (Event::SoftBreak | Event::HardBreak, Some(title)) => title.push(' '),
            (Event::End(TagEnd::Heading(level)), Some(words)) => {
                limits::check_definitions(sections.definitions.len())?;
                sections.start(level, words, range);
                title = None;
            }
            _ => {}
        }
    }
    sections.end(HeadingLevel::H1, text.len());
    Ok(Outline { definitions: sections.definitions, ..Outline::default() }.into())
}

struct Sections<'a> {
    text: &'a str,
    definitions: Vec<Definition>,
    /// The sections that have not ended: each one's level and index.
    open: Vec<(HeadingLevel, usize)>,
    /// A byte, and the line that it is on.
    counted: (usize, u32),
}

impl Sections<'_> {
    fn start(&mut self, level: HeadingLevel, title: &str, heading: Range<usize>) {
        let name = one_line([title], MAX_NAME_BYTES);
        if name.is_empty() {
            return;
        }
        self.end(level, self.text[..heading.start].rfind('\n').unwrap_or(0));
        let line = self.line_of(heading.start);
        let outer = self.open.last().map(|&(_, index)| &self.definitions[index].symbol);
        let symbol = outer.map_or_else(|| name.clone(), |outer| format!("{outer}.{name}"));
        self.definitions.push(Definition {
            signature: one_line([&"######"[..level as usize], " ", &name], MAX_SIGNATURE_BYTES),
            line_start: line,
            line_end: line,
            ..Definition::new(symbol, name, Kind::Section, self.open.len() as u32 + 1)
        });
        self.open.push((level, self.definitions.len() - 1));
    }

    /// Ends the sections of this level and deeper at the last text before `position`.
    fn end(&mut self, level: HeadingLevel, position: usize) {
        let line = self.line_of(self.text[..position].trim_end().len());
        while let Some((_, index)) = self.open.pop_if(|(open, _)| *open >= level) {
            self.definitions[index].line_end = line;
        }
    }

    /// Positions ascend, so each line break is counted once.
    fn line_of(&mut self, position: usize) -> u32 {
        let (from, line) = self.counted;
        let position = position.max(from);
        self.counted = (position, line + self.text[from..position].matches('\n').count() as u32);
        self.counted.1
    }
}

#[cfg(test)]
mod tests {
    use crate::languages::check;

    #[test]
    fn finds_sections() {
        let text = "\
---
title: Front matter
---
# The `tool`

```sh
# Not a heading
```

### Version 1.2

Text.

Set-up
------
More.

# Last
";
        let outline = "\
4-16 section The tool: # The tool
  10-12 section The tool.Version 1.2: ### Version 1.2
  14-16 section The tool.Set-up: ## Set-up
18-18 section Last: # Last
";
        check("a.md", text, outline);
    }
}
