//! A page does a page's work, and a call that is short of time ends its page, whatever the host keeps.

use repo_reader_fixtures::history::{self as oracle, BLAME, DIFF, LOG, REFS, text};
use repo_reader_fixtures::repository::Repository;
use serde_json::{Value, json};

use crate::generated::{self, Clock};
use crate::{Project, Tools, assert_error, assert_note};

fn log(tools: &Tools, request: Value) -> Vec<String> {
    oracle::log_lines(&tools.items(LOG, request, "commits"))
}

fn log_by_git(repository: &Repository, range: &str, path: Option<&str>) -> Vec<String> {
    oracle::log_lines_by_git(&repository.path, &Vec::from_iter([range, "--"].into_iter().chain(path)))
}

#[test]
fn a_three_dot_log_has_a_merge_that_undoes_the_base() {
    let project = Project::new();
    for version in 1..=4 {
        project.write("f", version.to_string());
        project.save("Change");
    }
    let merge = project.git(&["commit-tree", "-m", "M", "-p", "main", "-p", "main~3", "main~3^{tree}"]);
    for (dots, count) in [("...", 1), ("..", 0)] {
        let range = format!("main{dots}{}", merge.trim());
        let gits = log_by_git(&project, &range, Some("f"));
        assert_eq!((gits.len(), log(&project.tools(), json!({ "ref": range, "path": "f" }))), (count, gits));
    }
}

#[test]
fn ranges_and_merge_bases_are_gits_where_merges_cross_and_clocks_are_wrong() {
    let (mut commits, mut crossed) = (0, 0);
    for (seed, clock) in (20..32).zip([Clock::Wrong, Clock::Stopped, Clock::Wrong, Clock::Steady].into_iter().cycle()) {
        let repository = generated::history(seed, 40, clock);
        let (mut random, tools) = (fastrand::Rng::with_seed(seed), Tools::at(&repository.path));
        for _ in 0..25 {
            let left = random.usize(8..37);
            let [left, right] = [left, left + 3 - random.usize(..9)].map(|number| format!("c{number}"));
            let path = [None, Some("dir"), Some("a.txt"), Some("dir/b.txt")][random.usize(..4)];
            for range in [format!("{left}...{right}"), format!("{left}..{right}")] {
                let gits = log_by_git(&repository, &range, path);
                assert_eq!(log(&tools, json!({ "ref": range, "path": path })), gits, "{seed} {range} {path:?}");
                commits += gits.len();
            }
            let diff = tools.call(DIFF, json!({ "ref": format!("{left}...{right}"), "output": "files" }));
            // Git lists the two ends, and then each base after a `^`. Its diff takes the first.
            let ends = repository.git(&["rev-parse", &format!("{left}...{right}")]);
            let bases = Vec::from_iter(ends.lines().filter_map(|line| line.strip_prefix('^')));
            assert_eq!(diff["base"].as_str(), bases.first().copied(), "{seed} {left}...{right}");
            crossed += usize::from(bases.len() > 1);
        }
    }
    assert!(commits > 1000 && crossed > 10, "{commits} commits, {crossed} with several bases");
}

#[test]
fn short_of_time_a_log_pages_on_and_stays_gits_whatever_the_times() {
    for (seed, clock) in [(40, Clock::Steady), (41, Clock::Stopped), (42, Clock::Wrong)] {
        let repository = generated::history(seed, 900, clock);
        let hurried = Tools::at(&repository.path).short_after(40);
        for range in ["main", "c450..main", "c20...main"] {
            for path in [None, Some("a.txt")] {
                let request = json!({ "ref": range, "path": path, "max_results": 1000, "max_bytes": 200_000 });
                let pages = oracle::pages(&|tool, request| hurried.text(tool, request), LOG, &request).unwrap();
                let commits = Vec::from_iter(pages.iter().flat_map(|page| page["commits"].as_array().unwrap().clone()));
                assert_eq!(oracle::log_lines(&commits), log_by_git(&repository, range, path), "{clock:?} {request}");
                assert!(pages.len() > 1 || (path.is_some() && commits.len() < 200), "{clock:?} {request}");
            }
        }
    }
}

#[test]
fn a_host_that_keeps_nothing_goes_on_from_the_frontier_in_the_cursor() {
    let repository = generated::history(43, 900, Clock::Steady);
    let tools = Tools::at(&repository.path).forgetful().short_after(100);
    for (range, path) in [("main", None), ("main", Some("dir")), ("c450..main", None), ("c870...main", None)] {
        let request = json!({ "ref": range, "path": path, "max_results": 150 });
        assert_eq!(log(&tools, request), log_by_git(&repository, range, path), "{range} {path:?}");
    }
    assert_error_on_some_page(&tools, json!({ "ref": "c20...main" }), "limit_exceeded", "has not kept");

    // Equal times can make a commit come again, but none is lost.
    let repository = generated::history(44, 900, Clock::Stopped);
    let mut commits = log(&Tools::at(&repository.path).forgetful().short_after(100), json!({ "max_results": 150 }));
    let mut gits = log_by_git(&repository, "main", None);
    [&mut commits, &mut gits].into_iter().for_each(|lines| lines.sort());
    commits.dedup();
    assert_eq!(commits, gits);
}

