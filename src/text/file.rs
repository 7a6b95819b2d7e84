//! Passes over a text file.

use std::rc::Rc;

use repo_reader_source::{FaultKind, File};

use super::binary::{self, LfsPointer};
use super::blocks::{self, BLOCK, Blocks};
use super::decoder::Decoder;
use super::index::{self, Survey};
use super::sniff::{self, Layout};
use super::{Encoding, LONE_CR, count_newlines};
use crate::error::Result;

/// What is true of a whole file.
#[derive(Clone, Copy)]
pub struct Facts {
    pub total_lines: u64,
    pub size_bytes: u64,
    pub encoding: Encoding,
    pub bom: bool,
}

/// A stretch of marked text.
pub struct Chunk<'a> {
    pub text: &'a [u8],
    /// The line that it starts in, perhaps midway.
    pub first_line: u64,
    /// The line that the next chunk starts in.
    pub next_line: u64,
    pub last: bool,
}

/// Takes what it needs from a pass.
pub trait Sink {
    /// The first line that it still needs any of. None when it has all it wants.
    fn wanted_line(&self) -> Option<u64>;

    fn take(&mut self, chunk: &Chunk<'_>);

    /// Forgets what it took, because the file proved to be in another encoding.
    fn restart(&mut self);
}

pub struct TextFile {
    blocks: Blocks,
    named_encoding: Option<Encoding>,
    survey: Option<Rc<Survey>>,
}

impl TextFile {
    /// Opens the file, or the Git LFS object that it stands for.
    pub fn open(file: Box<dyn File>, size_limit: u64) -> Result<Self> {
        let mut blocks = Blocks::new(file, size_limit)?;
        let may_be_pointer = blocks.declared_size().is_none_or(|size| size < BLOCK as u64);
        if may_be_pointer && let Some(pointer) = LfsPointer::parse(blocks.get(0)?) {
            blocks = match blocks.file.lfs_object(&pointer.oid, pointer.size) {
                Ok(object) => Blocks::new(object, size_limit)?,
                Err(fault) if fault.kind == FaultKind::Unsupported => return Err(pointer.error()),
                Err(fault) => return Err(fault.into()),
            };
        }
        Ok(Self { blocks, named_encoding: None, survey: None })
    }

    /// Overrides detection for the passes that follow.
    pub fn read_as(&mut self, encoding: Option<Encoding>) {
        if encoding != self.named_encoding {
            (self.named_encoding, self.survey) = (encoding, None);
        }
    }

    /// Feeds `sink`. The first pass reads the whole file; later ones read only what `sink` wants.
    pub fn scan(&mut self, sink: &mut dyn Sink) -> Result<Facts> {
        let size = self.blocks.declared_size();
        let id = size.is_none_or(index::worth_keeping).then(|| self.blocks.file.content_id()).flatten();
        let key = id.map(|id| (id, self.named_encoding));
        let recalled =
            || index::recall(key.as_ref()?).filter(|kept| size.is_none_or(|size| size == kept.facts.size_bytes));
        let survey = if let Some(survey) = self.survey.take().or_else(recalled) {
            self.revisit(&survey, sink)?;
            survey
        } else {
            let layout = self.sniff()?;
            let survey = Rc::new(self.survey(layout, sink)?);
            if let Some(key) = key.filter(|_| index::worth_keeping(survey.facts.size_bytes)) {
                index::keep(key, survey.clone());
            }
            survey
        };
        Ok(self.survey.insert(survey).facts)
    }

    /// Whether the stored bytes alone show that the text does not hold `needle`, which `holds` looks
    /// for. Every encoding that can be detected stores ASCII as it is, but for UTF-16 and UTF-32.
    /// Only a file whose blocks are all kept is looked at, so that a scan reads nothing twice.
    #[cfg(feature = "browse")]
    pub fn surely_lacks(&mut self, needle: &[u8], holds: impl Fn(&[u8]) -> bool) -> Result<bool> {
        if !needle.is_ascii() || !self.blocks.keeps_all() || self.sniff()?.encoding != Encoding::Utf8 {
            return Ok(false);
        }
        let mut seam = Vec::new();
        for index in 0.. {
            let block = self.blocks.get(index)?;
            if !seam.is_empty() {
                seam.extend_from_slice(&block[..needle.len().min(block.len())]);
            }
            if holds(&seam) || holds(block) {
                return Ok(false);
            }
            if block.len() < BLOCK {
                break;
            }
            seam = block[BLOCK.saturating_sub(needle.len())..].to_vec();
        }
        Ok(true)
    }

