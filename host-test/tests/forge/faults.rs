//! A forge, or something on the way to it, misbehaves.

use std::thread;
use std::time::Duration;

use repo_reader::Credentials;
use repo_reader_host_test::loopback_forge::{Delivery, LoopbackForge, Reply};
use repo_reader_host_test::repository::Repository;
use serde_json::json;

use crate::harness::{Client, PROJECT, READ, assert_error, outcome, stand_ins};
use crate::sample;

const ALWAYS: usize = usize::MAX;

type Spoiler = fn(Reply) -> Reply;

/// Runs `check` on each stand-in, with the part of a target that marks a request for `path`.
fn on_each(path: &str, check: impl Fn(&LoopbackForge, &str) + Sync) {
    let repository: Repository = sample::small();
    let blob = repository.git(&["rev-parse", &format!("HEAD:{path}")]);
    let [gitlab, github] = stand_ins(&repository.path);
    thread::scope(|scope| {
        scope.spawn(|| check(&gitlab, &format!("/files/{path}")));
        check(&github, blob.trim());
    });
}

fn sign_in_page() -> Reply {
    Reply::new(200, "text/html", "<html>Please sign in</html>")
}

#[test]
fn passing_failures_are_retried() {
    let spoilers: [Spoiler; 5] = [
        |_| Reply::new(502, "text/html", "Bad gateway"),
        |reply| reply.delivered(Delivery::HangUp),
        |reply| reply.delivered(Delivery::CutShort),
        |reply| reply.delivered(Delivery::CutShortUnframed),
        |reply| Reply { body: reply.body.iter().rev().copied().collect(), ..reply },
    ];
    on_each("a.txt", |forge, file| {
        for spoil in spoilers {
            for part in [file, "/commits/", "/tree"] {
                forge.server.spoil(part, 1, spoil);
                let entry = Client::new(&forge.variables()).read_one("a.txt");
                // A commit id read backwards is another id.
                assert!(
                    outcome(&entry) == "alpha\n" || (part == "/commits/" && entry["error"].is_object()),
                    "{part}: {entry}"
                );
            }
        }
    });
}

#[test]
fn one_failing_file_leaves_the_rest_served() {
    let spoilers: [(Spoiler, &str); 3] = [
        (|reply| reply.delivered(Delivery::CutShort), "broke off"),
        (|reply| reply.delivered(Delivery::CutShortUnframed), "cut short"),
        (|_| Reply::redirect(302, "/users/sign_in"), "sign-in page"),
    ];
    on_each("a.txt", |forge, file| {
        for (spoil, words) in spoilers {
            forge.server.take_requests();
            forge.server.spoil(file, ALWAYS, spoil);
            let client = Client::new(&forge.variables());
            let entries = client.read(json!(["a.txt", "b.txt"]));
            assert_error(&entries[0], "unavailable", words);
            assert_eq!(outcome(&entries[1]), "beta\n");
            assert!(forge.server.take_requests().iter().filter(|request| request.target.contains(file)).count() <= 3);

            forge.server.behave();
            assert_eq!(outcome(&client.read_one("a.txt")), "alpha\n", "the failure was not cached");
        }
    });
}

#[test]
fn a_file_that_fails_on_every_route_is_unavailable() {
    let repository = sample::small();
    let blob = repository.git(&["rev-parse", "HEAD:a.txt"]);
    for forge in stand_ins(&repository.path) {
        let parts = ["/files/a.txt".to_owned(), blob.trim().to_owned()];
        forge.server.interfere(move |request, reply| {
            let is_hit = parts.iter().any(|part| request.target.contains(part));
            if is_hit { Reply::new(500, "text/plain", "Oops") } else { reply }
        });
        let entries = Client::new(&forge.variables()).read(json!(["a.txt", "b.txt"]));
        assert_error(&entries[0], "unavailable", "HTTP 500");
        assert_eq!(outcome(&entries[1]), "beta\n");
    }
}

#[test]
fn a_download_that_outlasts_the_call_is_limit_exceeded() {
    on_each("big.txt", |forge, file| {
        forge.server.spoil(file, ALWAYS, |reply| reply.delivered(Delivery::Trickled(Duration::from_millis(100))));
        let last_line = json!({ "path": "big.txt", "line_start": -1 });
        assert_error(
            &Client::with_time_limit(&forge.variables(), 4).read_one(last_line),
            "limit_exceeded",
            "time limit",
        );
    });
}

#[test]
fn a_commit_that_is_its_own_parent_ends_the_count() {
    let repository = sample::small();
    let head = repository.git(&["rev-parse", "HEAD"]).trim().to_owned();
    let [gitlab, _] = stand_ins(&repository.path);
    gitlab.server.spoil("/commits?", ALWAYS, move |_| Reply::json(200, &json!([{ "id": head, "parent_ids": [head] }])));
    let file = json!({ "path": "a.txt", "ref": "main~99999999999" });
    assert_error(&Client::new(&gitlab.variables()).read_one(file), "unsupported", "too far back");
}

#[test]
fn a_long_file_resumes_or_fails_but_is_never_shorter() {
    on_each("big.txt", |forge, file| {
        let last_line = |client: &Client| client.read_one(json!({ "path": "big.txt", "line_start": -1 }));
        for delivery in [Delivery::CutShort, Delivery::CutShortUnframed] {
            forge.server.spoil(file, 1, move |reply| reply.delivered(delivery));
            assert_eq!(
                outcome(&last_line(&Client::new(&forge.variables()))),
                "line 80000 of this file\n",
                "{delivery:?}"
            );
            forge.server.spoil(file, ALWAYS, move |reply| reply.delivered(delivery));
            assert_eq!(outcome(&last_line(&Client::new(&forge.variables()))), "unavailable");
        }
        forge.server.spoil(file, ALWAYS, |reply| reply.delivered(Delivery::Chunked));
        assert_eq!(outcome(&last_line(&Client::new(&forge.variables()))), "line 80000 of this file\n");

        forge.server.spoil(file, 1, |reply| Reply { body: reply.body.to_ascii_uppercase().into(), ..reply });
        let client = Client::new(&forge.variables());
        assert_error(&last_line(&client), "unavailable", "not this file's");
        assert_eq!(outcome(&last_line(&client)), "line 80000 of this file\n");
    });
}