#[track_caller]
fn assert_error_on_some_page(tools: &Tools, mut request: Value, code: &str, part: &str) {
    let mut page = tools.call(LOG, request.clone());
    while page["truncated"] == true {
        request["cursor"] = page["next_cursor"].take();
        page = tools.call(LOG, request.clone());
    }
    assert_error(&page, code, part);
}

/// Every loop over commits or refs looks at the time, so the looks count the work.
#[test]
fn all_pages_together_take_little_more_work_than_one_that_holds_everything() {
    let repository = generated::history(45, 1500, Clock::Wrong);
    for (tool, list, request) in [
        (LOG, "commits", json!({ "max_results": 10_000 })),
        (LOG, "commits", json!({ "max_results": 10_000, "ref": "c100..main" })),
        (LOG, "commits", json!({ "max_results": 10_000, "ref": "c100...main", "path": "dir" })),
        (BLAME, "commits", json!({ "path": "a.txt" })),
        (REFS, "refs", json!({ "max_results": 10_000 })),
        (REFS, "refs", json!({ "max_results": 10_000, "contains": "c700" })),
    ] {
        let [(whole, at_once), (paged, in_pages)] = [1_000_000, 2000].map(|max_bytes| {
            let (tools, mut request) = (Tools::at(&repository.path), request.clone());
            request["max_bytes"] = json!(max_bytes);
            (tools.items(tool, request, list), tools.looks_at_time.into_inner())
        });
        assert!(whole == paged && whole.len() > 12, "{request}: {} items", whole.len());
        assert!(in_pages < at_once * 2, "{request}: {in_pages} looks in pages, {at_once} at once");
    }
}

/// Each commit changes a few scattered lines of one long file.
fn much_edited(lines: usize, commits: usize) -> Project {
    let (project, mut random) = (Project::new(), fastrand::Rng::with_seed(46));
    let mut text = Vec::from_iter((0..lines).map(|line| format!("line {line}\n")));
    for commit in 0..commits {
        (0..10).for_each(|edit| text[random.usize(..lines)] = format!("edit {edit} of commit {commit}\n"));
        project.write("long", text.concat());
        project.save("Edit");
    }
    project
}

#[test]
fn a_blame_whose_state_is_too_large_for_a_cursor_still_gives_every_line() {
    let project = much_edited(1200, 60);
    let gits = oracle::blamed_lines_by_git(&project.path, &["HEAD", "--", "long"]);
    for tools in [project.tools(), project.tools().forgetful()] {
        let commits = tools.short_after(25).items(BLAME, json!({ "path": "long", "max_bytes": 2500 }), "commits");
        assert_eq!(oracle::blamed_lines(&commits).unwrap(), gits);
    }
}

#[test]
fn refs_page_on_where_the_host_keeps_nothing() {
    let repository = generated::history(47, 700, Clock::Steady);
    for request in [json!({ "max_results": 300 }), json!({ "max_results": 200, "contains": "c100" })] {
        let kept = Tools::at(&repository.path).items(REFS, request.clone(), "refs");
        assert_eq!(Tools::at(&repository.path).forgetful().items(REFS, request, "refs"), kept);
    }
}

#[test]
fn short_of_time_contains_pages_on_and_then_trusts_the_clocks() {
    // Its commits are a minute apart, so the last 1,440 lie within a day.
    let repository = generated::history(48, 2000, Clock::Wrong);
    for (name, commit) in [("old", "c3"), ("new", "c1995"), ("newest", "main")] {
        repository.git(&["tag", name, commit]);
    }
    let (hurried, request) =
        (Tools::at(&repository.path).short_after(100), json!({ "kind": "tag", "contains": "c1980" }));
    let pages = oracle::pages(&|tool, request| hurried.text(tool, request), REFS, &request).unwrap();
    let last = pages.last().unwrap();
    let names = Vec::from_iter(last["refs"].as_array().unwrap().iter().map(|each| text(&each["name"])));
    let gits = repository.git(&["tag", "--contains", "c1980", "--sort=creatordate"]);
    assert!(pages.len() > 5 && !names.is_empty() && names == Vec::from_iter(gits.lines()), "{names:?}");
    assert_note(last, "clock");
}
