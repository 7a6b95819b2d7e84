//! What the native host keeps between calls.

use repo_reader::{Credentials, ForgeOptions, Options};
use repo_reader_host_test::loopback_forge::{Delivery, OUTSIDER_TOKEN, TOKEN};
use serde_json::json;

use crate::harness::{Client, outcome, stand_ins};
use crate::sample::{self, numbered};

#[test]
fn a_push_shows_at_once() {
    let repository = sample::small();
    for (forge, text) in stand_ins(&repository.path).iter().zip(["second\n", "third\n"]) {
        let client = Client::new(&forge.variables());
        let files = [json!("a.txt"), json!({ "path": "a.txt", "ref": "main" })];
        files.iter().for_each(|file| assert_ne!(outcome(&client.read_one(file.clone())), text));
        repository.write("a.txt", text).commit();
        files.iter().for_each(|file| assert_eq!(outcome(&client.read_one(file.clone())), text));
    }
}

#[test]
fn what_one_token_fetched_reaches_no_other() {
    let repository = sample::small();
    let file = json!({ "path": "a.txt", "ref": repository.git(&["rev-parse", "HEAD"]).trim() });
    for forge in stand_ins(&repository.path) {
        let mut client = Client::new(&forge.variables());
        for (token, expected) in [(TOKEN, "alpha\n"), (OUTSIDER_TOKEN, "project_not_found"), ("", "project_not_found")]
        {
            client.credentials = Credentials::Caller(token.to_owned());
            assert_eq!(outcome(&client.read_one(file.clone())), expected);
        }
    }
}

#[test]
fn the_cache_keeps_to_its_size() {
    let repository = sample::small();
    repository.write("other.txt", numbered(80_001)).commit();
    let [gitlab, _] = stand_ins(&repository.path);
    // With no length given, a body outgrows the cache on its way in.
    gitlab.server.spoil("/raw", usize::MAX, |reply| reply.delivered(Delivery::Chunked));
    for (cache_bytes, downloads) in [(0, 4), (1_500_000, 4), (3_000_000, 3), (5_000_000, 2)] {
        let mut options = ForgeOptions::default();
        options.cache_bytes = cache_bytes;
        let client = Client::build(&gitlab.variables(), &[], Options::default(), options);
        for path in ["big.txt", "big.txt", "other.txt", "big.txt"] {
            let entry = client.read_one(json!({ "path": path, "line_start": 80_000, "max_lines": 1 }));
            assert_eq!(outcome(&entry), "line 80000 of this file\n");
        }
        let requests = gitlab.server.take_requests();
        assert_eq!(
            requests.iter().filter(|request| request.target.contains("/raw")).count(),
            downloads,
            "{cache_bytes}"
        );
    }
}
