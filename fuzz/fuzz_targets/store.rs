//! A damaged git directory: each object is given as it was stored, or is missing, or has a fault.

#![no_main]

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind, Read};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use gix_hash::{ObjectId, Prefix};
use libfuzzer_sys::fuzz_target;
use repo_reader_fixtures::pack::{Header, PackWriter, copy, deflate, delta, insert};
use repo_reader_fixtures::repository::Repository;
use repo_reader_fuzz::forge::damage;
use repo_reader_local::fs::{Directory, FileSystem, OpenFile, Status};
use repo_reader_local::git::{GitDirectory, ObjectStore, PagedStore};
use repo_reader_source::{Child, EntryKind, Fault, FaultKind, Unlimited};

/// In a pack, as a delta by offset, as a delta by id, and loose in an alternate.
const TEXTS: [&[u8]; 4] = [b"one two three", b"two three four", b"three", b"loose"];

type Patches = Vec<(u16, u8, Vec<u8>)>;

fuzz_target!(|input: (bool, bool, Vec<(u8, Patches)>)| {
    let (is_sha256, uses_reftable, mut damages) = input;
    // Most patches keep the length, or nothing after them in a pack or an index would be reached.
    for (_, removed, inserted) in damages.iter_mut().flat_map(|(_, patches)| patches).filter(|patch| patch.1 < 200) {
        *removed = inserted.len() as u8;
    }
    let (mut files, ids) = SOUND[usize::from(is_sha256)].clone();
    let patches = |part: usize| damages.iter().filter(move |(own, _)| usize::from(*own) % 16 == part).map(|own| &own.1);
    // Patches to a file seldom get through zlib, so some go to what is then compressed.
    if patches(15).chain(patches(14)).next().is_some() {
        files = repository(ids[0].kind(), |part, bytes| patches(15 - part).for_each(|own| damage(bytes, own))).0;
    }
    if uses_reftable {
        files.0.extend(REFTABLES[usize::from(is_sha256)].clone());
    }
    for (part, bytes) in files.0.values_mut().enumerate() {
        patches(part).for_each(|patches| damage(bytes, patches));
    }

    let directory = Arc::new(GitDirectory::at(Arc::new(files), "/git".into()));
    let Some(store) = allowed(PagedStore::open(directory, 1 << 20, Arc::new(Unlimited))) else { return };
    let mut replaced = BTreeSet::new();
    allowed(store.for_each_ref(&mut |name, _| {
        replaced.extend(name.strip_prefix("refs/replace/").and_then(|hex| hex.parse::<ObjectId>().ok()));
        ControlFlow::Continue(())
    }));
    allowed(store.head_branch());
    for name in ["HEAD", "refs/tags/v150", "worktrees/other/HEAD"] {
        allowed(store.find_ref(name));
    }
    if uses_reftable && damages.is_empty() {
        assert!(matches!(
            ["v150", "v151"].map(|tag| store.find_ref(&format!("refs/tags/{tag}"))),
            [Ok(Some(_)), Ok(None)]
        ));
    }
    for (id, text) in ids.into_iter().zip(TEXTS) {
        allowed(store.header(id));
        allowed(store.ids_with_prefix(Prefix::new(&id, 4).unwrap()));
        let whole = allowed(store.object(id)).flatten().map(|(_, bytes)| bytes);
        let streamed = allowed(store.stream(id)).flatten().and_then(|mut stream| {
            let mut bytes = Vec::new();
            stream.read_to_end(&mut bytes).ok().map(|_| bytes)
        });
        assert!(replaced.contains(&id) || whole.iter().chain(&streamed).all(|bytes| bytes == text));
        assert!(whole.is_some() || !damages.is_empty());
    }
});

fn allowed<T>(result: Result<T, Fault>) -> Option<T> {
    let kinds = [FaultKind::Unreadable, FaultKind::TooLarge, FaultKind::Unsupported];
    result.inspect_err(|fault| assert!(kinds.contains(&fault.kind), "{fault:?}")).ok()
}

static SOUND: LazyLock<[(Files, [ObjectId; 4]); 2]> =
    LazyLock::new(|| [gix_hash::Kind::Sha1, gix_hash::Kind::Sha256].map(|kind| repository(kind, |_, _| {})));

/// A stack that git wrote, with an index of several levels and a deleted ref, under fixed names.
static REFTABLES: LazyLock<[BTreeMap<PathBuf, Vec<u8>>; 2]> = LazyLock::new(|| {
    ["sha1", "sha256"].map(|hash| {
        let repository = Repository::init(&["--ref-format=reftable", &format!("--object-format={hash}")]);
        repository.commit();
        (100..220).for_each(|number| _ = repository.git(&["tag", &format!("v{number}")]));
        repository.git(&["-c", "reftable.blockSize=256", "pack-refs"]);
        repository.git(&["tag", "--delete", "v151"]);
        let read = |name: &str| std::fs::read(repository.path.join(".git").join(name)).unwrap();
        let list = String::from_utf8(read("reftable/tables.list")).unwrap();
        let tables = list.lines().zip(["/git/reftable/old", "/git/reftable/new"]);
        let tables = tables.map(|(name, path)| (path, read(&format!("reftable/{name}"))));
        let others = [("/git/config", read("config")), ("/git/reftable/tables.list", b"old\nnew\n".into())];
        tables.chain(others).map(|(path, bytes)| (path.into(), bytes)).collect()
    })
});

