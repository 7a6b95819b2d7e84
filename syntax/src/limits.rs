//! What one file may cost.
//!
//! In WebAssembly a failed allocation is a trap, and a trap in a composed component ends the whole
//! call. So memory must never run out. The invariant is that [`check_memory`] has lately found
//! `HEADROOM` bytes free, and that no step between two checks needs as much.

use crate::definition::{Failure, FailureKind};

/// The most text that one file, or one call of the component, may hold.
pub const MAX_TEXT_BYTES: usize = 4 << 20;

/// Definitions nested deeper are left out, since each repeats the names of all its containers.
pub const MAX_DEPTH: usize = 32;

/// Longer names are cut.
pub const MAX_NAME_BYTES: usize = 300;

pub const MAX_SIGNATURE_BYTES: usize = 200;

const MAX_DEFINITIONS: usize = 50_000;

const HEADROOM: usize = 8 << 20;

/// The parser keeps within this even where the host would give it more.
const MAX_HEAP_BYTES: usize = 64 << 20;

/// The limit that a file ran into.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exceeded {
    Size,
    Definitions,
    Memory,
    Work,
}

impl From<Exceeded> for Failure {
    fn from(exceeded: Exceeded) -> Self {
        let message = match exceeded {
            Exceeded::Size => format!("The parser takes files of at most {} MiB.", MAX_TEXT_BYTES >> 20),
            Exceeded::Definitions => format!("This file has more than {MAX_DEFINITIONS} definitions."),
            Exceeded::Memory => "Parsing this file takes more memory than one file may have.".to_owned(),
            Exceeded::Work => "Parsing this file takes more work than one file may have.".to_owned(),
        };
        Self { kind: FailureKind::TooLarge, message }
    }
}

/// To be called before each definition is added to the `count` that a file already has.
pub fn check_definitions(count: usize) -> Result<(), Exceeded> {
    if count >= MAX_DEFINITIONS { Err(Exceeded::Definitions) } else { check_memory(0) }
}

/// Whether `wanted` more bytes can be allocated with the headroom still left over.
///
/// It asks the allocator for such a block and gives it back untouched, which costs about as much
/// as any allocation and respects whatever limit the host has set. A WebAssembly heap grows upwards
/// and a large block comes from its top, so the block's address also tells how much is in use.
pub fn check_memory(wanted: usize) -> Result<(), Exceeded> {
    static HEAP_START: std::sync::OnceLock<usize> = std::sync::OnceLock::new();
    let size = wanted.saturating_add(HEADROOM);
    if size > MAX_HEAP_BYTES {
        return Err(Exceeded::Memory);
    }
    if cfg!(target_arch = "wasm32") {
        let mut block = Vec::<u8>::new();
        block.try_reserve_exact(size).map_err(|_| Exceeded::Memory)?;
        let address = std::hint::black_box(block.as_ptr()).addr();
        if address.saturating_sub(*HEAP_START.get_or_init(|| address)) + size > MAX_HEAP_BYTES {
            return Err(Exceeded::Memory);
        }
    }
    Ok(())
}

/// For grammars that keep both readings of each `a < b` until a `>` or the statement's end settles
/// it. If the file ends first, tree-sitter copies its stack for each reading, all in one step: 2,000
/// of them take 150 MB.
pub fn check_open_angles(text: &str) -> Result<(), Exceeded> {
    const MAX_OPEN: usize = 200;
    let mut open = 0_usize;
    for bytes in text.as_bytes().windows(3) {
        open = match bytes {
            [_, b';' | b'{' | b'}', _] => 0,
            [_, b'>', _] => open.saturating_sub(1),
            [b'<', b'<', _] | [_, b'<', b'<' | b'='] => open,
            [_, b'<', _] if open == MAX_OPEN => return Err(Exceeded::Memory),
            [_, b'<', _] => open + 1,
            _ => open,
        };
    }
    Ok(())
}

/// `Vec::push` for a list so long that doubling it might take more than the headroom.
pub fn push<T>(list: &mut Vec<T>, item: T) -> Result<(), Exceeded> {
    if list.len() == list.capacity() {
        check_memory(2 * size_of_val(list.as_slice()))?;
    }
    list.push(item);
    Ok(())
}
