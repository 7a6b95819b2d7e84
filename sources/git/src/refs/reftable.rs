//! Refs in a stack of reftables, as git's technical/reftable document describes them.
//!
//! A table is a sorted run of records that never changes, and a newer table overrides an older one. Tables
//! are read as streams, so memory does not grow with them. Their logs and object indexes are not needed.

use std::io::{self, ErrorKind, Read};
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

use gix_hash::ObjectId;
use repo_reader_source::refs::is_name;
use repo_reader_source::{Clock, Fault};

use super::Target;
use crate::directory::{GitDirectory, read_fault};
use crate::index_file::{take, varint};
use repo_reader_fs::{OpenFile, is_absent, spelling};

/// Git keeps a stack to a few dozen tables. Each costs a file descriptor.
const MAX_TABLES: usize = 256;
/// How often to start again because a compaction has just deleted a table.
const MAX_ATTEMPTS: usize = 20;
const MAX_NAME_BYTES: usize = 16 << 10;
const READ_BYTES: usize = 4096;
/// What a footer has after its copy of the header: five positions and a checksum.
const FOOTER_BYTES: usize = 44;
const REF_BLOCK: u8 = b'r';
const INDEX_BLOCK: u8 = b'i';

/// Visits, in order, the refs whose names start with `prefix`, in the stack of a git `directory`.
pub fn for_each(
    git: &GitDirectory,
    directory: &Path,
    prefix: &str,
    clock: &dyn Clock,
    visit: &mut dyn FnMut(&str, Target) -> ControlFlow<()>,
) -> Result<(), Fault> {
    let mut merge = || {
        let tables = open_stack(git, &directory.join("reftable"))?;
        let cursors = tables.iter().map(|table| table.seek(prefix.as_bytes(), clock));
        let mut cursors = cursors.collect::<io::Result<Vec<_>>>()?;
        loop {
            let names = cursors.iter().filter(|cursor| cursor.value.is_some()).map(|cursor| &cursor.name);
            let Some(name) = names.min().filter(|name| name.starts_with(prefix.as_bytes())).cloned() else {
                return Ok(());
            };
            let mut newest = None;
            for cursor in cursors.iter_mut().filter(|cursor| cursor.name == name && cursor.value.is_some()) {
                newest = cursor.value.take();
                cursor.advance()?;
            }
            if let Some(Value::Ref(target)) = newest
                && visit(&spelling::to_text(&name), target).is_break()
            {
                return Ok(());
            }
        }
    };
    merge().map_err(|error: io::Error| match error.kind() {
        ErrorKind::InvalidData | ErrorKind::UnexpectedEof | ErrorKind::NotFound => {
            Fault::unreadable("The repository's reftable is damaged. Run git fsck, or clone again.")
        }
        _ => read_fault(error),
    })
}

/// The oldest first. Once open, they stay readable whatever git deletes.
fn open_stack(git: &GitDirectory, directory: &Path) -> io::Result<Vec<Table>> {
    for _ in 0..MAX_ATTEMPTS {
        let list = match git.read(&directory.join("tables.list")) {
            Err(error) if is_absent(&error) => return Ok(Vec::new()),
            list => String::from_utf8_lossy(&list?).into_owned(),
        };
        if list.lines().count() > MAX_TABLES {
            let message = format!("The repository has over {MAX_TABLES} reftables. Run git pack-refs.");
            return Err(io::Error::other(Fault::unreadable(message)));
        }
        let open = |name: &str| {
            check(is_name(name) && !name.contains('/'))?;
            Table::open(git.files.open_ambient_file(&directory.join(name))?, git.hash_kind())
        };
        match list.lines().map(open).collect() {
            Err(error) if is_absent(&error) => {}
            tables => return tables,
        }
    }
    Err(ErrorKind::NotFound.into())
}

struct Table {
    file: Arc<dyn OpenFile>,
    hash_kind: gix_hash::Kind,
    header_bytes: u64,
    /// What blocks are padded to.
    block_bytes: u64,
    /// Where the index of the refs starts. A small table has none, and then this is 0, where the refs start.
    index_position: u64,
}

impl Table {
    fn open(file: Arc<dyn OpenFile>, hash_kind: gix_hash::Kind) -> io::Result<Self> {
        let start: [u8; 8] = take(&mut &file.read_within(0, 8)?[..])?;
        check(start.starts_with(b"REFT") && matches!(start[4], 1 | 2))?;
        let header_bytes = if start[4] == 1 { 24 } else { 28 };
        let length = header_bytes + FOOTER_BYTES;
        let footer = file.read_within(file.size().saturating_sub(length as u64), length)?;
        check(footer.len() == length && footer.starts_with(&start))?;
        let mut checksum = flate2::Crc::new();
        checksum.update(&footer[..length - 4]);
        check(footer.ends_with(&checksum.sum().to_be_bytes()))?;
        check((&footer[24..header_bytes] == b"s256") == (hash_kind == gix_hash::Kind::Sha256))?;
        let (block_bytes, index_position) = (big_endian(&start[5..]), big_endian(&footer[header_bytes..][..8]));
        Ok(Self { file, hash_kind, header_bytes: header_bytes as u64, block_bytes, index_position })
    }

