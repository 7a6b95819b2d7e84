//! A damaged or hostile repository gives a fault or the right bytes.

use std::time::Duration;

use gix_hash::Kind::Sha1;
use repo_reader_fixtures::pack::{Header, copy, deflate, delta, insert};
use repo_reader_source::FaultKind::{TooLarge, Unreadable};

use super::*;

const PACK: &str = ".git/objects/pack/pack-0.pack";
const INDEX: &str = ".git/objects/pack/pack-0.idx";

/// As little as makes a repository, since `git init` would take most of these tests' time.
fn empty() -> Repository {
    let repository = Repository::plain();
    repository.write(".git/HEAD", "ref: refs/heads/main\n");
    repository
}

/// A repository with the pack that `write` makes, and the id that it returns.
fn with_pack(write: impl FnOnce(&mut PackWriter) -> ObjectId) -> (Repository, ObjectId) {
    let (repository, mut writer) = (empty(), PackWriter::new(Sha1));
    let id = write(&mut writer);
    writer.install(&repository, 0);
    (repository, id)
}

fn with_loose(id: ObjectId, stored: &[u8]) -> Repository {
    let (repository, hex) = (empty(), id.to_string());
    repository.write(&format!(".git/objects/{}/{}", &hex[..2], &hex[2..]), stored);
    repository
}

fn id_of(bytes: &[u8]) -> ObjectId {
    PackWriter::new(Sha1).id_of(bytes)
}

#[track_caller]
fn assert_pack_fails(kind: FaultKind, part: &str, write: impl FnOnce(&mut PackWriter) -> ObjectId) {
    let (repository, id) = with_pack(write);
    assert_fault(open(&repository.path).object(id), kind, part);
}

#[test]
fn any_cut_or_changed_byte_gives_a_fault_or_the_right_bytes() {
    let mut writer = PackWriter::new(Sha1);
    let texts: [&[u8]; 3] = [b"one two three", b"two three four", b"three"];
    let base = writer.blob(texts[0]);
    writer.entry(id_of(texts[1]), writer.on_previous(), &delta(13, 14, &[copy(4, 9), insert(b" four")].concat()));
    writer.entry(id_of(texts[2]), Header::RefDelta { base_id: base }, &delta(13, 5, &copy(8, 5)));
    let (repository, mut faults) = (empty(), 0);
    for (path, sound) in [(PACK, writer.pack()), (INDEX, writer.index())] {
        writer.install(&repository, 0);
        assert!(texts.iter().all(|text| bytes(&open(&repository.path), id_of(text)).unwrap() == *text));
        // Most of an index is the table of counts, whose entries are much alike.
        for position in (0..sound.len()).filter(|position| !(200..1000).contains(position) || position % 29 == 0) {
            let mut changed = sound.clone();
            changed[position] ^= 1 << (position % 8);
            for stored in [&changed, &sound[..position]] {
                let store = open(&repository.write(path, stored).path);
                for text in texts {
                    let whole = store.object(id_of(text)).map(|object| object.map(|(_, bytes)| bytes));
                    for result in [whole, streamed(&store, id_of(text))] {
                        match result {
                            Ok(found) => assert!(found.is_none_or(|found| found == text), "{path} at {position}"),
                            Err(fault) => assert!(matches!(fault.kind, Unreadable | TooLarge), "{fault:?}"),
                        }
                    }
                    faults += usize::from(store.header(id_of(text)).is_err());
                }
            }
        }
    }
    assert!(faults > 1000, "only {faults} faults");
}

#[test]
fn a_cut_pack_is_unreadable_unless_another_copy_is_sound() {
    let mut writer = PackWriter::new(Sha1);
    let id = writer.blob(&noise(1000));
    for length in [0, 500, writer.pack().len() - 25] {
        let repository = empty();
        writer.install(&repository, 0);
        repository.write(PACK, &writer.pack()[..length]);
        assert_fault(open(&repository.path).header(id), Unreadable, "cut short");
        writer.install(&repository, 1);
        assert_eq!(bytes(&open(&repository.path), id), Ok(noise(1000)));
    }
}

#[test]
fn an_index_that_lies_gives_no_other_objects_bytes() {
    let texts: [&[u8]; 3] = [b"public", b"secret", b""];
    for (other, offset) in [(1, None), (2, None), (0, Some(1 << 40)), (0, Some(u64::MAX)), (0, Some(13))] {
        let (repository, id) = with_pack(|writer| {
            let ids = texts.map(|text| writer.blob(text));
            writer.offsets[0].1 = offset.unwrap_or(writer.offsets[other].1);
            ids[0]
        });
        let store = open(&repository.path);
        assert_fault(store.object(id), Unreadable, "is damaged");
        assert!(!matches!(streamed(&store, id), Ok(Some(_))));
        assert!(!matches!(store.header(id), Ok(Some((_, 0)))));
    }
    let (repository, id) = with_pack(|writer| writer.blob(b"public"));
    let mut index = std::fs::read(repository.path.join(INDEX)).unwrap();
    index[1028..1032].fill(0xff);
    assert_fault(open(&repository.write(INDEX, index).path).header(id), Unreadable, "index is malformed");
}

#[test]
fn a_size_from_a_lying_index_is_not_given_with_the_bytes_of_a_sound_copy() {
    let id = id_of(b"the whole text");
    let (repository, mut lying) = (with_loose(id, &deflate(b"blob 14\0the whole text")), PackWriter::new(Sha1));
    lying.entry(id, Header::Blob, b"the");
    lying.install(&repository, 0);
    let model = crate::git::Repository::new(Arc::new(open(&repository.path)), None, Arc::default());
    assert_fault(model.blob(id, model.header(id).unwrap().1), Unreadable, "differ in size");
}