/// `change` gets a delta as part 0, and a loose object as part 1, before they are compressed.
fn repository(hash_kind: gix_hash::Kind, change: impl Fn(usize, &mut Vec<u8>)) -> (Files, [ObjectId; 4]) {
    let mut writer = PackWriter::new(hash_kind);
    let ids = TEXTS.map(|text| writer.id_of(text));
    let (mut by_offset, mut loose) =
        (delta(13, 14, &[copy(4, 9), insert(b" four")].concat()), b"blob 5\0loose".to_vec());
    change(0, &mut by_offset);
    change(1, &mut loose);
    writer.blob(TEXTS[0]);
    writer.entry(ids[1], writer.on_previous(), &by_offset);
    writer.entry(ids[2], Header::RefDelta { base_id: ids[1] }, &delta(14, 5, &copy(4, 5)));

    let (id, hex, null) = (ids[0], ids[3].to_string(), hash_kind.null());
    // Enough of them to be bisected.
    let tags: String = (100..220).map(|number| format!("{id} refs/tags/v{number}\n^{id}\n")).collect();
    let files: [(&str, Vec<u8>); 9] = [
        ("/git/config", format!("[extensions]\n\tobjectformat = {hash_kind}\n").into()),
        ("/git/HEAD", b"ref: refs/heads/main\n".into()),
        ("/git/refs/heads/main", format!("{id}\n").into()),
        (&format!("/git/refs/replace/{null}"), format!("{id}\n").into()),
        ("/git/packed-refs", format!("# pack-refs with: peeled sorted \n{tags}").into()),
        ("/git/objects/info/alternates", b"# borrowed\n\"/oth\\145r\"\n".into()),
        ("/git/objects/pack/pack-0.pack", writer.pack()),
        ("/git/objects/pack/pack-0.idx", writer.index()),
        (&format!("/other/{}/{}", &hex[..2], &hex[2..]), deflate(&loose)),
    ];
    (Files(files.into_iter().map(|(path, bytes)| (path.into(), bytes)).collect()), ids)
}

#[derive(Clone)]
struct Files(BTreeMap<PathBuf, Vec<u8>>);

impl FileSystem for Files {
    fn open_ambient_directory(&self, directory: &Path) -> io::Result<Arc<dyn Directory>> {
        let children = self.0.keys().filter_map(|path| {
            let mut names = path.strip_prefix(directory).ok()?.iter();
            Some((names.next()?.to_str()?.to_owned(), names.next().is_some()))
        });
        Ok(Arc::new(Listing(children.collect())))
    }

    fn open_ambient_file(&self, path: &Path) -> io::Result<Arc<dyn OpenFile>> {
        Ok(Arc::new(Bytes(self.0.get(path).ok_or(ErrorKind::NotFound)?.clone())))
    }
}

struct Bytes(Vec<u8>);

impl OpenFile for Bytes {
    fn size(&self) -> u64 {
        self.0.len() as u64
    }

    fn read_at(&self, offset: u64, length: usize) -> io::Result<Vec<u8>> {
        let rest = self.0.get(offset as usize..).unwrap_or_default();
        Ok(rest[..length.min(rest.len())].to_vec())
    }
}

/// Whether each name is a directory. The store only lists a directory, and opens files by their paths.
struct Listing(BTreeMap<String, bool>);

impl Directory for Listing {
    fn entries(&self) -> io::Result<Box<dyn Iterator<Item = io::Result<Child>> + '_>> {
        let kind = |is_directory| if is_directory { EntryKind::Directory } else { EntryKind::File };
        Ok(Box::new(
            self.0.iter().map(move |(name, &is_directory)| Ok(Child { name: name.clone(), kind: kind(is_directory) })),
        ))
    }

    fn stat(&self, _: &str) -> io::Result<(Option<EntryKind>, u64)> {
        unreachable!()
    }

    fn status(&self, _: &str) -> io::Result<Status> {
        unreachable!()
    }

    fn subdirectory(&self, _: &str) -> io::Result<Arc<dyn Directory>> {
        unreachable!()
    }

    fn file(&self, _: &str) -> io::Result<Arc<dyn OpenFile>> {
        unreachable!()
    }

    fn link_target(&self, _: &str) -> io::Result<Option<String>> {
        unreachable!()
    }
}