#[test]
fn a_sign_in_page_is_never_content() {
    for path in ["a.txt", "big.txt"] {
        on_each(path, |forge, _| {
            for parts in [&[""][..], &["/commits/"], &["/tree"], &["/raw", "/blobs/"]] {
                let is_hit = move |target: &str| parts.iter().any(|part| target.contains(part));
                forge
                    .server
                    .interfere(move |request, reply| if is_hit(&request.target) { sign_in_page() } else { reply });
                assert_error(&Client::new(&forge.variables()).read_one(path), "unavailable", "sign-in page");
            }
        });
    }
}

#[test]
fn a_short_rate_limit_is_waited_out_and_a_long_one_reported() {
    const DATE: &str = "Thu, 01 Jan 2026 00:00:00 GMT";
    const THAT_DATE: u64 = 1_767_225_600;
    let refusal = |status| Reply::new(status, "text/plain", "Retry later").with("date", DATE);
    let spent =
        move |seconds| refusal(403).with("x-ratelimit-remaining", 0).with("x-ratelimit-reset", THAT_DATE + seconds);
    on_each("a.txt", |forge, file| {
        let read_with = |reply: Reply| {
            forge.server.spoil(file, 1, move |_| reply.clone());
            Client::new(&forge.variables()).read(json!(["a.txt", "b.txt"]))
        };
        for short in [refusal(429).with("retry-after", 1), spent(1)] {
            assert_eq!(outcome(&read_with(short)[0]), "alpha\n");
        }
        let entries = read_with(refusal(429).with("retry-after", 120));
        assert_error(&entries[0], "rate_limited", "Retry in 120 s");
        assert_eq!(outcome(&entries[1]), "beta\n");
        assert_error(&read_with(spent(900))[0], "rate_limited", "Retry in 900 s");
        assert_error(
            &read_with(refusal(503).with("retry-after", "Thu, 01 Jan 2026 00:05:00 GMT"))[0],
            "rate_limited",
            "in 300 s",
        );
        let secondary = Reply::json(403, &json!({ "message": "You have exceeded a secondary rate limit." }));
        assert_error(&read_with(secondary)[0], "rate_limited", "Retry in 60 s");
        assert_error(&read_with(refusal(403).with("x-ratelimit-remaining", 4000))[0], "unauthorized", "HTTP 403");
    });
}

#[test]
fn silence_times_out_within_the_call() {
    on_each("a.txt", |forge, file| {
        for delivery in [Delivery::Silence, Delivery::Stalled] {
            forge.server.spoil(file, ALWAYS, move |reply| reply.delivered(delivery));
            let entries = Client::with_time_limit(&forge.variables(), 5).read(json!(["a.txt", "b.txt"]));
            assert_error(&entries[0], "unavailable", "did not answer in time");
            assert_eq!(outcome(&entries[1]), "beta\n");
        }
    });
}

#[test]
fn cancelling_ends_a_call_that_is_waiting() {
    on_each("a.txt", |forge, file| {
        let client = Client::with_time_limit(&forge.variables(), 600);
        let deadline = client.service.reader().deadline();
        let cancel = deadline.clone();
        forge.server.spoil(file, 1, move |_| {
            let cancel = cancel.clone();
            thread::spawn(move || (thread::sleep(Duration::from_millis(100)), cancel.cancel()));
            Reply::new(429, "text/plain", "").with("retry-after", 400)
        });
        let request = json!({ "project_path": PROJECT, "files": ["a.txt"] }).to_string();
        let answer = client.service.call(READ, request.as_bytes(), &Credentials::Operator, &deadline);
        assert!(answer.text.contains("cancelled"), "{}", answer.text);
        assert_eq!(outcome(&client.read_one("a.txt")), "alpha\n");
    });
}

#[test]
fn a_tree_that_holds_itself_ends_the_listing() {
    let repository = sample::small();
    let [_, github] = stand_ins(&repository.path);
    github.server.interfere(|request, reply| {
        let tree = [json!({ "path": "d", "mode": "040000", "sha": "2".repeat(40) })];
        let endless = json!({ "tree": tree, "truncated": request.query("recursive").is_some() });
        if request.path().contains("/trees/") { Reply::json(200, &endless) } else { reply }
    });
    let request = json!({ "project_path": PROJECT, "glob": "*.txt" });
    assert_error(&Client::new(&github.variables()).call("list_repository_files", &request), "too_large", "128 deep");
}

#[test]
fn pages_that_never_end_are_not_followed_for_ever() {
    let repository = sample::small();
    let [gitlab, _] = stand_ins(&repository.path);
    gitlab.server.interfere(|request, reply| {
        let next = request.query("page_token").map_or(1, |page| page.parse::<u32>().unwrap() + 1);
        let endless = Reply::json(200, &json!([])).with("link", format!("<?page_token={next}>; rel=\"next\""));
        if request.path().ends_with("/tree") { endless } else { reply }
    });
    assert_error(
        &Client::with_time_limit(&gitlab.variables(), 600).read_one("a.txt"),
        "unreadable",
        "more entries than",
    );
}