    /// All of a file that is known to be small, with LF for each lone CR.
    pub fn into_string(mut self) -> Result<String> {
        let mut whole = Whole(Vec::new());
        self.scan(&mut whole)?;
        whole.0.retain(|&byte| byte != LONE_CR);
        Ok(String::from_utf8_lossy(&whole.0).into_owned())
    }

    fn sniff(&mut self) -> Result<Layout> {
        let size = self.blocks.declared_size();
        let head = self.blocks.get(0)?;
        let size = size.or((head.len() < BLOCK).then_some(head.len() as u64));
        Layout::sniff(head, self.named_encoding).ok_or_else(|| binary::error(head, size))
    }

    fn survey(&mut self, layout: Layout, sink: &mut dyn Sink) -> Result<Survey> {
        let mut decoder = Decoder::new(&layout);
        let (mut line, mut size_bytes, mut ends_amid_line) = (1, 0, false);
        let (mut block_lines, mut ascii_blocks) = (Vec::new(), 0);
        for index in 0.. {
            let block = self.blocks.get(index)?;
            size_bytes += block.len() as u64;
            block_lines.push(line);
            let chunk = decode(&mut decoder, &layout, index, block, line);
            if sink.wanted_line().is_some_and(|wanted| wanted <= chunk.next_line) {
                sink.take(&chunk);
            }
            line = chunk.next_line;
            ends_amid_line = chunk.text.last().map_or(ends_amid_line, |&byte| byte != b'\n');
            if chunk.last {
                break;
            }
            let tally = decoder.tally();
            if tally.multibyte + tally.invalid == 0 {
                ascii_blocks = index;
            }
        }
        let tally = decoder.tally();
        if !layout.certain && tally.invalid > 0 && tally.multibyte <= tally.invalid {
            let encoding = sniff::legacy_encoding(&mut self.blocks, ascii_blocks)?;
            sink.restart();
            return self.survey(Layout { encoding, certain: true, ..layout }, sink);
        }
        let total_lines = line - 1 + u64::from(ends_amid_line);
        let facts = Facts { total_lines, size_bytes, encoding: layout.encoding, bom: layout.mark_bytes > 0 };
        Ok(Survey { layout, facts, block_lines })
    }

    fn revisit(&mut self, survey: &Survey, sink: &mut dyn Sink) -> Result<()> {
        let mut decoder = Decoder::new(&survey.layout);
        let mut index = 0;
        while let Some(wanted) = sink.wanted_line().filter(|_| index < survey.block_lines.len()) {
            if survey.block_before(wanted) > index {
                (index, decoder) = (survey.block_before(wanted), Decoder::new(&survey.layout));
            }
            let chunk = decode(&mut decoder, &survey.layout, index, self.blocks.get(index)?, survey.block_lines[index]);
            index += 1;
            let as_surveyed = match survey.block_lines.get(index) {
                Some(&next_line) => !chunk.last && chunk.next_line == next_line,
                None => chunk.last && chunk.next_line.abs_diff(survey.facts.total_lines) <= 1,
            };
            if !as_surveyed {
                return Err(blocks::changed());
            }
            sink.take(&chunk);
        }
        Ok(())
    }
}

fn decode<'a>(decoder: &'a mut Decoder, layout: &Layout, index: usize, block: &'a [u8], first_line: u64) -> Chunk<'a> {
    let last = block.len() < BLOCK;
    let mark_bytes = if index == 0 { layout.mark_bytes.min(block.len()) } else { 0 };
    let text = decoder.feed(&block[mark_bytes..], last);
    Chunk { text, first_line, next_line: first_line + count_newlines(text), last }
}

struct Whole(Vec<u8>);

impl Sink for Whole {
    fn wanted_line(&self) -> Option<u64> {
        Some(1)
    }

    fn take(&mut self, chunk: &Chunk<'_>) {
        self.0.extend_from_slice(chunk.text);
    }

    fn restart(&mut self) {
        self.0.clear();
    }
}
