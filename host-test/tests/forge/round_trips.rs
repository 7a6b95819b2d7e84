//! How many requests a call takes.

use serde_json::{Value, json};

use crate::harness::{Target, outcome};
use crate::sample::scattered_paths;

pub fn a_later_page_costs_at_most_the_ref(target: &Target) {
    for (git_ref, cost) in [(None, 1), (Some("main"), 1), (Some(target.sample.head.as_str()), 0)] {
        let client = target.client();
        let page = |path, start| json!({ "path": path, "ref": git_ref, "line_start": start });
        client.read(json!([page("docs/guide.md", 1), page("big.txt", 1), page("links/file", 1)]));
        let connections = target.server.connections();
        for path in ["docs/guide.md", "big.txt", "links/file"] {
            target.server.take_requests();
            assert!(outcome(&client.read_one(page(path, 101))).starts_with("line 101 "));
            let mut requests = target.server.take_requests();
            // GitLab is asked about the exclusion files of a set of directories, and this is a new set.
            if let Some(at) = requests.iter().position(|request| request.target.ends_with("/graphql")) {
                requests.remove(at);
            }
            assert_eq!(requests.len(), cost, "{} {path} at {git_ref:?}: {requests:#?}", target.name);
        }
        assert_eq!(target.server.connections(), connections, "connections are reused");
    }
}

pub fn twenty_files_stay_under_fifty_requests(target: &Target) {
    let present = scattered_paths();
    let changed = |from, to| present.iter().map(|path| path.replace(from, to)).collect::<Vec<_>>();
    target.server.set_latency(std::time::Duration::from_millis(20));
    for (paths, start) in
        [(present.clone(), "part"), (changed("file", "fiel"), "not_found"), (changed("/file.txt", ""), "is_directory")]
    {
        let entries = target.client().read(json!(paths));
        assert!(entries.len() == 20 && entries.iter().all(|entry| outcome(entry).starts_with(start)), "{entries:?}");
        let requests: Vec<_> = target.server.take_requests().into_iter().map(|request| request.target).collect();
        assert!(requests.len() < 50, "{}: {requests:#?}", target.name);
    }
    target.server.set_latency(std::time::Duration::ZERO);
    let at_once = if target.serves_git { 1..=1 } else { 2..=6 };
    assert!(at_once.contains(&target.server.most_at_once()), "{}", target.server.most_at_once());

    let twenty_one: Value = present.iter().map(String::as_str).chain(["version.txt"]).collect();
    assert_eq!(outcome(&target.client().read(twenty_one)[20]), "deferred");
}
