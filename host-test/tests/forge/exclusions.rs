//! Exclusion files below the top directory, and what it costs to look for them.

use repo_reader_host_test::loopback_forge::{Delivery, Reply};
use repo_reader_host_test::repository::Repository;
use serde_json::json;

use crate::browsing::{list, search};
use crate::harness::{Client, PROJECT, outcome, stand_ins};

/// Forty packages, of which one has an exclusion file. The branch `old` is from before that file.
fn packages() -> Repository {
    let repository = Repository::init(&[]);
    for number in 0..40 {
        repository.write(&format!("pkg{number}/src/open.txt"), "needle\n");
    }
    repository.write("pkg7/src/private.txt", "needle\n").commit();
    repository.git(&["branch", "old"]);
    repository.write("pkg7/.aiexclude", "private.txt\n").commit();
    repository
}

#[test]
fn a_file_below_the_top_rules_its_directory_at_every_ref() {
    let repository = packages();
    for forge in stand_ins(&repository.path) {
        for git_ref in [None, Some("old")] {
            let client = Client::new(&forge.variables());
            let file = |name| json!({ "path": format!("pkg7/src/{name}"), "ref": git_ref });
            let entries = client.read(json!([file("private.txt"), file("open.txt")]));
            assert_eq!([outcome(&entries[0]), outcome(&entries[1])], ["excluded", "needle\n"]);
            let listed = list(&client, PROJECT, json!({ "ref": git_ref, "glob": "*.txt" }));
            assert!(listed.len() == 40 && listed.iter().all(|path| path.ends_with("/open.txt")), "{listed:?}");
        }
        assert_eq!(search(&Client::new(&forge.variables()), PROJECT, "needle", false).len(), 40);
        assert!(forge.server.take_requests().iter().all(|request| !request.target.contains("private.txt")));
    }
}

#[test]
fn no_request_is_spent_on_a_missing_exclusion_file() {
    let repository = packages();
    let files: Vec<_> = (0..20).map(|n| json!({ "path": format!("pkg{n}/src/open.txt"), "ref": "old" })).collect();
    for forge in stand_ins(&repository.path) {
        let assert_requests = |most: usize| {
            let mut exchanges = forge.server.take_exchanges();
            exchanges.retain(|(request, _)| request.git_route().is_none());
            let targets: Vec<_> = exchanges.iter().map(|(request, _)| &request.target).collect();
            assert!(targets.len() <= most && exchanges.iter().all(|(_, reply)| reply.status == 200), "{targets:#?}");
        };
        let entries = Client::new(&forge.variables()).read(json!(files));
        assert!(entries.iter().all(|entry| outcome(entry) == "needle\n"), "{entries:?}");
        assert_requests(20 + 13);
        list(&Client::new(&forge.variables()), PROJECT, json!({ "ref": "old", "depth": 9 }));
        assert_requests(12);
    }
}

#[test]
fn a_shallow_listing_does_not_cost_a_request_for_each_directory_that_it_shows() {
    let repository = Repository::init(&[]);
    for number in 0..40 {
        repository.write(&format!("crates/{number}/lib.rs"), "text\n");
    }
    repository.write("crates/7/.aiexclude", "").commit();
    for forge in stand_ins(&repository.path) {
        let assert_hidden = || {
            let listed = list(&Client::new(&forge.variables()), PROJECT, json!({ "path": "crates" }));
            assert!(listed.len() == 39 && !listed.contains(&"crates/7".to_owned()), "{listed:?}");
        };
        assert_hidden();
        let targets: Vec<_> = forge.server.take_api_requests().into_iter().map(|request| request.target).collect();
        assert!(targets.len() <= 9, "{targets:#?}");
        forge.state().tree_limit = 2;
        assert_hidden();
    }
}

#[test]
fn listings_find_the_exclusion_files_when_gitlab_s_graphql_does_not_say() {
    let repository = packages();
    let [gitlab, _] = stand_ins(&repository.path);
    let no_blobs = json!({ "project": { "repository": { "blobs": { "nodes": [] } } } });
    for failure in [
        Reply::new(500, "text/plain", ""),
        Reply::json(200, &json!({ "data": { "project": { "repository": null } } })),
        Reply::json(200, &json!({ "data": no_blobs, "errors": [{ "message": "Timeout" }] })),
    ] {
        gitlab.server.interfere(move |request, reply| {
            if String::from_utf8_lossy(&request.body).contains("blobs(") { failure.clone() } else { reply }
        });
        let entries = Client::new(&gitlab.variables()).read(json!(["pkg7/src/private.txt", "pkg7/src/open.txt"]));
        assert_eq!([outcome(&entries[0]), outcome(&entries[1])], ["excluded", "needle\n"]);
    }
}

#[test]
fn a_directory_whose_exclusion_file_cannot_be_fetched_is_not_served() {
    let repository = packages();
    let blob = repository.git(&["rev-parse", "HEAD:pkg7/.aiexclude"]);
    for (forge, route) in stand_ins(&repository.path).iter().zip([".aiexclude/raw", blob.trim()]) {
        forge.server.spoil(route, usize::MAX, |reply| reply.delivered(Delivery::HangUp));
        assert_eq!(outcome(&Client::new(&forge.variables()).read_one("pkg7/src/private.txt")), "unavailable");
    }
}
