//! A git server, or something on the way to it, misbehaves.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use repo_reader_host_test::loopback_forge::{Delivery, Git, LoopbackForge, Reply};
use serde_json::json;

use crate::harness::{Client, PROJECT, assert_error, git_host, outcome};
use crate::sample;

/// The capabilities, the refs, the trees and the file.
const REQUESTS_OF_A_READ: usize = 4;

const VERSION_0: Git = Git::Version0 { settings: "allowFilter" };

fn flipped(reply: Reply, percent: usize) -> Reply {
    let mut body = reply.body.to_vec();
    body[reply.body.len() * percent / 100] ^= 1;
    Reply { body: body.into(), ..reply }
}

fn spoil_fetches(host: &LoopbackForge, change: impl Fn(Reply) -> Reply + Send + Sync + 'static) {
    host.server.interfere(move |request, reply| if request.is_fetch() { change(reply) } else { reply });
}

#[test]
fn a_passing_failure_of_any_request_is_retried() {
    let repository = sample::small();
    let host = git_host(&repository.path, Git::WithFilters);
    let spoilers: [fn(Reply) -> Reply; 4] = [
        |_| Reply::new(502, "text/html", "Bad gateway"),
        |reply| reply.delivered(Delivery::HangUp),
        |reply| reply.delivered(Delivery::CutShort),
        |reply| reply.delivered(Delivery::CutShortUnframed),
    ];
    for spoil in spoilers {
        for spoiled in 0..REQUESTS_OF_A_READ {
            let seen = AtomicUsize::new(0);
            host.server
                .interfere(move |_, reply| if seen.fetch_add(1, SeqCst) == spoiled { spoil(reply) } else { reply });
            assert_eq!(outcome(&Client::new(&host.variables()).read_one("a.txt")), "alpha\n", "request {spoiled}");
            assert_eq!(host.server.take_requests().len(), REQUESTS_OF_A_READ + 1);
        }
    }
}

#[test]
fn a_cut_or_corrupt_pack_is_an_error_and_is_not_kept() {
    let repository = sample::small();
    let hosts = [Git::WithFilters, VERSION_0].map(|git| git_host(&repository.path, git));
    for (host, percent) in hosts.iter().flat_map(|host| [None, Some(40), Some(70), Some(90)].map(|it| (host, it))) {
        spoil_fetches(host, move |reply| match percent {
            Some(percent) => flipped(reply, percent),
            None => reply.delivered(Delivery::CutShortUnframed),
        });
        let client = Client::new(&host.variables());
        assert_eq!(outcome(&client.read_one("a.txt")), "unavailable", "{percent:?}");
        assert_eq!(host.server.take_requests().iter().filter(|request| request.is_fetch()).count(), 3);
        host.server.behave();
        assert_eq!(outcome(&client.read_one("a.txt")), "alpha\n");
        host.server.take_requests();
    }
}

#[test]
fn a_sound_pack_of_other_objects_is_not_taken_for_the_file() {
    let repository = sample::small();
    let host = git_host(&repository.path, Git::WithFilters);
    let client = Client::new(&host.variables());
    client.read_one("b.txt");
    let (_, of_other_file) = host.server.take_exchanges().pop().unwrap();
    spoil_fetches(&host, move |_| of_other_file.clone());
    assert_error(&client.read_one("a.txt"), "unavailable", "wrong or cut short");
}

#[test]
fn a_search_whose_files_cannot_be_fetched_says_so() {
    let repository = sample::small();
    let host = git_host(&repository.path, Git::WithFilters);
    let client = Client::new(&host.variables());
    client.read_one("a.txt");
    spoil_fetches(&host, |reply| reply.delivered(Delivery::CutShort));
    let request = json!({ "project_path": PROJECT, "pattern": "beta" });
    assert_error(
        &crate::browsing::pages(&client, "search_repository", request).pop().unwrap(),
        "unavailable",
        "broke off",
    );
}