#[test]
fn deltas_that_reach_no_base_are_unreadable() {
    let (first, second, data) = (id_of(b"1"), id_of(b"2"), delta(1, 1, &copy(0, 1)));
    assert_pack_fails(Unreadable, "loop", |writer| writer.entry(first, Header::RefDelta { base_id: first }, &data));
    assert_pack_fails(Unreadable, "loop", |writer| {
        writer.entry(first, Header::RefDelta { base_id: second }, &data);
        writer.entry(second, writer.on_previous(), &data)
    });
    let nowhere = [0, 13, u64::MAX >> 1].map(|base_distance| Header::OfsDelta { base_distance });
    for header in nowhere.into_iter().chain([Header::RefDelta { base_id: second }]) {
        assert_pack_fails(Unreadable, "not in its pack", |writer| writer.entry(first, header, &data));
    }
}

#[test]
fn a_delta_must_fit_its_base_and_its_own_sizes() {
    for data in [
        vec![],
        vec![0xff; 30],
        delta(5, 4, &copy(0, 4)),
        delta(4, 4, &copy(1, 4)),
        delta(4, 4, &copy(u32::MAX, 4)),
        delta(4, 4, &copy(0, 0)),
        delta(4, 5, &copy(0, 4)),
        delta(4, 4, &copy(0, 4).repeat(1000)),
        delta(4, 4, &copy(0, 4)[..3]),
        delta(4, 4, &insert(b"four")[..3]),
        delta(4, 0, &[0]),
    ] {
        assert_pack_fails(Unreadable, "does not fit", |writer| {
            writer.blob(b"base");
            writer.entry(id_of(b"four"), writer.on_previous(), &data)
        });
    }
}

#[test]
fn a_huge_claimed_size_is_too_large() {
    let id = id_of(b"small");
    for size in [HELD_LIMIT + 1, 1 << 32, u64::MAX >> 1] {
        assert_pack_fails(TooLarge, "held whole", |writer| writer.raw(id, Header::Tree, size, &deflate(b"small")));
        assert_pack_fails(TooLarge, "held whole", |writer| {
            writer.blob(b"base");
            writer.entry(id, writer.on_previous(), &delta(4, size, &copy(0, 4)))
        });
        let repository = with_loose(id, &deflate(format!("blob {size}\0small").as_bytes()));
        assert_fault(open(&repository.path).object(id), TooLarge, "held whole");
        assert_fault(streamed(&open(&repository.path), id), Unreadable, "ends too soon");

        // With no limit, it is the allocator that refuses.
        let unlimited = PagedStore::open(directory(Arc::new(Disk), &repository.path), u64::MAX, Arc::new(Unlimited));
        if size > 1 << 60 {
            assert_fault(unlimited.unwrap().object(id), TooLarge, "held whole");
        }
    }
}

#[test]
fn an_object_that_inflates_past_its_size_is_not_inflated_to_its_end() {
    let (id, zeros) = (id_of(&[0; 5]), vec![0; 1 << 20]);
    // The streams are cut, so inflating all of one would give another fault.
    let cut = |bytes: &[u8]| deflate(bytes).split_last_chunk::<10>().unwrap().0.to_vec();
    let loose = with_loose(id, &cut(&[b"blob 5\0", &zeros[..]].concat()));
    let (packed, _) = with_pack(|writer| writer.raw(id, Header::Blob, 5, &cut(&zeros)));
    for store in [open(&loose.path), open(&packed.path)] {
        assert_fault(store.object(id), Unreadable, "longer than its header says");
        assert_fault(streamed(&store, id), Unreadable, "longer than its header says");
    }
}

#[test]
fn a_loose_object_must_be_whole_and_have_its_id() {
    let (id, sound) = (id_of(b"right"), deflate(b"blob 5\0right"));
    assert_eq!(bytes(&open(&with_loose(id, &sound).path), id).unwrap(), b"right");
    for (stored, reason) in [
        (vec![], "ends too soon"),
        (sound[..sound.len() - 2].to_vec(), "ends too soon"),
        (b"blob 5\0right".to_vec(), "does not inflate"),
        (deflate(b"blob 5\0wrong"), "do not have that id"),
        (deflate(b"blob 0\0"), "do not have that id"),
        (deflate(b"blob -5\0right"), "header is malformed"),
        (deflate(&[b'b'; 1000]), "header is malformed"),
    ] {
        let repository = with_loose(id, &stored);
        assert_fault(open(&repository.path).object(id), Unreadable, reason);
        assert_fault(streamed(&open(&repository.path), id), Unreadable, reason);
    }
}

struct Expired;

impl Clock for Expired {
    fn limit(&self) -> Duration {
        Duration::from_secs(1)
    }

    fn remaining(&self) -> Duration {
        Duration::ZERO
    }
}

#[test]
fn long_work_that_gives_little_stops_when_the_time_is_up() {
    let id = id_of(b"never");
    let empty_blocks = [&b"\x78\x01"[..], &b"\0\0\0\xff\xff".repeat(250_000)].concat();
    let (long_chain, _) = with_pack(|writer| {
        writer.blob(&[0; 0x10000]);
        for link in std::iter::repeat_n(Sha1.null(), 50).chain([id]) {
            writer.entry(link, writer.on_previous(), &delta(0x10000, 0x10000, &[0x80]));
        }
        id
    });
    let (packed, _) = with_pack(|writer| writer.raw(id, Header::Blob, 5, &empty_blocks));
    for repository in [long_chain, packed, with_loose(id, &empty_blocks)] {
        let store = open_with(Arc::new(Disk), &repository.path, Expired).unwrap();
        assert!(store.object(id).unwrap_err().is_out_of_time());
    }
}
