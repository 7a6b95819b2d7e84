//! The plugin: the table, and what only its directory source decides.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use repo_reader::{Options, Reader};
use repo_reader_host_test::conformance::{self, Need, Product, Repositories};
use repo_reader_host_test::plugin::Plugin;
use repo_reader_host_test::repository::{self, Repository};
use serde_json::{Value, json};
use tempfile::TempDir;

fn granting(directory: &Path) -> Plugin {
    Plugin { directories: vec![directory.to_owned()], ..Plugin::default() }
}

fn call(plugin: &Plugin, tool: &str, arguments: &Value) -> Value {
    serde_json::from_str(&plugin.call(tool, arguments).unwrap()).unwrap()
}

fn with_variable(mut plugin: Plugin, name: &str, value: impl AsRef<Path>) -> Plugin {
    plugin.variables.push((name.to_owned(), value.as_ref().display().to_string()));
    plugin
}

fn rooted(plugin: Plugin, root: impl AsRef<Path>) -> Plugin {
    with_variable(plugin, "REPO_READER_ROOT", root)
}

fn invoke_read(plugin: &Plugin, parameters: &Value) -> Value {
    let answer = plugin.invoke("read-repository-files", parameters, &|path| path.display().to_string());
    serde_json::from_str(&answer.unwrap()).unwrap()
}

/// Reads through the typed parameters. It gives the entry's answer, or else the refusal.
fn read(plugin: &Plugin, entry: &Value) -> Value {
    let answer = invoke_read(plugin, &json!({ "files": [entry] }));
    answer.pointer("/repository_files/0").unwrap_or(&answer).clone()
}

fn first_object_in(hint: &Value) -> Option<Value> {
    let hint = hint.as_str()?;
    Some(serde_json::Deserializer::from_str(&hint[hint.find('{').unwrap()..]).into_iter().next().unwrap().unwrap())
}

fn git(directory: &Path, arguments: &str) -> String {
    let arguments: Vec<_> = ["-c", "core.excludesFile=/dev/null"].into_iter().chain(arguments.split(' ')).collect();
    String::from_utf8(repository::git(directory, &arguments)).unwrap()
}

#[test]
fn passes_the_table() {
    let repositories = Repositories::build();
    let roots = std::env::join_paths(repositories.paths()).unwrap();
    let product = Product::local().with(&[Need::Settings, Need::RawArguments]).with_entry_hints();
    conformance::check(&product.cases(), |case| {
        let plugin = rooted(Plugin { directories: repositories.paths(), variables: case.variables() }, &roots);
        plugin.call(&case.tool, &case.arguments.as_str().into())
    });
}

