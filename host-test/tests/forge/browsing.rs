//! Listing and search, held to git's own answers.

use repo_reader_host_test::loopback_forge::{Delivery, Reply};
use repo_reader_host_test::repository::Repository;
use serde_json::{Value, json};

use crate::harness::{Client, PROJECT, Target, assert_error, outcome, stand_ins, with};
use crate::sample::{self, Sample};

const SEARCH: &str = "search_repository";

/// Every page's answer, following the hints to the end.
pub fn pages(client: &Client, tool: &str, mut request: Value) -> Vec<Value> {
    let mut answers = Vec::new();
    loop {
        let answer = client.call(tool, &request);
        answers.push(answer.clone());
        if answer["truncated"] != true {
            return answers;
        }
        let hint = answer["system_instruction"].as_str().unwrap();
        let fields = serde_json::Deserializer::from_str(&hint[hint.find('{').unwrap()..]).into_iter::<Value>().next();
        request.as_object_mut().unwrap().extend(fields.unwrap().unwrap().as_object().unwrap().clone());
    }
}

fn items<'a>(holder: &'a Value, key: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    holder[key].as_array().unwrap_or_else(|| panic!("{holder}")).iter()
}

pub fn list(client: &Client, project: &str, mut request: Value) -> Vec<String> {
    request["project_path"] = json!(project);
    let pages = pages(client, "list_repository_files", request);
    pages
        .iter()
        .flat_map(|page| items(page, "entries"))
        .map(|entry| entry["path"].as_str().unwrap().to_owned())
        .collect()
}

pub fn search(client: &Client, project: &str, pattern: &str, regex: bool) -> Vec<(String, u64, String)> {
    let mut found = Vec::new();
    for page in pages(
        client,
        SEARCH,
        json!({ "project_path": project, "pattern": pattern, "regex": regex, "context_lines": 0 }),
    ) {
        for file in items(&page, "files").filter(|file| file["matches"].is_array()) {
            let text = |value: &Value| value.as_str().unwrap().to_owned();
            found.extend(
                items(file, "matches")
                    .map(|hit| (text(&file["path"]), hit["line"].as_u64().unwrap(), text(&hit["text"]))),
            );
        }
    }
    found
}

fn is_excluded(path: &str) -> bool {
    [".env", "private", "private/notes.txt", "links/secret", "links/private"].contains(&path)
}

pub fn ls_tree(repository: &Repository) -> Vec<String> {
    let listing = repository.git(&["ls-tree", "-r", "-t", "-z", "--name-only", "HEAD"]);
    listing.split_terminator('\0').filter(|path| !is_excluded(path)).map(str::to_owned).collect()
}

pub fn git_grep(repository: &Repository, pattern: &str, regex: bool) -> Vec<(String, u64, String)> {
    let output = repository.git(&["grep", "-n", "-z", "-I", if regex { "-E" } else { "-F" }, "-e", pattern, "HEAD"]);
    let (mut rest, mut found) = (output.as_str(), Vec::new());
    while let [path, line, tail] = rest.splitn(3, '\0').collect::<Vec<_>>()[..] {
        let text;
        (text, rest) = tail.split_once('\n').unwrap();
        found.push((path["HEAD:".len()..].to_owned(), line.parse().unwrap(), text.to_owned()));
    }
    found.retain(|(path, ..)| !is_excluded(path));
    found
}

pub fn listings_equal_ls_tree(target: &Target) {
    let (client, all) = (target.client(), ls_tree(&target.sample.repository));
    let within = |prefix: &str, depth: usize| -> Vec<_> {
        all.iter()
            .filter(|path| path.strip_prefix(prefix).is_some_and(|rest| rest.split('/').count() <= depth))
            .cloned()
            .collect()
    };
    assert_eq!(list(&client, PROJECT, json!({ "depth": 99, "max_bytes": 2500 })), all);
    assert_eq!(list(&client, PROJECT, json!({})), within("", 1));
    assert_eq!(list(&client, PROJECT, json!({ "depth": 2 })), within("", 2));
    assert_eq!(list(&client, PROJECT, json!({ "path": "wide", "max_bytes": 2500 })), within("wide/", 1));
    assert_eq!(list(&client, PROJECT, json!({ "path": "part7/src", "depth": 9 })), within("part7/src/", 9));
}

pub fn searches_equal_git_grep(target: &Target) {
    let client = target.client();
    for (pattern, regex) in [("needle", false), ("$Format:", false), ("line 11999[0-9] ", true), ("^with LF$", true)] {
        assert_eq!(
            search(&client, PROJECT, pattern, regex),
            git_grep(&target.sample.repository, pattern, regex),
            "{pattern}"
        );
    }
    let requests: Vec<_> = target.server.take_requests().into_iter().map(|request| request.target).collect();
    let count = |parts: &[&str]| {
        requests.iter().filter(|it| parts.iter().any(|part| it.contains(part) && !it.contains("lfs%2F"))).count()
    };
    // The API gives one archive, the exclusion file, and the three files that the archive gets wrong.
    let expected = if target.serves_git { [0, 0] } else { [1, 4] };
    assert_eq!([count(&["/archive", "/tarball/"]), count(&["/raw", "/blobs/"])], expected, "{requests:#?}");
}

