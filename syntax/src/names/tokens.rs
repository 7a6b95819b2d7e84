//! A file as a list of tokens.

use std::ops::Range;

#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    Name,
    /// A name in a place where it only labels something.
    Label,
    /// A name that may be a label or a use: a literal's key, or a Ruby symbol.
    Key,
    /// A string, or a piece of one.
    Text,
    /// A keyword, a number or punctuation.
    Mark,
}

#[derive(Clone, Copy)]
pub struct Token {
    pub start: u32,
    pub end: u32,
    pub class: Class,
    /// For a bracket, the index of the one that it pairs with.
    pub partner: Option<u32>,
}

/// Every method takes an index past either end for an empty token, so that a reader can look around freely.
pub struct Tokens<'a> {
    pub source: &'a str,
    list: Vec<Token>,
}

impl<'a> Tokens<'a> {
    pub fn new(source: &'a str, list: Vec<Token>) -> Self {
        let mut tokens = Self { source, list };
        let mut open = Vec::new();
        for index in 0..tokens.len() {
            let opening = match tokens.mark(index) {
                "(" | "[" | "{" | "${" | "#{" | "#[" => {
                    open.push(index);
                    continue;
                }
                ")" => '(',
                "]" => '[',
                "}" => '{',
                _ => continue,
            };
            if let Some(partner) = open.pop_if(|partner| tokens.text(*partner).ends_with(opening)) {
                (tokens.list[index].partner, tokens.list[partner].partner) = (Some(partner as u32), Some(index as u32));
            }
        }
        tokens
    }

    pub fn len(&self) -> usize {
        self.list.len()
    }

    pub fn text(&self, index: usize) -> &'a str {
        self.list.get(index).and_then(|token| self.source.get(token.start as usize..token.end as usize)).unwrap_or("")
    }

    pub fn class(&self, index: usize) -> Class {
        self.list.get(index).map_or(Class::Mark, |token| token.class)
    }

    /// Its text, unless it is a piece of a string.
    pub fn mark(&self, index: usize) -> &'a str {
        if self.class(index) == Class::Text { "" } else { self.text(index) }
    }

    pub fn before(&self, index: usize) -> &'a str {
        self.mark(index.wrapping_sub(1))
    }

    pub fn is_name(&self, index: usize) -> bool {
        matches!(self.class(index), Class::Name | Class::Label | Class::Key)
    }

    pub fn start(&self, index: usize) -> usize {
        self.list.get(index).map_or(self.source.len(), |token| token.start as usize)
    }

    pub fn partner(&self, index: usize) -> Option<usize> {
        Some(self.list.get(index)?.partner? as usize)
    }

    /// The index after a token or, if it opens a bracket, after the closing one.
    pub fn after(&self, index: usize) -> usize {
        self.partner(index).unwrap_or(index).max(index) + 1
    }

    /// The tokens that start within these bytes.
    pub fn within(&self, bytes: &Range<usize>) -> Range<usize> {
        let first_from = |position| self.list.partition_point(|token| (token.start as usize) < position);
        first_from(bytes.start)..first_from(bytes.end)
    }

    /// The token that holds this byte.
    pub fn holding(&self, position: usize) -> Option<usize> {
        let index = self.list.partition_point(|token| token.start as usize <= position).checked_sub(1)?;
        (position < self.list[index].end as usize).then_some(index)
    }

    /// The first of these `marks` in `range` that is inside no bracket.
    pub fn find(&self, range: Range<usize>, marks: &[&str]) -> Option<usize> {
        let indices = std::iter::successors(Some(range.start), |&index| Some(self.after(index)));
        indices.take_while(|&index| index < range.end).find(|&index| marks.contains(&self.mark(index)))
    }

    /// The other end of the type arguments whose `<` or `>` is at `index`. None for a comparison.
    pub fn other_angle(&self, mut index: usize) -> Option<usize> {
        const MAX_TOKENS: usize = 64;
        let (is_forward, mut depth) = (self.mark(index) == "<", 0);
        for _ in 0..MAX_TOKENS {
            depth += match self.mark(index) {
                "<" => 1,
                ">" => -1,
                ">>" => -2,
                ";" | "&&" | "||" | "==" => return None,
                _ => 0,
            };
            if depth == 0 {
                return Some(index);
            }
            index = match self.partner(index) {
                Some(partner) if (partner > index) == is_forward => partner,
                Some(_) => return None,
                None => index,
            };
            index = if is_forward { index + 1 } else { index.checked_sub(1)? };
        }
        None
    }
}

/// Whether a mark leads from something to a member of it.
pub fn is_separator(mark: &str) -> bool {
    matches!(mark, "." | "::" | "->" | "?." | "&." | "?->" | "\\")
}
