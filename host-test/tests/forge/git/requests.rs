//! How many requests a call takes over git.

use repo_reader::{ForgeOptions, Options};
use repo_reader_fixtures::history::{self as oracle, BLAME, DIFF, LOG, REFS};
use repo_reader_host_test::gitea::Gitea;
use repo_reader_host_test::loopback_forge::{Git, LoopbackForge, Project, Request, Server};
use repo_reader_host_test::repository::Repository;
use serde_json::{Value, json};

use super::{imported, imported_with_messages};
use crate::every_forge::{gitea_variables, relay_to_gitea};
use crate::harness::{Client, PROJECT, READ, Variables, git_host, outcome, with};
use crate::sample::{self, numbered};

pub struct Job {
    pub name: &'static str,
    pub tool: &'static str,
    pub request: Value,
    most_requests: usize,
}

impl Job {
    pub fn run(&self, client: &Client, project: &str) -> Value {
        let mut request = self.request.clone();
        request["project_path"] = json!(project);
        client.call(self.tool, &request)
    }
}

fn path(number: usize) -> String {
    format!("src/part{}/{number}.txt", number % 25)
}

/// 500 files in 25 directories, an exclusion file, and 60 commits, of which the last changes 50 files.
pub fn project() -> Repository {
    let file = |number, version: usize| (path(number), format!("file {number}\n{}version {version}\n", numbered(150)));
    let first = (0..499).map(|number| file(number, 0)).chain([(".aiignore".to_owned(), "private/\n".to_owned())]);
    let later = (1..59).map(|version| vec![file(version % 7, version)]);
    let repository =
        imported([first.collect()].into_iter().chain(later).chain([(0..50).map(|n| file(n, 59)).collect()]));
    repository.git(&["reset", "--quiet", "--hard"]);
    repository
}

pub fn jobs() -> Vec<Job> {
    let files: Vec<_> = (0..20).map(|number| json!({ "path": path(number), "ref": "main", "max_lines": 20 })).collect();
    [
        ("20 files", READ, json!({ "files": files }), 6),
        ("search of 500 files", "search_repository", json!({ "ref": "main", "pattern": "file 498" }), 8),
        ("diff of 50 files", "diff_repository", json!({ "ref": "main" }), 8),
        ("diff of two paths", "diff_repository", json!({ "ref": "main", "path": ["src/part1", "src/part2"] }), 8),
        ("20 commits of log", "log_repository", json!({ "ref": "main" }), 8),
        ("log of a file", "log_repository", json!({ "ref": "main", "path": path(3) }), 10),
        ("blame", "blame_repository_file", json!({ "ref": "main", "path": path(3) }), 12),
        ("refs", "list_repository_refs", json!({}), 8),
    ]
    .map(|(name, tool, request, most_requests)| Job { name, tool, request, most_requests })
    .into()
}

/// Each job starts with an empty cache, and must answer as the clone does.
fn check_jobs(clone: &Repository, server: &Server, variables: &Variables, project: &str, most_api_requests: usize) {
    for job in jobs() {
        assert_eq!(
            job.run(&Client::new(variables), project),
            job.run(&Client::local(&clone.path), "."),
            "{}",
            job.name
        );
        let requests = server.take_requests();
        let shown: Vec<_> =
            requests.iter().map(|it| format!("{} {:.300}", it.target, String::from_utf8_lossy(&it.body))).collect();
        assert!(requests.len() <= job.most_requests, "{}: {shown:#?}", job.name);
        let of_api = requests.iter().filter(|it| it.git_route().is_none()).count();
        assert!(of_api <= most_api_requests, "{}: {shown:#?}", job.name);
    }
}

#[test]
fn a_git_host_takes_a_handful_with_filters_and_without() {
    let repository = project();
    for host in [Git::WithFilters, Git::WithoutFilters].map(|git| git_host(&repository.path, git)) {
        check_jobs(&repository, &host.server, &host.variables(), PROJECT, 0);
    }
}

#[test]
fn an_anonymous_caller_spends_no_api_request_but_for_gitlab_s_rules() {
    let repository = project();
    for (forge, api_requests) in [(LoopbackForge::github(), 0), (LoopbackForge::gitlab(), 1)] {
        let forge = forge.serving(Git::WithFilters);
        forge.add(PROJECT, Project { is_public: true, ..Project::at(&repository.path) });
        let mut variables = forge.variables();
        variables.retain(|(name, _)| !name.ends_with("_TOKEN"));
        check_jobs(&repository, &forge.server, &variables, PROJECT, api_requests);
    }
}

#[test]
fn gitea_takes_a_handful() {
    let (repository, gitea, relay) = (project(), Gitea::shared(), relay_to_gitea(true));
    let user = gitea.add_user("counter");
    gitea.push(&user, "sample", &repository.path);
    check_jobs(&repository, &relay, &gitea_variables(&relay.url(), &user), "counter/sample", 0);
}

#[test]
fn a_push_shows_at_once_and_only_what_is_new_is_fetched() {
    let repository = sample::small();
    let host = git_host(&repository.path, Git::WithFilters);
    let client = Client::new(&host.variables());
    let read = || client.read(json!(["a.txt", "b.txt"]));
    read();
    host.server.take_requests();
    assert_eq!(outcome(&read()[0]), "alpha\n");
    assert!(matches!(&host.server.take_requests()[..], [refs] if !refs.is_fetch()));

    repository.write("a.txt", "pushed\n").commit();
    assert_eq!(read().iter().map(outcome).collect::<Vec<_>>(), ["pushed\n", "beta\n"]);
    let requests = host.server.take_requests();
    let is_wanted = |name| {
        let id = repository.git(&["rev-parse", name]);
        requests.iter().any(|request: &Request| String::from_utf8_lossy(&request.body).contains(id.trim()))
    };
    assert!(is_wanted("HEAD:a.txt") && !is_wanted("HEAD:b.txt"));
}

