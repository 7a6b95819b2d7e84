//! The `packed-refs` file, searched in place. Each line is an id and a name, a comment, or `^` and the
//! id that the tag above peels to.

use std::io::{BufRead, Read};
use std::ops::ControlFlow;
use std::sync::Arc;

use gix_hash::ObjectId;
use gix_object::bstr::ByteSlice;
use repo_reader_source::{Clock, Fault};

use crate::directory::{GitDirectory, read_fault};
use repo_reader_fs::{OpenFile, is_absent, spelling};

/// Bisection stops at a range that one read covers.
const SCAN_BYTES: usize = 8 << 10;
const PROBE_BYTES: usize = 512;
const MAX_LINE_BYTES: u64 = 64 << 10;
const LINES_PER_CLOCK_CHECK: usize = 4096;

/// Visits the packed refs whose names start with `prefix`.
///
/// The file is opened each time. `git pack-refs` replaces it and then deletes the loose refs, so only
/// a file that was opened after a loose ref was missed is sure to have that ref.
pub fn for_each(
    git: &GitDirectory,
    prefix: &str,
    clock: &dyn Clock,
    visit: &mut dyn FnMut(&str, ObjectId) -> ControlFlow<()>,
) -> Result<(), Fault> {
    let file = match git.files.open_ambient_file(&git.common.join("packed-refs")) {
        Err(error) if is_absent(&error) => return Ok(()),
        opened => opened.map_err(read_fault)?,
    };
    let (prefix, hash_kind) = (prefix.as_bytes(), git.hash_kind());
    let mut lines = Lines::new(&file, 0, SCAN_BYTES, hash_kind)?;
    let is_sorted = lines.is_sorted()?;
    if is_sorted && file.size() > SCAN_BYTES as u64 {
        lines = Lines::new(&file, bisect(&file, prefix, hash_kind, clock)?, SCAN_BYTES, hash_kind)?;
    }
    while let Some((name, id)) = lines.next_ref(clock)? {
        let is_done = match name.starts_with(prefix) {
            true => visit(&spelling::to_text(name), id).is_break(),
            false => is_sorted && name > prefix,
        };
        if is_done {
            break;
        }
    }
    Ok(())
}

/// An offset shortly before the first name that is not less than `prefix`.
fn bisect(file: &Arc<dyn OpenFile>, prefix: &[u8], hash_kind: gix_hash::Kind, clock: &dyn Clock) -> Result<u64, Fault> {
    let (mut low, mut high) = (0, file.size());
    while high - low > SCAN_BYTES as u64 {
        let middle = low.midpoint(high);
        match Lines::new(file, middle, PROBE_BYTES, hash_kind)?.next_ref(clock)? {
            Some((name, _)) if name < prefix => low = middle,
            _ => high = middle,
        }
    }
    Ok(low)
}

struct Lines {
    reader: Box<dyn BufRead>,
    hash_kind: gix_hash::Kind,
    /// The line read last, without its end.
    line: Vec<u8>,
    count: usize,
}

impl Lines {
    /// All of the lines, or those after the one that `offset` is in.
    fn new(file: &Arc<dyn OpenFile>, offset: u64, step: usize, hash_kind: gix_hash::Kind) -> Result<Self, Fault> {
        let mut lines =
            Self { reader: Box::new(file.clone().reader(offset, step)), hash_kind, line: Vec::new(), count: 0 };
        if offset > 0 {
            lines.advance()?;
        }
        Ok(lines)
    }

    /// Whether the first line, which is not yet read, promises names in order. Git has long written it so.
    fn is_sorted(&mut self) -> Result<bool, Fault> {
        let first = ByteSlice::lines(self.reader.fill_buf().map_err(read_fault)?).next().unwrap_or_default();
        Ok(first.strip_prefix(b"# pack-refs with:").is_some_and(|traits| traits.contains_str(" sorted")))
    }

    fn next_ref(&mut self, clock: &dyn Clock) -> Result<Option<(&[u8], ObjectId)>, Fault> {
        while self.advance()? {
            if self.count.is_multiple_of(LINES_PER_CLOCK_CHECK) {
                clock.check()?;
            }
            if !matches!(self.line.first(), Some(b'#' | b'^')) {
                let (hex, rest) = self.line.split_at_checked(self.hash_kind.len_in_hex()).ok_or_else(malformed)?;
                return rest.strip_prefix(b" ").zip(ObjectId::from_hex(hex).ok()).map(Some).ok_or_else(malformed);
            }
        }
        Ok(None)
    }

    /// Reads a line. False at the end of the file.
    fn advance(&mut self) -> Result<bool, Fault> {
        self.line.clear();
        self.count += 1;
        self.reader.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut self.line).map_err(read_fault)?;
        match self.line.pop() {
            None => Ok(false),
            Some(b'\n') => Ok(true),
            // What is left of a name that was cut could be the name of another ref.
            Some(_) => Err(malformed()),
        }
    }
}

fn malformed() -> Fault {
    Fault::unreadable("The repository's packed-refs file is damaged. Run git fsck, or clone again.")
}
