//! A pattern that is plain text, which can be looked for without a regex or a decoder.

use memchr::arch::all::packedpair::Pair;
use memchr::memmem::Finder;
use regex_syntax::hir::{self, Hir, HirKind};

use crate::text::clear_of;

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

    /// A number of first positions of `text` at which it surely does not start.
    pub fn clear_start(&self, text: &[u8]) -> usize {
        clear_of(text, self.bytes(), self.rarest)
    }

    pub fn is_in(&self, text: &[u8]) -> bool {
        self.finder.find(&text[self.clear_start(text)..]).is_some()
    }
}
