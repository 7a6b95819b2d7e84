//! Refs, loose and packed, and the objects that replace refs stand for.

use std::fs;
use std::sync::atomic::Ordering::Relaxed;

use super::watched::Watched;
use super::*;
use crate::native::store::GixStore;

#[test]
fn loose_refs_override_packed_ones_and_symbolic_refs_are_followed() {
    let repository = with_history();
    let top = &repository.path;
    repository.git(&["tag", "--message=Release", "v1", "HEAD~"]);
    repository.git(&["branch", "moved", "HEAD~2"]);
    repository.git(&["branch", "dir/é", "HEAD~2"]);
    repository.git(&["pack-refs", "--all"]);
    repository.git(&["branch", "--force", "moved", "HEAD~"]);
    repository.git(&["symbolic-ref", "refs/remotes/origin/HEAD", "refs/heads/dir/é"]);
    repository.git(&["symbolic-ref", "refs/heads/dangling", "refs/heads/none"]);
    repository.git(&["fetch", "--quiet", ".", "moved"]);
    repository.write(".git/refs/heads/main.lock", format!("{}\n", rev_parse(top, "HEAD~")));

    let store = open(top);
    assert_refs_equal_git(&store, top);
    assert_eq!(store.find_ref("FETCH_HEAD"), Ok(Some(rev_parse(top, "moved"))));
    let too_long = format!("refs/heads/{}", "x".repeat(300));
    for name in
        ["refs/heads/dangling", "refs/heads", "refs/heads/move", "refs/heads/moved/x", "COMMIT_EDITMSG", &too_long]
    {
        assert_eq!(store.find_ref(name), Ok(None), "{name}");
    }
    repository.git(&["switch", "--quiet", "--detach"]);
    assert_eq!(store.head_branch(), Ok(None));
    repository.git(&["switch", "--quiet", "--orphan", "unborn"]);
    assert_eq!((store.head_branch(), store.find_ref("HEAD")), (Ok(Some("refs/heads/unborn".into())), Ok(None)));
}

#[test]
fn each_worktree_has_refs_of_its_own() {
    let reftable = Repository::init(&["--ref-format=reftable"]);
    (0..3).for_each(|_| _ = reftable.commit());
    [with_history(), reftable].iter().for_each(check_worktrees);
}

fn check_worktrees(main: &Repository) {
    let linked = main.beside("linked");
    main.git(&["worktree", "add", "--quiet", "-b", "side", linked.to_str().unwrap(), "HEAD~"]);
    main.git(&["update-ref", "refs/bisect/bad", "HEAD"]);
    git(&linked, &["update-ref", "refs/worktree/own", "HEAD~"]);
    main.git(&["pack-refs", "--all"]);
    for top in [&main.path, &linked] {
        let store = open(top);
        assert_refs_equal_git(&store, top);
        assert_objects_equal_git(&store, top);
        for name in ["HEAD", "main-worktree/HEAD", "worktrees/linked/HEAD", "worktrees/linked/refs/worktree/own"] {
            assert_eq!(store.find_ref(name), Ok(Some(rev_parse(top, name))), "{name}");
        }
    }
}

#[test]
fn many_packed_refs_are_searched_in_place() {
    let repository = with_history();
    let head = rev_parse(&repository.path, "HEAD");
    let mut names: Vec<_> =
        (0..1500).map(|number| format!("refs/tags/{}{number}", "long-".repeat(number % 40))).collect();
    names.sort();
    let line = |name: &String| format!("{head} {name}\n{}", format!("^{head}\n").repeat(name.len() % 2));
    let sorted: String = names.iter().map(line).collect();
    repository.write(".git/packed-refs", format!("# pack-refs with: peeled fully-peeled sorted \n{sorted}"));

    let files = Watched::new(|_| Ok(()));
    let store = open_with(files.clone(), &repository.path, Unlimited).unwrap();
    assert_eq!(store.find_ref(&names[1000]), Ok(Some(head)));
    assert!(files.counts.bytes.load(Relaxed) < sorted.len() / 8);
    assert_refs_equal_git(&store, &repository.path);
    for name in ["refs/a", "refs/tags/long-", "refs/z"] {
        assert_eq!(store.find_ref(name), Ok(None));
    }

    // Without the first line, they may be in any order.
    repository.write(".git/packed-refs", names.iter().rev().map(line).collect::<String>());
    assert!(names.iter().step_by(300).all(|name| store.find_ref(name) == Ok(Some(head))));
}

#[test]
fn damaged_refs_are_unreadable_and_lead_to_no_other_file() {
    let repository = with_history();
    let head = rev_parse(&repository.path, "HEAD");
    fs::write(repository.beside("outside"), format!("{head}\n")).unwrap();
    let store = open(&repository.path);
    let absolute = format!("ref: {}", repository.beside("outside").display());
    for text in ["", "abc\n", &"a".repeat(64), "ref: refs/heads/bad\n", "ref: refs/../../../outside\n", &absolute] {
        repository.write(".git/refs/heads/bad", text);
        assert_fault(store.find_ref("refs/heads/bad"), FaultKind::Unreadable, "ref is damaged");
        assert_eq!(Vec::from_iter(all_refs(&store).into_keys()), ["refs/heads/main"]);
    }
    for text in
        [format!("{head} refs/tags/v1"), "abc refs/tags/v1\n".into(), format!("{head} {}\n", "x".repeat(1 << 17))]
    {
        repository.write(".git/packed-refs", text);
        assert_fault(store.find_ref("refs/tags/v1"), FaultKind::Unreadable, "packed-refs file is damaged");
    }
}

#[test]
fn replace_refs_are_followed_as_git_follows_them() {
    let repository = Repository::init(&[]);
    let top = &repository.path;
    let blob = |number: usize| {
        let id = repository.write("blob", "x".repeat(number + 1)).git(&["hash-object", "-w", "blob"]);
        id.trim().to_owned()
    };
    let blobs: Vec<_> = (0..6).map(blob).collect();
    for (number, pair) in blobs.windows(2).enumerate() {
        repository.git(&["update-ref", &format!("refs/replace/{}", pair[0]), &pair[1]]);
        if number == 2 {
            repository.git(&["pack-refs", "--all"]);
        }
    }
    let gix =
        || GixStore::open(Arc::default(), directory(Arc::new(Disk), top), HELD_LIMIT, Arc::new(Unlimited)).unwrap();
    let assert_as_git = |store: &dyn ObjectStore, hexes: &[String]| {
        for hex in hexes {
            let (id, expected) = (hex.parse().unwrap(), git(top, &["cat-file", "blob", hex]));
            assert_eq!(store.header(id).unwrap().unwrap().1, expected.len() as u64);
            assert_eq!((bytes(store, id), streamed(store, id)), (Ok(expected.clone()), Ok(Some(expected))));
        }
    };
    assert_as_git(&open(top), &blobs[1..]);
    assert_as_git(&gix(), &blobs[1..]);
    let too_deep = repo_reader_fixtures::repository::git_command(top).args(["cat-file", "blob", &blobs[0]]).output();
    assert!(!too_deep.unwrap().status.success());
    assert_fault(open(top).object(blobs[0].parse().unwrap()), FaultKind::Unreadable, "replace refs");

    repository.git(&["config", "core.useReplaceRefs", "false"]);
    assert_as_git(&open(top), &blobs);
    assert_as_git(&gix(), &blobs);
}