#[test]
fn a_short_rate_limit_is_waited_out_and_a_long_one_reported() {
    let repository = sample::small();
    let host = git_host(&repository.path, Git::WithFilters);
    for route in ["/info/refs", "/git-upload-pack"] {
        let read_after = |seconds: u32| {
            host.server.spoil(route, 1, move |_| Reply::new(429, "text/plain", "").with("retry-after", seconds));
            Client::new(&host.variables()).read_one("a.txt")
        };
        assert_eq!(outcome(&read_after(1)), "alpha\n");
        assert_error(&read_after(120), "rate_limited", "Retry in 120 s");
    }
}

#[test]
fn what_is_no_git_server_is_named() {
    let repository = sample::small();
    let host = git_host(&repository.path, Git::WithFilters);
    for (reply, code, words) in [
        (Reply::new(200, "text/html", "<html>Please sign in</html>"), "unavailable", "sign-in page"),
        (Reply::redirect(302, "/users/sign_in"), "unavailable", "sign-in page"),
        (Reply::new(200, "text/plain", format!("{}\trefs/heads/main\n", "1".repeat(40))), "unsupported", "smart HTTP"),
    ] {
        host.server.interfere(move |_, _| reply.clone());
        assert_error(&Client::new(&host.variables()).read_one("a.txt"), code, words);
        assert_eq!(host.server.take_requests().len(), 1);
    }
}

#[test]
fn silence_times_out_within_the_call() {
    let repository = sample::small();
    let host = git_host(&repository.path, Git::WithFilters);
    spoil_fetches(&host, |reply| reply.delivered(Delivery::Stalled));
    assert_error(&Client::with_time_limit(&host.variables(), 5).read_one("a.txt"), "unavailable", "in time");
}

#[test]
fn too_many_refs_are_refused_in_either_version_and_each_can_still_be_read() {
    let repository = sample::small();
    let head = repository.git(&["rev-parse", "HEAD"]);
    let tags: String = (0..=100_000).map(|number| format!("{} refs/tags/v{number:06}\n", head.trim())).collect();
    repository.write(".git/packed-refs", format!("# pack-refs with: peeled fully-peeled sorted \n{tags}"));
    for host in [Git::WithFilters, VERSION_0].map(|git| git_host(&repository.path, git)) {
        let client = Client::with_time_limit(&host.variables(), 600);
        let refs = client.call("list_repository_refs", &json!({ "project_path": PROJECT }));
        assert_error(&refs, "too_large", "too many refs");
        assert_eq!(outcome(&client.read_one(json!({ "path": "a.txt", "ref": "v100000" }))), "alpha\n");
    }
}

#[test]
fn a_server_that_gives_up_is_not_taken_to_lack_the_object() {
    let repository = sample::small();
    let host = git_host(&repository.path, Git::WithFilters);
    for body in ["000cERR busy", "000dpackfile\n000a\x03fatal"] {
        spoil_fetches(&host, move |reply| Reply { body: body.as_bytes().into(), ..reply });
        let client = Client::new(&host.variables());
        assert_error(
            &client.call("list_repository_refs", &json!({ "project_path": PROJECT })),
            "unavailable",
            "gave up",
        );
        assert_error(&client.read_one("a.txt"), "unavailable", "gave up");
    }
}

#[test]
fn a_diff_whose_files_cannot_be_fetched_fails_as_a_whole() {
    let repository = sample::small();
    repository.write("a.txt", "changed\n").write("b.txt", "changed too\n").commit();
    let host = git_host(&repository.path, Git::WithFilters);
    host.server.interfere(|request, reply| {
        let wants_blobs = request.is_fetch() && !String::from_utf8_lossy(&request.body).contains("deepen");
        if wants_blobs { reply.delivered(Delivery::CutShort) } else { reply }
    });
    let answer = Client::new(&host.variables()).call("diff_repository", &json!({ "project_path": PROJECT }));
    assert_error(&answer, "unavailable", "broke off");
}
