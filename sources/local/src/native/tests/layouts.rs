//! Where objects may be, and how little is read to find them.

use std::fs;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use gix_hash::Kind::Sha1;
use gix_hash::Prefix;
use repo_reader_fixtures::pack::{Header, copy, deflate, delta, insert};

use super::watched::Watched;
use super::*;

fn clone(origin: &Path, flags: &[&str], to: &Path) {
    let source =
        if flags.contains(&"--shared") { origin.display().to_string() } else { format!("file://{}", origin.display()) };
    git(origin, &[&["clone", "--quiet", &source, to.to_str().unwrap()], flags].concat());
}

#[test]
fn bare_shallow_and_partial_clones_give_what_they_have() {
    let origin = with_history();
    origin.git(&["config", "uploadpack.allowFilter", "true"]);
    let old_blob = rev_parse(&origin.path, "HEAD~:src/a.txt");
    for (flag, has_old_blob) in [("--bare", true), ("--depth=1", false), ("--filter=blob:none", false)] {
        let top = origin.beside(&flag[2..6]);
        clone(&origin.path, &[flag], &top);
        let store = open(&top);
        assert_objects_equal_git(&store, &top);
        assert_refs_equal_git(&store, &top);
        assert_eq!(store.header(old_blob).unwrap().is_some(), has_old_blob, "{flag}");
    }
}

#[test]
fn alternates_are_followed_as_far_as_the_grant_reaches() {
    let origin = with_history();
    let (middle, last) = (origin.beside("middle \"é"), origin.beside("last"));
    origin.git(&["repack", "-q", "-d"]);
    origin.write("loose.txt", "loose\n").commit();
    clone(&origin.path, &["--shared"], &middle);
    clone(&middle, &["--shared"], &last);
    git(&last, &["commit", "--quiet", "--allow-empty", "--message=Own"]);
    let (own, borrowed) = (rev_parse(&last, "HEAD"), rev_parse(&last, "HEAD~"));

    let confined = open_with(Watched::within(&last), &last, Unlimited).unwrap();
    assert!(bytes(&confined, own).is_ok());
    assert_fault(confined.header(borrowed), FaultKind::Unreadable, "git repack -a -d");
    assert_fault(confined.ids_with_prefix(Prefix::new(&borrowed, 9).unwrap()), FaultKind::Unreadable, "middle");

    // A comment, a directory that is gone, a loop, and a relative path in quotes.
    let list = "# borrowed\n../gone\n../objects\n\"../../../middle \\\"\\303\\251/.git/objects\"\n";
    fs::write(last.join(".git/objects/info/alternates"), list).unwrap();
    assert_objects_equal_git(&open(&last), &last);
    assert_eq!(open(&last).header(Sha1.null()), Ok(None));

    git(&last, &["repack", "-q", "-a", "-d"]);
    assert!(bytes(&confined, borrowed).is_ok());
}

#[test]
fn what_cannot_be_read_here_says_what_would_work() {
    let main = with_history();
    let linked = main.beside("linked");
    main.git(&["worktree", "add", "--quiet", linked.to_str().unwrap()]);
    // The worktree's own directory is in reach here, but not the one with the objects.
    let own = main.path.join(".git/worktrees/linked");
    fs::write(own.join("commondir"), main.path.join(".git").to_str().unwrap()).unwrap();
    assert_fault(open_with(Watched::within(&own), &own, Unlimited), FaultKind::Unreadable, "main clone");

    // With its objects still there, this is a damaged repository and no plain directory.
    fs::remove_file(main.path.join(".git/HEAD")).unwrap();
    assert_fault(GitDirectory::of_worktree(&(Arc::new(Disk) as _), &main.path), FaultKind::Unreadable, "no HEAD file");
}

#[test]
fn git_gc_may_run_before_any_file_is_opened() {
    let repository = with_history();
    repository.git(&["repack", "-q", "-d"]);
    let mut moment = 0;
    loop {
        // The tag and the commit are loose, and the old tree is in a pack that gc deletes.
        let commit = repository.write("new.txt", moment.to_string()).commit();
        repository.git(&["tag", "--force", "latest"]);
        let old_tree = rev_parse(&repository.path, "HEAD~2^{tree}");
        let (top, opened) = (repository.path.clone(), Arc::new(AtomicUsize::new(0)));
        let files = Watched::new({
            let opened = opened.clone();
            move |_| {
                if opened.fetch_add(1, Relaxed) == moment {
                    git(&top, &["gc", "--quiet"]);
                }
                Ok(())
            }
        });
        let store = open_with(files, &repository.path, Unlimited).unwrap();
        let tagged = store.find_ref("refs/tags/latest").unwrap().unwrap();
        assert_eq!(tagged.to_string(), commit);
        assert!(bytes(&store, tagged).is_ok() && bytes(&store, old_tree).is_ok());
        if opened.load(Relaxed) <= moment {
            break assert!(moment > 8, "only {moment} files were opened");
        }
        moment += 1;
    }
}