#[test]
fn trees_too_big_for_one_answer_are_walked_in_parts() {
    let sample = Sample::build();
    for forge in stand_ins(&sample.repository.path) {
        forge.state().tree_limit = 2;
        forge.state().has_unpaged_trees = false;
        let client = Client::new(&forge.variables());
        assert_eq!(list(&client, PROJECT, json!({ "depth": 99, "max_bytes": 2500 })), ls_tree(&sample.repository));
        assert_eq!(search(&client, PROJECT, "needle", false), git_grep(&sample.repository, "needle", false));
        assert!(outcome(&client.read_one("part9/src/main/file.txt")).starts_with("part9"));
    }
}

#[test]
fn a_project_left_out_of_its_archive_is_searched_over_several_calls() {
    let repository = Repository::init(&[]);
    for number in 0..90 {
        repository.write(&format!("{number}.txt"), format!("needle {number}\n"));
    }
    repository.write(".gitattributes", "*.txt export-ignore\n").commit();
    for forge in stand_ins(&repository.path) {
        let client = Client::new(&forge.variables());
        let first = client.call(SEARCH, &json!({ "project_path": PROJECT, "pattern": "needle", "max_results": 500 }));
        assert!(first["truncated"] == true && forge.server.take_requests().len() < 50, "{first}");
        assert_eq!(search(&client, PROJECT, "needle", false), git_grep(&repository, "needle", false));
    }
}

#[test]
fn a_directory_of_symlinks_is_listed_over_several_calls() {
    let repository = Repository::init(&[]);
    for number in 0..90 {
        repository.symlink(&format!("link{number}"), format!("target{number}"));
    }
    repository.commit();
    for forge in stand_ins(&repository.path) {
        let client = Client::new(&forge.variables());
        let first = client.call("list_repository_files", &json!({ "project_path": PROJECT }));
        assert!(first["truncated"] == true && forge.server.take_requests().len() < 50, "{first}");
        assert_eq!(list(&client, PROJECT, json!({})), ls_tree(&repository));
    }
}

#[test]
fn a_bad_archive_is_never_a_silent_miss() {
    let repository = sample::small();
    repository.write("z.txt", "needle\n").commit();
    let [gitlab, github] = stand_ins(&repository.path);
    let request = json!({ "project_path": PROJECT, "pattern": "needle" });
    let expected = git_grep(&repository, "needle", false);

    gitlab.server.spoil("archive", 1, |reply| reply.delivered(Delivery::CutShortUnframed));
    assert_eq!(search(&Client::new(&gitlab.variables()), PROJECT, "needle", false), expected);
    gitlab.server.spoil("archive", 9, |_| Reply::new(406, "text/plain", ""));
    assert_eq!(search(&Client::new(&gitlab.variables()), PROJECT, "needle", false), expected);

    gitlab.server.spoil("archive", 9, |reply| reply.delivered(Delivery::CutShortUnframed));
    let last_page = |variables| pages(&Client::new(&variables), SEARCH, request.clone()).pop().unwrap();
    assert_error(&last_page(gitlab.variables()), "unavailable", "archive that is damaged");

    let without_storage = with(&github.variables(), "REPO_READER_DOWNLOAD_ORIGINS", "");
    assert_error(&last_page(without_storage), "unavailable", "REPO_READER_DOWNLOAD_ORIGINS");
    assert!(github.storage.take_requests().is_empty());
}

#[test]
fn a_forge_that_fails_to_make_an_archive_is_searched_file_by_file() {
    let repository = sample::small();
    repository.write("z.txt", "needle\n").commit();
    for (forge, route) in stand_ins(&repository.path).iter().zip(["/archive", "/tarball/"]) {
        forge.server.spoil(route, usize::MAX, |_| Reply::new(502, "text/html", "Bad gateway"));
        assert_eq!(
            search(&Client::new(&forge.variables()), PROJECT, "needle", false),
            git_grep(&repository, "needle", false)
        );
    }
}

#[test]
fn a_submodule_keeps_its_place_among_like_names_wherever_a_page_ends() {
    let repository = Repository::init(&[]);
    for path in ["a.rs", "lib-x", "lib.rs", "lib0/a", "src.rs", "src/lib.rs", "z"] {
        repository.write(path, "text\n");
    }
    repository.git(&["add", "--all"]);
    for path in ["lib", "src/lib"] {
        repository.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{},{path}", "1".repeat(40))]);
    }
    repository.git(&["commit", "--quiet", "--message=Submodules"]);
    for forge in stand_ins(&repository.path) {
        let client = Client::new(&forge.variables());
        for max_bytes in (400..700).step_by(20) {
            let listed = list(&client, PROJECT, json!({ "depth": 9, "max_bytes": max_bytes }));
            assert_eq!(listed, ls_tree(&repository), "{max_bytes}");
        }
    }
}

#[test]
fn an_archive_slower_than_the_time_limit_is_searched_over_several_calls() {
    let repository = sample::small();
    repository.write("z.txt", "needle\n").commit();
    let [gitlab, _] = stand_ins(&repository.path);
    gitlab
        .server
        .spoil("archive", 9, |reply| reply.delivered(Delivery::Trickled(std::time::Duration::from_millis(70))));
    let client = Client::with_time_limit(&gitlab.variables(), 6);
    assert_eq!(search(&client, PROJECT, "needle", false), git_grep(&repository, "needle", false));
    assert_eq!(gitlab.server.take_requests().iter().filter(|request| request.target.contains("archive")).count(), 1);
}