#[test]
fn a_read_takes_typed_parameters_and_a_request_together() {
    let repository = with_history(&[]);
    let ask = |request: &str| {
        invoke_read(&granting(&repository.path), &json!({ "files": [{ "path": "pkg/a" }], "request": request }))
    };
    assert_eq!(ask(r#"{"line_numbers": true}"#)["repository_files"][0]["content"], "1|two");
    for (request, cause) in [(r#"{"files": ["b"]}"#, "Give it once"), ("[]", "must be a JSON object")] {
        assert!(ask(request)["error"]["message"].as_str().unwrap().contains(cause), "{request}");
    }
}

#[test]
fn a_grant_below_the_top_is_refused_unless_it_is_named_as_standing_alone() {
    let repository = Repository::init(&[]);
    repository.write(".aiignore", "pkg/api/secret\n").write("pkg/api/secret", "s").write("pkg/api/open", "o").commit();
    let (top, package) = (&repository.path, &repository.path.join("pkg/api"));
    symlink("pkg/api", top.join("link")).unwrap();
    let ask = |plugin: &Plugin, path| read(plugin, &json!({ "path": path }));

    for plugin in [granting(package), rooted(granting(&top.join("pkg")), package)] {
        let error = ask(&plugin, "secret")["error"].take();
        assert!(error["code"] == "unreadable" && error["message"].to_string().contains("REPO_READER_ROOT"), "{error}");
        assert_eq!(call(&plugin, "log-repository", &json!({}))["error"], error);
    }
    let below_the_top = rooted(granting(top), package);
    assert_eq!(ask(&below_the_top, "secret")["error"]["code"], "excluded");
    assert_eq!(read(&below_the_top, &json!({ "path": "open", "ref": "main" }))["content"], "o");
    assert_eq!(ask(&below_the_top, "../../.aiignore")["error"]["code"], "invalid_path");
    let the_top = json!({ "project_path": top, "files": [".aiignore"] });
    assert_eq!(call(&below_the_top, "read-repository-files", &the_top)["error"]["code"], "project_not_found");

    assert_eq!(ask(&rooted(granting(package), package), "secret")["content"], "s");
    for root in [top.join("link"), top.join("absent"), repository.beside("")] {
        assert!(ask(&rooted(granting(top), root), "secret").to_string().contains("not a granted directory"));
    }
}

#[test]
fn the_operators_exclusion_file_applies_once_its_directory_is_granted() {
    let (repository, home) = (with_history(&[]), TempDir::new().unwrap());
    let config = home.path().join(".config/repo-reader");
    fs::create_dir_all(&config).unwrap();
    let plugin = Plugin { directories: vec![config.clone(), repository.path.clone()], ..Plugin::default() };
    let entry = json!({ "path": "pkg/a" });
    assert_eq!(read(&plugin, &entry)["content"], "two");
    for (rules, code) in [(&b"pkg/\n"[..], "excluded"), (b"\xFF\xFEp\0", "unavailable")] {
        fs::write(config.join("exclude"), rules).unwrap();
        assert_eq!(read(&plugin, &entry)["error"]["code"], code);
    }
}

#[test]
fn a_linked_worktree_has_its_refs_under_the_paths_of_windows() {
    let repository = with_history(&[]);
    let linked = repository.beside("linked");
    git(&repository.path, &format!("worktree add --quiet --detach {}", linked.display()));
    fs::write(linked.join(".git"), "gitdir: C:/work/project/.git/worktrees/linked\n").unwrap();
    let plugin = Plugin { directories: vec![linked, repository.path.clone()], ..Plugin::default() };
    let request = json!({ "files": [{ "path": "C:/work/linked/pkg/a", "ref": "v1" }] });
    let guest_path = |path: &Path| format!(r"c:\work\{}", path.file_name().unwrap().display());
    let answer = rooted(plugin, r"c:\work\linked").invoke("read-repository-files", &request, &guest_path).unwrap();
    assert!(answer.contains(r#""content":"one""#), "{answer}");
}

#[test]
fn its_hints_are_entries_that_lead_through_a_file() {
    let repositories = Repositories::build();
    let mut plugin = granting(&repositories.path("sample"));
    plugin.variables.push(("REPO_READER_MAX_BYTES".to_owned(), "1500".to_owned()));
    for path in ["lines/450.txt", "lines/long.txt"] {
        let (mut next, mut joined) = (Some(json!({ "path": path })), String::new());
        while let Some(entry) = next {
            let page = read(&plugin, &entry);
            joined += page["content"].as_str().unwrap();
            next = first_object_in(&page["system_instruction"]).inspect(|hinted| {
                let names: Vec<_> = hinted.as_object().unwrap().keys().collect();
                assert_eq!(names, ["path", "ref", "line-start", "line-end", "column-start", "find"]);
            });
        }
        assert_eq!(joined, fs::read_to_string(repositories.path("sample").join(path)).unwrap());
    }
}

#[test]
fn each_tool_is_described_where_wassette_looks() {
    let marker = b"package-docs\x01";
    let component = std::fs::read(repo_reader_host_test::product("repo-reader-plugin.wasm")).unwrap();
    let start = component.windows(marker.len()).rposition(|window| window == marker).unwrap() + marker.len();
    let docs: Value = serde_json::from_slice(&component[start..]).unwrap();
    let functions = docs["worlds"]["plugin"]["func_exports"].as_object().unwrap();
    let tools: Vec<Value> =
        serde_json::from_str(&Reader::new(Options::default()).unwrap().describe("mcp").unwrap()).unwrap();
    assert_eq!(functions.len(), tools.len());
    let mut unnamed = Vec::new();
    for tool in tools {
        let function = tool["name"].as_str().unwrap().replace('_', "-");
        let text = functions[&function]["docs"].as_str().unwrap().replace('-', "_");
        let words: Vec<_> = text.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
        let fields = &tool["inputSchema"]["properties"];
        let names =
            [fields, &fields["files"]["items"]["properties"]].into_iter().filter_map(Value::as_object).flatten();
        unnamed.extend(
            names.filter(|(name, _)| !words.contains(&name.as_str())).map(|(name, _)| format!("{function} {name}")),
        );
    }
    assert!(unnamed.is_empty(), "Name these fields in the comments of facades/plugin/wit/plugin.wit: {unnamed:#?}");
}

#[test]
fn a_grant_answers_to_its_path_its_name_and_its_origin() {
    let repositories = Repositories::build();
    let sample = repositories.path("sample");
    git(&sample, "remote add origin git@git.example.invalid:group/project.git");
    let plugin = Plugin { directories: vec![sample.clone(), repositories.path("edited")], ..Plugin::default() };
    let ask = |project: Option<&str>| {
        call(&plugin, "read-repository-files", &json!({ "project-path": project, "files": [{ "path": "VERSION" }] }))
    };
    for name in [sample.to_str().unwrap(), "sample", "group/project", "."] {
        assert_eq!(ask(Some(name))["repository_files"][0]["content"], "2.0\n", "{name}");
    }
    for name in [None, Some("linked")] {
        let error = ask(name)["error"].take();
        assert_eq!(error["code"], "project_not_found");
        assert!(error["message"].as_str().unwrap().contains("edited"), "{error}");
    }
    assert_eq!(read(&granting(&sample), &json!({ "path": sample.join("VERSION") }))["content"], "2.0\n");
    let ungranted = call(&Plugin::default(), "list-repository-files", &json!({}));
    assert!(ungranted["error"]["message"].as_str().unwrap().contains("grant"), "{ungranted}");
}

#[test]
fn absolute_symlinks_and_fifos_are_refused() {
    let (inside, outside) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    fs::write(outside.path().join("file"), "outside").unwrap();
    symlink(outside.path(), inside.path().join("link")).unwrap();
    assert!(Command::new("mkfifo").arg(inside.path().join("fifo")).status().unwrap().success());
    for (path, code) in [("link/file", "invalid_path"), ("fifo", "unreadable")] {
        assert_eq!(
            read(&rooted(granting(inside.path()), inside.path()), &json!({ "path": path }))["error"]["code"],
            code
        );
    }
}

#[test]
fn a_committed_exclusion_file_holds_though_it_is_not_checked_out() {
    let repository = Repository::init(&[]);
    repository
        .write(".aiignore", "secret.txt\n")
        .write("app/secret.txt", "secret")
        .write("app/open.txt", "open")
        .commit();
    let unchecked = repository.beside("unchecked");
    repository.git(&["clone", "--quiet", "--no-checkout", ".", unchecked.to_str().unwrap()]);
    repository.git(&["sparse-checkout", "set", "--no-cone", "/app/"]);
    for (directory, git_ref) in [(&repository.path, None), (&repository.path, Some("main")), (&unchecked, Some("main"))]
    {
        let ask = |path| read(&granting(directory), &json!({ "path": path, "ref": git_ref }));
        assert_eq!(ask("app/secret.txt")["error"]["code"], "excluded");
        assert_eq!(ask("app/open.txt")["content"], "open");
    }
}

/// `a` says `one` at the tag `v1`, and `two` after it.
fn with_history(flags: &[&str]) -> Repository {
    let repository = Repository::init(flags);
    repository.write("pkg/a", "one").commit();
    repository.git(&["tag", "--annotate", "--message=First", "v1"]);
    repository.write("pkg/a", "two").commit();
    repository.git(&["gc", "--quiet"]);
    repository
}

#[test]
fn refs_are_read_as_far_as_the_grants_reach() {
    let repository = with_history(&["--object-format=sha256"]);
    let [bare, shared, linked] = ["bare.git", "shared", "linked"].map(|name| repository.beside(name));
    git(&repository.path, &format!("clone --quiet --bare . {}", bare.display()));
    git(&repository.path, &format!("clone --quiet --shared . {}", shared.display()));
    git(&repository.path, &format!("worktree add --quiet --detach {}", linked.display()));
    let ask = |directories: &[&Path], path: &str, git_ref: Option<&str>| {
        let plugin = Plugin { directories: directories.iter().map(Into::into).collect(), ..Plugin::default() };
        let request = json!({ "project-path": ".", "files": [{ "path": path, "ref": git_ref }] });
        call(&plugin, "read-repository-files", &request)["repository_files"][0].take()
    };
    let (main, package) = (&*repository.path, &*repository.path.join("pkg"));
    for (directories, path) in
        [(&[&*bare][..], "pkg/a"), (&[&shared, main], "pkg/a"), (&[&linked, main], "pkg/a"), (&[package, main], "a")]
    {
        let contents =
            [Some("v1"), Some("HEAD~1"), None].map(|git_ref| ask(directories, path, git_ref)["content"].take());
        assert_eq!(contents, ["one", "one", "two"], "{directories:?}");
    }
    // `HEAD` may hold exclusion files that are not checked out, so without it the working tree is not served either.
    for (directory, cause) in [(&*shared, "outside"), (&linked, "main clone")] {
        for git_ref in [Some("v1"), None] {
            let error = read(&granting(directory), &json!({ "path": "pkg/a", "ref": git_ref }))["error"].take();
            assert!(error["code"] == "unreadable" && error["message"].as_str().unwrap().contains(cause), "{error}");
        }
    }
    for (directory, path, cause) in [(&*linked, "pkg/a", "grant the main clone"), (package, "a", "not git refs")] {
        let ask = |git_ref| read(&rooted(granting(directory), directory), &json!({ "path": path, "ref": git_ref }));
        let error = ask(Some("v1"))["error"].take();
        assert!(error["code"] == "unsupported" && error["message"].as_str().unwrap().contains(cause), "{error}");
        assert_eq!(ask(None)["content"], "two", "{directory:?}");
    }
    let reftable = with_history(&["--ref-format=reftable"]);
    assert_eq!(
        [Some("v1"), None].map(|git_ref| ask(&[&reftable.path], "pkg/a", git_ref)["content"].take()),
        ["one", "two"]
    );
}

#[test]
fn a_large_blob_is_paged_unless_it_is_a_delta_over_the_limit() {
    let repository = Repository::init(&[]);
    let text: String = (1..=200_000).map(|line| format!("line {line}\n")).collect();
    repository.write("large", &text).commit();
    repository.write("large", text + "more\n").commit();
    repository.git(&["gc", "--quiet"]);
    let mut plugin = granting(&repository.path);
    let line = |plugin: &Plugin, git_ref| read(plugin, &json!({ "path": "large", "ref": git_ref, "line-start": -2 }));
    assert_eq!(line(&plugin, "HEAD~1")["content"], "line 199999\nline 200000\n");
    plugin.variables.push(("REPO_READER_LIMIT_HELD_BYTES".to_owned(), "1000".to_owned()));
    assert_eq!(line(&plugin, "HEAD")["content"], "line 200000\nmore\n");
    assert_eq!(line(&plugin, "HEAD~1")["error"]["code"], "too_large");
}

#[test]
fn a_tree_too_large_for_its_memory_is_an_error_and_not_a_trap() {
    let repository = Repository::init(&[]);
    let blob = repository.write("empty", "").git(&["hash-object", "-w", "empty"]);
    let tree_of = |count: usize, last_line: String| {
        let lines = (0..count).map(|number| format!("100644 blob {}\t{number}\n", blob.trim()));
        repository.write("lines", lines.chain([last_line]).collect::<String>());
        let lines = fs::File::open(repository.path.join("lines")).unwrap();
        let output = repository::git_command(&repository.path).arg("mktree").stdin(lines).output().unwrap();
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    };
    let nested =
        (0..6).fold(tree_of(1, String::new()), |inner, _| tree_of(125_000, format!("040000 tree {inner}\t+\n")));
    for (tree, cause) in [(tree_of(300_000, String::new()), "over 130000 entries"), (nested, "too large or too deep")] {
        let commit = repository.git(&["commit-tree", "-m", "Large", &tree]);
        let answer =
            call(&granting(&repository.path), "list-repository-files", &json!({ "ref": commit.trim(), "depth": 9 }));
        assert!(answer["error"]["message"].as_str().unwrap().contains(cause), "{answer}");
    }
}

#[test]
fn a_wrong_setting_is_named() {
    for (name, value, named) in [("LIMIT_SECONDS", "soon", "LIMIT_SECONDS"), ("MAX_BYTES", "lots", "max-bytes")] {
        let plugin = Plugin { variables: vec![(format!("REPO_READER_{name}"), value.to_owned())], ..Plugin::default() };
        let answer = call(&plugin, "list-repository-files", &json!({}));
        assert!(answer["error"]["message"].as_str().unwrap().contains(named), "{answer}");
    }
}

#[test]
fn paged_listings_are_what_git_shows() {
    const NAMES: [&str; 7] = ["a", "a.b", "a-b", "a0", "build", "x.log", "é"];
    const RULES: [&str; 7] = ["*.log", "!x.log", "build/", "/a0", "a/*", "!a/a", "**/a-b/é"];
    for (seed, (format, version)) in (1..).zip([("sha1", 2), ("sha1", 3), ("sha1", 4), ("sha256", 2), ("sha256", 4)]) {
        let mut random = fastrand::Rng::with_seed(seed);
        let directory = TempDir::new().unwrap();
        let top = directory.path();
        git(top, &format!("init --quiet --object-format={format}"));
        for step in 0..150 {
            let parent: std::path::PathBuf = (0..random.usize(1..4)).map(|_| random.choice(NAMES).unwrap()).collect();
            if fs::create_dir_all(top.join(&parent)).is_err() || step % 10 == 1 {
                continue;
            }
            if step % 10 == 0 {
                let rules: String = (0..3).map(|_| format!("{}\n", random.choice(RULES).unwrap())).collect();
                fs::write(top.join(parent.parent().unwrap()).join(".gitignore"), rules).unwrap();
            }
            let path = parent.join(random.choice(NAMES).unwrap());
            if fs::write(top.join(&path), "").is_ok() && step % 4 == 0 {
                let intent = if version == 3 { " --intent-to-add" } else { "" };
                git(top, &format!("add --force{intent} {}", path.display()));
            }
        }
        git(top, &format!("update-index --index-version {version}"));
        let shown = git(top, "ls-files -z --cached --others --exclude-standard");
        let directories =
            |path: &'_ str| path.match_indices('/').map(|(at, _)| path[..=at].to_owned()).collect::<Vec<_>>();
        let expected: std::collections::BTreeSet<_> = shown
            .split_terminator('\0')
            .flat_map(|path| directories(path).into_iter().chain([path.to_owned()]))
            .collect();

        let mut plugin = granting(top);
        plugin.variables.push(("REPO_READER_MAX_BYTES".to_owned(), "900".to_owned()));
        let (mut next, mut listed) = (Some(json!({})), Vec::new());
        while let Some(mut request) = next {
            request["depth"] = 9.into();
            let page = call(&plugin, "list-repository-files", &request);
            for entry in page["entries"].as_array().unwrap() {
                listed.push(format!(
                    "{}{}",
                    entry["path"].as_str().unwrap(),
                    if entry["type"] == "directory" { "/" } else { "" }
                ));
            }
            next = first_object_in(&page["system_instruction"]);
        }
        assert_eq!(listed, Vec::from_iter(expected), "seed {seed}");
    }
}
