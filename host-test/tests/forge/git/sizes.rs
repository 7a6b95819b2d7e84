//! Repositories that are more than a pack may hold, within the default limit on memory.

use repo_reader_host_test::loopback_forge::{Delivery, Git};
use serde_json::json;

use super::{imported, items};
use crate::browsing::{git_grep, list, ls_tree, search};
use crate::harness::{Client, PROJECT, git_host, outcome};
use crate::sample::numbered;

/// Text that does not compress.
pub fn noise(random: &mut fastrand::Rng, length: usize) -> String {
    std::iter::repeat_with(|| random.alphanumeric()).take(length).collect()
}

#[test]
fn a_large_file_is_streamed_and_never_shorter() {
    let repository =
        imported([vec![("large".into(), numbered(500_000)), ("small".into(), "line 500000 too\n".into())]]);
    let host = git_host(&repository.path, Git::WithFilters);
    let files = json!([{ "path": "large", "line_start": -1 }, "small"]);
    assert_eq!(
        Client::new(&host.variables()).read(files.clone()).iter().map(outcome).collect::<Vec<_>>(),
        ["line 500000 of this file\n", "line 500000 too\n"]
    );
    assert_eq!(
        search(&Client::new(&host.variables()), PROJECT, "500000", false),
        git_grep(&repository, "500000", false)
    );

    host.server.interfere(
        |_, reply| if reply.body.len() > 100_000 { reply.delivered(Delivery::CutShortUnframed) } else { reply },
    );
    let client = Client::new(&host.variables());
    assert_eq!(outcome(&client.read(files.clone())[0]), "unavailable");
    host.server.behave();
    assert_eq!(outcome(&client.read(files)[0]), "line 500000 of this file\n");
}

#[test]
fn a_large_file_does_not_cost_the_others_a_request_each() {
    let small = (0..19).map(|number| (number.to_string(), format!("{number}\n")));
    let later = (0..300).map(|number| vec![("count".to_owned(), number.to_string())]);
    let repository = imported([small.chain([("large".into(), numbered(250_000))]).collect()].into_iter().chain(later));
    let files: Vec<_> = ["large".to_owned()].into_iter().chain((0..19).map(|number| number.to_string())).collect();
    for host in [Git::WithFilters, Git::WithoutFilters].map(|git| git_host(&repository.path, git)) {
        assert_eq!(outcome(&Client::new(&host.variables()).read(json!(files))[19]), "18\n");
        assert!(host.server.take_requests().len() <= 8);
        let log = json!({ "max_results": 999, "max_bytes": 999_999 });
        assert_eq!(items(&Client::new(&host.variables()), PROJECT, "log_repository", &log).len(), 301);
        assert!(host.server.take_requests().len() <= 8);
    }
}

#[test]
fn trees_come_level_by_level_when_all_would_be_too_much() {
    let mut random = fastrand::Rng::with_seed(2);
    let path = |number: usize| format!("a{}/b{}/{}", number % 10, number % 300, noise(&mut random, 240));
    let paths: Vec<_> = (0..60_000).map(path).collect();
    let repository = imported([paths.iter().map(|path| (path.clone(), "text\n".to_owned())).collect()]);
    let host = git_host(&repository.path, Git::WithFilters);
    let client = || Client::with_time_limit(&host.variables(), 600);
    // It lies in the last directory, which a pack of all the trees does not reach.
    assert_eq!(outcome(&client().read_one(paths[99].as_str())), "text\n");
    let has_level = |body: &[u8]| String::from_utf8_lossy(body).contains("filter tree:0");
    assert!(host.server.take_requests().iter().any(|request| has_level(&request.body)));

    let mut expected = ls_tree(&repository);
    expected.retain(|path| path.ends_with("zz"));
    assert_eq!(list(&client(), PROJECT, json!({ "glob": "*zz" })), expected);
}

#[test]
fn a_tree_that_is_too_large_to_hold_is_an_error() {
    let repository = imported([(0..40_000).map(|number| (format!("{number:0240}"), String::new())).collect()]);
    let host = git_host(&repository.path, Git::WithFilters);
    let listing = Client::new(&host.variables()).call("list_repository_files", &json!({ "project_path": PROJECT }));
    assert!(listing["error"]["message"].as_str().is_some_and(|it| it.contains("Read a clone")), "{listing}");
}

#[test]
fn a_long_history_comes_in_steps() {
    let commit = |number: usize| match number % 100 {
        0 => vec![("rare.txt".to_owned(), numbered(number / 100 + 1))],
        _ => vec![(format!("often/{}", number % 9), format!("{number}\n"))],
    };
    let repository = imported((0..3000).map(commit));
    let clone = Client::local(&repository.path);
    for host in [Git::WithFilters, Git::WithoutFilters].map(|git| git_host(&repository.path, git)) {
        for (tool, request) in [
            ("log_repository", json!({ "ref": "main", "max_results": 3000, "max_bytes": 1_000_000 })),
            ("log_repository", json!({ "ref": "main", "path": "rare.txt" })),
            ("blame_repository_file", json!({ "ref": "main", "path": "rare.txt" })),
            ("diff_repository", json!({ "ref": "main~2500..main" })),
        ] {
            let remote = items(&Client::with_time_limit(&host.variables(), 600), PROJECT, tool, &request);
            assert_eq!(remote, items(&clone, ".", tool, &request), "{request}");
            let requests = host.server.take_requests().len();
            assert!(requests < 25, "{requests} requests for {tool} {request}");
        }
    }
}
