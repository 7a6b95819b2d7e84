//! A pattern that is plain text, which can be looked for without a regex or a decoder.

use memchr::arch::all::packedpair::Pair;
use memchr::memmem::Finder;
use regex_syntax::hir::{self, Hir, HirKind};

use crate::text::skippable_bytes;

pub struct Literal {
    finder: Finder<'static>,
    /// The places of its two rarest bytes.
    rarest: [usize; 2],
}

impl Literal {
    /// None for a single byte too, which the regex finds as fast.
    pub fn of(hir: &Hir) -> Option<Self> {
        let HirKind::Literal(hir::Literal(text)) = hir.kind() else { return None };
        let pair = Pair::new(text)?;
        Some(Self { finder: Finder::new(text).into_owned(), rarest: [pair.index1(), pair.index2()].map(usize::from) })
    }

    pub fn bytes(&self) -> &[u8] {
        self.finder.needle()
    }

    /// How many bytes of `text` a search can skip, since no match starts in them.
    pub fn skippable(&self, text: &[u8]) -> usize {
        skippable_bytes(text, self.bytes(), self.rarest)
    }

    pub fn is_in(&self, text: &[u8]) -> bool {
        self.finder.find(&text[self.skippable(text)..]).is_some()
    }
}