#[test]
fn a_server_that_cannot_leave_out_trees_still_gives_all_refs_at_once() {
    let repository = project();
    (1..30).for_each(|back| _ = repository.git(&["tag", &format!("v{back}"), &format!("main~{back}")]));
    repository.git(&["config", "uploadpackfilter.tree.allow", "false"]);
    let host = git_host(&repository.path, Git::WithFilters);
    let refs = Client::new(&host.variables()).call("list_repository_refs", &json!({ "project_path": PROJECT }));
    assert_eq!(refs, Client::local(&repository.path).call("list_repository_refs", &json!({})));
    assert_eq!(host.server.take_requests().len(), 4);
}

/// Its messages do not compress, and are more than a call can hold at once. So the newest commits are
/// gone by the time that a walk reaches the oldest.
fn long_history() -> Repository {
    let (mut lines, mut random) =
        (Vec::from_iter((0..400).map(|line| format!("line {line}\n"))), fastrand::Rng::with_seed(1));
    let commits = (0..3000).map(|commit: usize| {
        lines[commit / 8] = format!("edit {commit}\n");
        let file = if commit.is_multiple_of(8) {
            ("long".to_owned(), lines.concat())
        } else {
            ("short".to_owned(), commit.to_string())
        };
        (format!("Edit\n\n{}", String::from_iter((0..10_000).map(|_| random.alphanumeric()))), vec![file])
    });
    let repository = imported_with_messages(commits);
    (0..30).for_each(|tag| _ = repository.git(&["tag", &format!("v{tag}"), &format!("main~{}", tag * 100)]));
    repository
}

#[test]
fn each_question_about_a_long_history_keeps_to_the_limit_on_every_page() {
    let repository = long_history();
    let (host, local) = (git_host(&repository.path, Git::WithFilters), Client::local(&repository.path));
    // No objects are kept between calls, and the lower limit is too few for one call to answer.
    for limit in [50, 20] {
        let variables = with(&host.variables(), "REPO_READER_LIMIT_FORGE_REQUESTS", &limit.to_string());
        let mut options = ForgeOptions::default();
        options.cache_bytes = 0;
        let client = Client::build(&variables, &[], Options::default(), options);
        for (tool, mut request) in [
            (BLAME, json!({ "path": "long", "ref": "main", "max_bytes": 8000 })),
            (LOG, json!({ "pattern": "edit 80\n" })),
            (LOG, json!({ "pattern": "^edit 8.$", "regex": true, "output": "patch" })),
            (LOG, json!({ "path": "long", "ref": "main", "line_start": 5, "line_end": 9, "output": "patch" })),
            (LOG, json!({ "ref": "v29...main", "path": "long", "max_results": 200 })),
            (LOG, json!({ "message": "no such text" })),
            (LOG, json!({ "until": "2023-11-14T22:13:30Z" })),
            (REFS, json!({ "contains": "v20" })),
        ] {
            let list = if tool == REFS { "refs" } else { "commits" };
            let expected =
                oracle::items(&|tool, request| local.text(tool, &request.to_string()), tool, &request, list).unwrap();
            request["project_path"] = json!(PROJECT);
            let call = |tool: &str, request: &Value| {
                let answer = client.text(tool, &request.to_string());
                let requests = host.server.take_requests().len();
                assert!(requests <= limit, "{requests} requests for {request}");
                answer
            };
            let found = oracle::items(&call, tool, &request, list).unwrap();
            match tool {
                BLAME => assert_eq!(oracle::blamed_lines(&found).unwrap(), oracle::blamed_lines(&expected).unwrap()),
                _ => assert_eq!(found, expected, "{request}"),
            }
        }
    }
}

#[test]
fn questions_about_definitions_and_authors_take_a_handful_and_so_do_rules_that_change() {
    let source = |file: usize, version: usize| {
        (format!("src/part{}/m{file}.py", file % 9), format!("def f{file}(v{version}):\n    return {version}\n"))
    };
    let rules = |version: usize| (".aiignore".to_owned(), format!("private{}\n", version / 4));
    let later = (1..400).map(|version| vec![source(version % 100, version), rules(version)]);
    let repository = imported([(0..100).map(|file| source(file, 0)).collect()].into_iter().chain(later));
    repository.git(&["reset", "--quiet", "--hard"]);
    let (host, local) = (git_host(&repository.path, Git::WithFilters), Client::local(&repository.path));
    for (tool, mut request) in [
        (LOG, json!({ "ref": "main", "symbol": "f7", "output": "patch" })),
        (LOG, json!({ "ref": "main", "path": "src", "output": "authors" })),
        (LOG, json!({ "ref": "main", "pattern": "return 207" })),
        (DIFF, json!({ "base": "main~100", "ref": "main", "output": "symbols" })),
        (BLAME, json!({ "ref": "main", "path": "src/part7/m7.py", "symbol": "f7", "include_message": true })),
    ] {
        let expected = local.call(tool, &request);
        assert_eq!(expected["truncated"], false, "{expected}");
        request["project_path"] = json!(PROJECT);
        assert_eq!(Client::new(&host.variables()).call(tool, &request), expected);
        let requests = host.server.take_requests().len();
        assert!(requests <= 25, "{requests} requests for {request}");
    }
}