    /// A cursor at the first ref that is not before `name`. An index has the last name of each block below it.
    fn seek<'a>(&'a self, name: &[u8], clock: &'a dyn Clock) -> io::Result<Cursor<'a>> {
        let mut position = self.index_position;
        loop {
            let (kind, records) = (None, (Box::new(io::empty()) as Box<dyn Read>).take(0));
            let mut cursor =
                Cursor { table: self, clock, kind, records, next_block: position, name: Vec::new(), value: None };
            cursor.advance()?;
            while cursor.value.is_some() && *cursor.name < *name {
                cursor.advance()?;
            }
            let Some(Value::Block(below)) = cursor.value else { return Ok(cursor) };
            check(below < position)?;
            position = below;
        }
    }
}

enum Value {
    Ref(Target),
    /// Hides the ref in older tables.
    Deleted,
    /// In an index, the position of a block.
    Block(u64),
}

/// Goes through the records of a run of blocks of one kind.
struct Cursor<'a> {
    table: &'a Table,
    clock: &'a dyn Clock,
    kind: Option<u8>,
    /// What is left of this block's records.
    records: io::Take<Box<dyn Read>>,
    next_block: u64,
    name: Vec<u8>,
    /// None at the end.
    value: Option<Value>,
}

impl Cursor<'_> {
    fn advance(&mut self) -> io::Result<()> {
        self.value = None;
        if self.records.limit() == 0 && !self.enter_block()? {
            return Ok(());
        }
        let records = &mut self.records;
        // A name is given as how much of the name before it to keep, and the rest.
        let (kept, length_and_type) = (varint(records)?, varint(records)?);
        let start = self.name.get(..kept).ok_or(ErrorKind::InvalidData)?;
        let name = [start, &read_bytes(records, length_and_type >> 3)?].concat();
        check(name > self.name && name.len() <= MAX_NAME_BYTES)?;
        self.name = name;
        // For a ref this is its update index, which the order of the tables makes needless.
        let number = varint(records)?;
        self.value = Some(match length_and_type & 7 {
            _ if self.kind == Some(INDEX_BLOCK) => Value::Block(number as u64),
            0 => Value::Deleted,
            // The second id is what a tag peels to.
            ids @ (1 | 2) => {
                let length = self.table.hash_kind.len_in_bytes();
                let id = ObjectId::from_bytes_or_panic(&read_bytes(records, ids * length)?[..length]);
                Value::Ref(Target::Object(id))
            }
            3 => {
                let target = varint(records).and_then(|length| read_bytes(records, length))?;
                Value::Ref(Target::symbolic(&spelling::to_text(&target)))
            }
            _ => return Err(ErrorKind::InvalidData.into()),
        });
        Ok(())
    }

    /// False if the next block is of another kind, or the footer.
    fn enter_block(&mut self) -> io::Result<bool> {
        self.clock.check().map_err(io::Error::other)?;
        let Table { file, header_bytes, block_bytes, .. } = self.table;
        // The first block starts with the file's header, which counts towards its length.
        let (start, head) = (self.next_block, self.next_block.max(*header_bytes));
        let [kind, length @ ..]: [u8; 4] = take(&mut &file.read_within(head, 4)?[..])?;
        if !matches!(kind, REF_BLOCK | INDEX_BLOCK) || *self.kind.get_or_insert(kind) != kind {
            // An index, an object block, a log or the footer follows.
            return check(b"rigoR".contains(&kind)).map(|()| false);
        }
        // After the records come three bytes for each restart point, and their count.
        let (length, end) = (big_endian(&length), start + big_endian(&length));
        let [high, low, after] = take(&mut &file.read_within(end.saturating_sub(2), 3)?[..])?;
        let records_bytes = end.saturating_sub(head + 4 + 3 * big_endian(&[high, low]) + 2);
        check(records_bytes > 0)?;
        self.records = (Box::new(file.clone().reader(head + 4, READ_BYTES)) as Box<dyn Read>).take(records_bytes);
        self.next_block = if after == 0 { start + length.next_multiple_of((*block_bytes).max(1)) } else { end };
        Ok(true)
    }
}

fn read_bytes(records: &mut impl Read, length: usize) -> io::Result<Vec<u8>> {
    check(length <= MAX_NAME_BYTES)?;
    let mut bytes = vec![0; length];
    records.read_exact(&mut bytes)?;
    Ok(bytes)
}

fn big_endian(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

fn check(is_sound: bool) -> io::Result<()> {
    if is_sound { Ok(()) } else { Err(ErrorKind::InvalidData.into()) }
}