#[test]
fn a_large_index_is_searched_in_few_reads_however_its_ids_are_spread() {
    let (repository, mut writer) = (Repository::init(&[]), PackWriter::new(Sha1));
    let blob = writer.blob(b"wanted");
    // As many ids under one first byte as five million objects have, and some that crowd together.
    let mut random = fastrand::Rng::with_seed(0);
    for number in 0..21_000 {
        let mut id = blob;
        random.fill(&mut id.as_mut_slice()[1..]);
        if number >= 20_000 {
            id.as_mut_slice()[..8].fill(blob.first_byte() ^ 1);
        }
        writer.offsets.push((id, PackWriter::HEADER_BYTES));
    }
    writer.install(&repository, 0);

    let files = Watched::new(|_| Ok(()));
    let store = open_with(files.clone(), &repository.path, Unlimited).unwrap();
    assert_eq!(files.counts.open_files.load(Relaxed), 0);
    assert_eq!(bytes(&store, blob).unwrap(), b"wanted");
    let (reads, read_bytes) = (files.counts.reads.load(Relaxed), files.counts.bytes.load(Relaxed));
    assert!(reads <= 10 && read_bytes < 30_000, "{reads} reads of {read_bytes} bytes");

    assert!(writer.offsets.iter().step_by(7).all(|&(id, _)| store.header(id).unwrap().is_some()));
    let crowded = Prefix::new(&writer.offsets.last().unwrap().0, 15).unwrap();
    assert_eq!(store.ids_with_prefix(crowded).unwrap().len(), 1000);
    writer.offsets.iter_mut().for_each(|(id, _)| id.as_mut_slice()[..2].fill(0));
    writer.install(&repository, 0);
    let of_all = Prefix::from_hex("0000").unwrap();
    assert_fault(open(&repository.path).ids_with_prefix(of_all), FaultKind::RefNotFound, "give more");
}

#[test]
fn only_some_of_many_packs_stay_open() {
    let repository = Repository::init(&[]);
    let blobs = (0..130).map(|number| {
        let mut writer = PackWriter::new(Sha1);
        let id = writer.blob(number.to_string().as_bytes());
        writer.install(&repository, number);
        (id, number.to_string())
    });
    let (blobs, files) = (blobs.collect::<Vec<_>>(), Watched::new(|_| Ok(())));
    let store = open_with(files.clone(), &repository.path, Unlimited).unwrap();
    for (id, text) in blobs.iter().chain(&blobs[..5]) {
        assert_eq!(bytes(&store, *id).unwrap(), text.as_bytes());
        assert!(files.counts.open_files.load(Relaxed) <= 200);
    }
}

#[test]
fn a_blob_too_large_to_hold_streams_unless_it_is_a_delta() {
    let (repository, large) = (Repository::init(&[]), b"0123456789abcde\n".repeat(HELD_LIMIT as usize / 16 + 1));
    let size = large.len() as u64;
    repository.git(&["config", "core.compression", "0"]);
    repository.write("large", &large).commit();
    let id = rev_parse(&repository.path, "HEAD:large");
    for command in ["status", "gc"] {
        repository.git(&[command]);
        let files = Watched::new(|_| Ok(()));
        let store = open_with(files.clone(), &repository.path, Unlimited).unwrap();
        assert!(streamed(&store, id).unwrap().unwrap() == large);
        assert!(files.counts.largest_read.load(Relaxed) <= 64 << 10);
        assert_fault(store.object(id), FaultKind::TooLarge, &format!("needs {size} bytes"));
    }

    let mut writer = PackWriter::new(Sha1);
    writer.entry(id, Header::Blob, &large);
    let small = writer.entry(writer.id_of(b"0123"), writer.on_previous(), &delta(size, 4, &copy(0, 4)));
    writer.install(&repository, 0);
    let store = open(&repository.path);
    assert_eq!(streamed(&store, small), Ok(None));
    assert_fault(store.object(small), FaultKind::TooLarge, "working tree");
}

#[test]
fn the_longest_chain_that_git_writes_is_read() {
    let (repository, mut writer) = (Repository::init(&[]), PackWriter::new(Sha1));
    writer.blob(b"ab");
    let swap = delta(2, 2, &[copy(1, 1), copy(0, 1)].concat());
    let compressed = deflate(&swap);
    for _ in 1..4095 {
        writer.raw(Sha1.null(), writer.on_previous(), swap.len() as u64, &compressed);
    }
    let last =
        writer.entry(writer.id_of(b"ab!"), writer.on_previous(), &delta(2, 3, &[copy(0, 2), insert(b"!")].concat()));
    writer.install(&repository, 0);
    assert_eq!(bytes(&open(&repository.path), last).unwrap(), b"ab!");
}

/// The pack is a sparse file, which takes no room there.
#[cfg(target_os = "linux")]
#[test]
fn an_entry_may_start_past_four_gibibytes() {
    const GAP: u64 = 5 << 30;
    let (repository, mut writer) = (Repository::init(&[]), PackWriter::new(Sha1));
    writer.blob(b"near");
    let split = writer.offset();
    let on_first = Header::OfsDelta { base_distance: GAP + split - PackWriter::HEADER_BYTES };
    let far = writer.entry(writer.id_of(b"ear"), on_first, &delta(4, 3, &copy(1, 3)));
    writer.offsets[1].1 += GAP;
    writer.install(&repository, 0);
    let pack = fs::File::options().write(true).open(repository.path.join(".git/objects/pack/pack-0.pack")).unwrap();
    pack.set_len(split).unwrap();
    std::os::unix::fs::FileExt::write_all_at(&pack, &writer.pack()[split as usize..], GAP + split).unwrap();
    assert_eq!(bytes(&open(&repository.path), far).unwrap(), b"ear");
}
