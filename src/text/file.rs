//! Passes over a text file.

use std::borrow::Cow;
use std::rc::Rc;

use repo_reader_source::{FaultKind, File, MemoryFile};

use super::binary::{self, LfsPointer};
use super::blocks::{self, BLOCK, Blocks};
use super::decoder::Decoder;
use super::encoding::{Encoding, Layout};
use super::index::{self, Facts, LineIndex};
use super::marked::unmarked;
use super::scan::count_newlines;
use super::sink::{Chunk, Sink};
use super::sniff;
use crate::error::Result;

pub struct TextFile {
    blocks: Blocks,
    named_encoding: Option<Encoding>,
    lines: Option<Rc<LineIndex>>,
}

impl TextFile {
    /// Opens the file, or the Git LFS object that it stands for.
    pub fn open(file: Box<dyn File>, size_limit: u64) -> Result<Self> {
        let mut blocks = Blocks::new(file, size_limit)?;
        let may_be_pointer = blocks.declared_size.is_none_or(|size| size < BLOCK as u64);
        if may_be_pointer && let Some(pointer) = LfsPointer::parse(blocks.get(0)?) {
            blocks = match blocks.file.lfs_object(&pointer.oid, pointer.size) {
                Ok(object) => Blocks::new(object, size_limit)?,
                Err(fault) if fault.kind == FaultKind::Unsupported => return Err(pointer.error()),
                Err(fault) => return Err(fault.into()),
            };
        }
        Ok(Self { blocks, named_encoding: None, lines: None })
    }

    /// Overrides detection for the passes that follow.
    pub fn read_as(&mut self, encoding: Option<Encoding>) {
        if encoding != self.named_encoding {
            (self.named_encoding, self.lines) = (encoding, None);
        }
    }

    /// Feeds `sink`. The first pass reads the whole file; later ones read only what `sink` wants.
    pub fn scan(&mut self, sink: &mut dyn Sink) -> Result<Facts> {
        let size = self.blocks.declared_size;
        let id = size.is_none_or(index::worth_keeping).then(|| self.blocks.file.content_id()).flatten();
        let key = id.map(|id| (id, self.named_encoding));
        let cached =
            || index::cached(key.as_ref()?).filter(|kept| size.is_none_or(|size| size == kept.facts.size_bytes));
        let lines = if let Some(lines) = self.lines.take().or_else(cached) {
            self.later_pass(&lines, sink)?;
            lines
        } else {
            let layout = self.sniff()?;
            let lines = Rc::new(self.first_pass(layout, sink)?);
            if let Some(key) = key.filter(|_| index::worth_keeping(lines.facts.size_bytes)) {
                index::keep(key, lines.clone());
            }
            lines
        };
        Ok(self.lines.insert(lines).facts)
    }

    /// All of a file that is known to be small, with LF for each lone CR.
    pub fn into_string(mut self) -> Result<String> {
        Ok(self.text_within(u64::MAX)?.unwrap_or_default())
    }

    /// As [`Self::into_string`]. None if the file has more than `limit` bytes.
    pub fn text_within(&mut self, limit: u64) -> Result<Option<String>> {
        Ok(self.marked_text(limit)?.as_deref().map(unmarked))
    }

    /// All of the file as marked text. None if it has more than `limit` bytes.
    pub fn marked_text(&mut self, limit: u64) -> Result<Option<Vec<u8>>> {
        if self.size().is_some_and(|size| size > limit) {
            return Ok(None);
        }
        // No stored byte decodes to more than three.
        let mut whole = Whole { text: Vec::new(), limit: limit.saturating_mul(3) };
        Ok((self.scan(&mut whole)?.size_bytes <= limit).then_some(whole.text))
    }

    /// Fails if the file is binary, without reading more than its start.
    pub fn require_text(&mut self) -> Result<()> {
        self.sniff().map(drop)
    }

    pub fn size(&self) -> Option<u64> {
        self.blocks.declared_size
    }

    /// A key that is equal for two files only if their decoded text is.
    pub fn text_id(&self) -> Option<String> {
        self.blocks.file.content_id().filter(|_| self.named_encoding.is_none())
    }

    /// The start of the first line, if that is a `#!` line.
    pub fn shebang(&mut self) -> Result<Option<String>> {
        let head = self.blocks.get(0)?;
        let line = head[..head.len().min(256)]
            .split(|byte| matches!(byte, b'\n' | b'\r'))
            .next()
            .filter(|line| line.starts_with(b"#!"));
        Ok(line.map(|line| String::from_utf8_lossy(line).trim_end().to_owned()))
    }

    fn sniff(&mut self) -> Result<Layout> {
        let size = self.blocks.declared_size;
        let head = self.blocks.get(0)?;
        let size = size.or((head.len() < BLOCK).then_some(head.len() as u64));
        sniff::layout(head, self.named_encoding).ok_or_else(|| binary::error(head, size))
    }

    /// Reads the whole file, to count its lines and settle its encoding.
    fn first_pass(&mut self, layout: Layout, sink: &mut dyn Sink) -> Result<LineIndex> {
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
            return self.first_pass(Layout { encoding, certain: true, ..layout }, sink);
        }
        let total_lines = line - 1 + u64::from(ends_amid_line);
        let facts = Facts { total_lines, size_bytes, encoding: layout.encoding, bom: layout.mark_bytes > 0 };
        Ok(LineIndex { layout, facts, block_lines })
    }

    /// Reads only the blocks that `sink` wants, and fails if they no longer agree with the index.
    fn later_pass(&mut self, lines: &LineIndex, sink: &mut dyn Sink) -> Result<()> {
        let mut decoder = Decoder::new(&lines.layout);
        let mut index = 0;
        while let Some(wanted) = sink.wanted_line().filter(|_| index < lines.block_lines.len()) {
            if lines.block_before(wanted) > index {
                (index, decoder) = (lines.block_before(wanted), Decoder::new(&lines.layout));
            }
            let chunk = decode(&mut decoder, &lines.layout, index, self.blocks.get(index)?, lines.block_lines[index]);
            index += 1;
            let as_indexed = match lines.block_lines.get(index) {
                Some(&next_line) => !chunk.last && chunk.next_line == next_line,
                None => chunk.last && chunk.next_line.abs_diff(lines.facts.total_lines) <= 1,
            };
            if !as_indexed {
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

/// Takes all the text, until it is past a limit.
struct Whole {
    text: Vec<u8>,
    limit: u64,
}

impl Sink for Whole {
    fn wanted_line(&self) -> Option<u64> {
        (self.text.len() as u64 <= self.limit).then_some(1)
    }

    fn take(&mut self, chunk: &Chunk<'_>) {
        self.text.extend_from_slice(chunk.text);
    }

    fn restart(&mut self) {
        self.text.clear();
    }
}

/// A small document, such as a request, by the same rules as a file.
pub fn decode_whole(bytes: &[u8]) -> Result<Cow<'_, str>> {
    match simdutf8::basic::from_utf8(bytes) {
        Ok(text) if memchr::memchr(0, bytes).is_none() => {
            Ok(Cow::Borrowed(text.strip_prefix('\u{FEFF}').unwrap_or(text)))
        }
        _ => TextFile::open(Box::new(MemoryFile(bytes.to_vec())), u64::MAX)?.into_string().map(Cow::Owned),
    }
}
