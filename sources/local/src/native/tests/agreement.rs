//! Random histories, packed in every way that git packs, give what gix gives.

use std::collections::BTreeSet;
use std::fs;

use fastrand::Rng;
use gix_hash::Prefix;
use gix_object::Kind;
use repo_reader_fixtures::pack::Header;

use super::*;
use crate::native::store::GixStore;

const PACKINGS: [&[&str]; 6] = [
    &["repack", "-q", "-d"],
    &["-c", "repack.useDeltaBaseOffset=false", "repack", "-q", "-adf"],
    &["gc", "--quiet", "--aggressive"],
    &["-c", "pack.indexVersion=1", "repack", "-q", "-adf", "--depth=2"],
    &["-c", "core.compression=0", "repack", "-q", "-adF", "--write-midx"],
    &["pack-refs", "--all"],
];

#[test]
fn random_histories_agree_with_gix() {
    let mut deltas_seen = BTreeSet::new();
    for (seed, format) in [(1, "sha1"), (2, "sha256")] {
        let mut random = Rng::with_seed(seed);
        let repository = Repository::init(&[&format!("--object-format={format}")]);
        let (mut files, mut packings) = (vec![Vec::new(); 5], PACKINGS);
        random.shuffle(&mut packings);
        // It is open through all that follows.
        let early = open(&repository.path);
        for packing in packings {
            for _ in 0..2 {
                change(&repository, &mut files, &mut random);
            }
            let before = open(&repository.path);
            bytes(&before, rev_parse(&repository.path, "HEAD")).unwrap();
            repository.git(packing);
            if !packing.contains(&"pack.indexVersion=1") && random.bool() {
                force_large_offsets(&repository);
            }
            deltas_seen.extend(kinds_of_delta(&repository));
            compare(&repository.path, &[open(&repository.path), before].each_ref(), &mut random);
        }
        force_large_offsets(&repository);
        compare(&repository.path, &[&early, &open(&repository.path)], &mut random);
        assert_objects_equal_git(&early, &repository.path);
        assert_refs_equal_git(&early, &repository.path);
    }
    assert_eq!(deltas_seen, BTreeSet::from(["id", "offset"]));
}

/// Edits some files, commits, and moves a branch or a tag.
fn change(repository: &Repository, files: &mut [Vec<u8>], random: &mut Rng) {
    for (number, file) in files.iter_mut().enumerate() {
        // One file is longer than a page, and than the longest copy that a delta has no length for.
        let length = if file.is_empty() { [0, 30, 900, 4000, 70_000][number] } else { random.usize(..40) };
        if file.is_empty() || random.u8(..4) > 0 {
            let start = random.usize(file.len() * 19 / 20..=file.len());
            let removed = start..file.len().min(start + random.usize(..20));
            file.splice(removed, std::iter::repeat_with(|| random.u8(b'\n'..=b'z')).take(length));
            repository.write(&format!("{}/{number}", number % 2), &file);
        }
    }
    repository.commit();
    let name = format!("v{}", random.u8(..4));
    match random.u8(..3) {
        0 => repository.git(&["branch", "--force", &format!("topic/{name}")]),
        1 => repository.git(&["tag", "--force", &name]),
        _ => repository.git(&["tag", "--force", "--message=Release", &name]),
    };
}

fn packs(repository: &Repository) -> Vec<std::path::PathBuf> {
    let paths = fs::read_dir(repository.path.join(".git/objects/pack")).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "pack")).collect()
}

/// Has git write each index anew, with every offset but the first in the table of 64-bit ones.
fn force_large_offsets(repository: &Repository) {
    for pack in packs(repository) {
        fs::remove_file(pack.with_extension("idx")).unwrap();
        repository.git(&["index-pack", "--index-version=2,12", pack.to_str().unwrap()]);
    }
}

fn kinds_of_delta(repository: &Repository) -> Vec<&'static str> {
    let hash_kind = directory(Arc::new(Disk), &repository.path).hash_kind();
    let kinds = packs(repository).into_iter().flat_map(|path| {
        let bundle = gix_pack::Bundle::at(path, hash_kind).unwrap();
        let headers = bundle.index.iter().map(|row| bundle.pack.entry(row.pack_offset).unwrap().header);
        headers.collect::<Vec<_>>()
    });
    let name = |header| if matches!(header, Header::RefDelta { .. }) { "id" } else { "offset" };
    kinds.filter(Header::is_delta).map(name).collect()
}

fn compare(top: &Path, stores: &[&PagedStore], random: &mut Rng) {
    let gix = GixStore::open(Arc::default(), directory(Arc::new(Disk), top), HELD_LIMIT, Arc::new(Unlimited)).unwrap();
    let mut ids = all_ids(top);
    random.shuffle(&mut ids);
    for (&id, &store) in ids.iter().zip(stores.iter().cycle()) {
        let expected = gix.object(id).unwrap().unwrap();
        assert_eq!(store.header(id), gix.header(id));
        if let Some(bytes) = streamed(store, id).unwrap() {
            assert!((Kind::Blob, bytes) == expected, "the stream of {id}");
        }
        assert!(store.object(id) == Ok(Some(expected)), "the object {id}");

        let prefix = Prefix::from_hex(&id.to_string()[..random.usize(4..id.kind().len_in_hex())]).unwrap();
        let expected = ids.iter().copied().filter(|id| id.to_string().starts_with(&prefix.to_string()));
        assert_eq!(store.ids_with_prefix(prefix), Ok(Vec::from_iter(expected.collect::<BTreeSet<_>>())));

        let mut absent = id;
        absent.as_mut_slice()[random.usize(..20)] ^= 1;
        assert_eq!(store.header(absent), Ok(None));
    }
    for &store in stores {
        assert_eq!(all_refs(store), all_refs(&gix));
        assert_eq!(store.head_branch(), gix.head_branch());
        for name in ["HEAD", "refs/heads/topic", "refs/heads/topic/v1", "refs/tags/v", "refs/tags/v2", "refs/tags/v2/x"]
        {
            assert_eq!(store.find_ref(name), gix.find_ref(name), "{name}");
        }
    }
}
