//! The program's history commands, as a person uses them, and which tools it offers.

use std::path::Path;

use repo_reader_host_test::repository::Repository;
use serde_json::Value;

use crate::program::shell;
use crate::rules::numbered;

fn sample() -> Repository {
    let repository = Repository::init(&[]);
    repository.write("src/a b.txt", numbered(300)).write("gone", "bye\n").write("old", numbered(20)).commit();
    repository.git(&["tag", "v1"]);
    repository.git(&["rm", "--quiet", "gone"]);
    repository.git(&["mv", "old", "new"]);
    repository
        .write("src/a b.txt", numbered(300).replace("0\n", "0!\r\n"))
        .write("long", "é".repeat(3000))
        .write("q\"\t", "")
        .commit();
    repository
}

#[track_caller]
fn output(directory: &Path, line: &str) -> String {
    let (status, output, errors) = shell(directory, line);
    assert_eq!((status, errors.as_str()), (0, ""), "{line}");
    output
}

#[test]
fn a_diff_is_gits_and_applies_even_from_small_pages() {
    let repository = sample();
    let run = |line: &str| output(&repository.path.join("src"), line);
    let gits = run(r"git diff v1 HEAD | grep -av '^index \|^similarity ' | sed 's/^\(@@.*@@\).*/\1/'");
    for words in ["v1 HEAD", "v1..HEAD", "v1", "--base v1 --ref HEAD", "--max-bytes 900 v1 HEAD"] {
        assert_eq!(run(&format!("repo-reader diff {words}")), gits, "{words}");
    }
    run("cd .. && repo-reader diff v1 | git apply --reverse --check");
    assert_eq!(run("repo-reader diff --name-status v1"), run("git diff --name-status v1").replace("R100", "R"));
    assert_eq!(run("repo-reader diff --name-only v1 ."), "src/a b.txt\n");
    let stat = " gone | 1 -\n 1 file changed, 0 insertions(+), 1 deletion(-)\n";
    assert_eq!(run("repo-reader diff --stat v1 -- ../gone"), stat);
    assert!(run("repo-reader diff --ref HEAD").starts_with(&run("git log -1 | sed 's/ <.*>//'")));
    assert_eq!(run("repo-reader diff"), "");
    assert_eq!(run("echo 1 > x; git add x; echo 2 > y; repo-reader diff --staged --name-only"), "src/x\n");
    let (status, _, errors) = shell(&repository.path, "repo-reader diff v2");
    assert!(status == 2 && errors.contains("Near refs: v1"), "{errors}");
}

#[test]
fn log_blame_and_refs_look_like_gits() {
    let repository = sample();
    let run = |line: &str| output(&repository.path, line);
    assert_eq!(run("repo-reader log"), run("git log | sed 's/ <.*>//'"));
    for words in ["", "-n 1", "v1..", "v1 -- gone", "src"] {
        assert_eq!(
            run(&format!("repo-reader log --oneline {words}")),
            run(&format!("git log --oneline --abbrev=10 {words}"))
        );
    }
    for words in ["'src/a b.txt'", "-L 8,+5 'src/a b.txt'", "v1 old", "long"] {
        let gits = run(&format!("git blame --root --abbrev=9 {words}"));
        assert_eq!(run(&format!("repo-reader blame --max-bytes 1500 {words}")), gits, "{words}");
    }
    assert_eq!(run("repo-reader blame v1:old:3-4"), run("git blame --root --abbrev=9 -L3,4 v1 old"));
    assert_eq!(run("repo-reader refs --tags"), run("git log -1 --abbrev=10 --format='%h %as tag    v1' v1"));
}

#[test]
fn questions_take_gits_spellings() {
    let repository = sample();
    repository.write("f.py", "def f():\n    return 1\n\n\ndef g():\n    return 2\n").commit();
    repository.write("f.py", "def f():\n    return 1\n\n\ndef g():\n    return 3\n").git(&["add", "--all"]);
    let now = "GIT_COMMITTER_NAME=T GIT_COMMITTER_EMAIL=t@t.invalid GIT_COMMITTER_DATE=\"$(date -R)\"";
    let run = |line: &str| output(&repository.path, line);
    run(&format!("{now} git commit --quiet --author 'Ann <ann@a.invalid>' --message 'fix(g): count a+b'"));
    for (words, count) in [
        ("-3", 3),
        ("HEAD~ -1", 1),
        ("-S bye", 2),
        ("-G'return [23]'", 2),
        ("-i --grep '^FIX(g).* a+b'", 1),
        (r"--grep 'fix\|nothing' -G return", 1),
        ("-E --grep 'fix|Change' -2", 2),
        ("-F --grep a+b -S 'return 3'", 1),
        ("--author ann@", 1),
        (r"--author '^Ann\|Bob'", 1),
        ("-i -G'RETURN [23]'", 2),
        ("--since '2 weeks ago'", 1),
        ("--since=3.days.ago", 1),
        ("--until yesterday", 3),
        ("-s -L 1,2:f.py", 1),
        ("-s -L :g:f.py", 2),
        ("-- gone f.py", 4),
        ("-1 HEAD~ -- f.py", 1),
        ("--follow f.py", 2),
    ] {
        let gits = run(&format!("git log --oneline --abbrev=10 {}", words.replace(":g:", "5,6:")));
        assert_eq!(
            (gits.lines().count(), run(&format!("repo-reader log --oneline {words}"))),
            (count, gits),
            "{words}"
        );
    }
    let plain = r"| grep -av '^index \|^similarity ' | sed 's/^\(@@.*@@\).*/\1/; s/ <.*>//'";
    for words in ["-p", "-p -2", "-p -S bye"] {
        assert_eq!(
            run(&format!("repo-reader log --max-bytes 1500 {words} {plain}")),
            run(&format!("git log {words} {plain}"))
        );
    }
    assert!(run("repo-reader log -1 -L :g").ends_with("@@ -5,2 +5,2 @@\n def g():\n-    return 2\n+    return 3\n"));
    assert!(run("repo-reader log --since banana 2>&1 || true").contains("'2 weeks ago'"));
    let from_outside =
        "here=$PWD; cd /; repo-reader log --root $here --root $here/../other --oneline -p ${here##*/} -1";
    assert_eq!(run(&format!("git init --quiet ../other; {from_outside}")), run("git log --oneline --abbrev=10 -1"));
    assert_eq!(run("repo-reader log --authors"), run("git shortlog -sn HEAD"));
    assert_eq!(run("repo-reader refs --contains v1 | cut -c30-"), "v1\nmain\n");
}

#[cfg(target_os = "linux")]
#[test]
fn on_a_terminal_there_is_colour_and_no_text_drives_it() {
    let (repository, escape) = (Repository::init(&[]), "\x1B]0;title\x07");
    repository.write(&format!("a{escape}"), escape).write("b", escape).git(&["add", "--all"]);
    repository.git(&[
        "commit",
        "--quiet",
        &format!("--author=A{escape}B <a@b.invalid>"),
        "--message",
        &format!("x{escape}\n\n{escape}"),
    ]);
    repository.git(&["tag", "v\u{9B}1"]);
    for words in ["diff --ref HEAD", "diff --stat --ref HEAD", "log", "log --oneline", "blame b", "refs"] {
        let shown =
            output(&repository.path, &format!("script --quiet --return --command 'repo-reader {words}' /dev/null"));
        assert!(
            shown.contains("\x1B[33m") && (shown.contains("␛]0;title␇") || shown.contains("\\u{9b}")),
            "{words}: {shown:?}"
        );
        assert!(!shown.contains("\x1B]") && !shown.contains(['\x07', '\u{9B}']), "{words}: {shown:?}");
    }
    assert!(!output(&repository.path, "repo-reader diff --ref HEAD").contains("\x1B["));
}

fn offered(directory: &Path, flags: &str) -> Vec<String> {
    let hello = r#"{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}"#;
    let messages = format!(
        r#"'{hello}' '{{"jsonrpc":"2.0","method":"notifications/initialized"}}' '{{"jsonrpc":"2.0","id":2,"method":"tools/list"}}'"#
    );
    let replies = output(directory, &format!(r"printf '%s\n' {messages} | repo-reader mcp --log off {flags}"));
    let listed: Value = serde_json::from_str(replies.lines().last().unwrap()).unwrap();
    listed["result"]["tools"].as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn only_the_tools_that_are_wanted_and_can_be_served_are_offered() {
    let (repository, plain) = (sample(), Repository::plain());
    let offers_log = |directory: &Path, flags| offered(directory, flags).contains(&"log_repository".to_owned());
    assert!(offers_log(&repository.path, ""));
    assert!(offers_log(Path::new("/"), ""), "the client may yet give a repository");
    assert!(!offers_log(&plain.path, ""));
    assert!(offers_log(&plain.path, "--gitlab=https://forge.invalid"));
    assert_eq!(
        offered(&repository.path, "--tools diff,read_repository_files"),
        ["read_repository_files", "diff_repository"]
    );

    for (directory, line, part) in [
        (&repository.path, "repo-reader log --tools read", "does not offer log_repository"),
        (&repository.path, "repo-reader schema --tools read,dif", "'dif'"),
        (&repository.path, "repo-reader log HEAD HEAD~1", "A..B"),
        (&repository.path, "repo-reader diff nosuch HEAD", "base 'nosuch'"),
        (&repository.path, "repo-reader log nosuch..HEAD", "base 'nosuch'"),
        (&plain.path, "repo-reader log", "no git repository"),
    ] {
        let (status, _, errors) = shell(directory, line);
        assert!(status == 2 && errors.contains(part), "{line}: {errors}");
    }
}

#[test]
fn the_largest_file_and_the_most_changes_fit_the_default_memory() {
    let repository = Repository::init(&[]);
    let version = |name: &str| String::from_iter((0..100_000).map(|line| format!("{name} {line:038}\n")));
    repository.write("large", version("a")).commit();
    repository.write("large", version("b")).commit();
    let call = |tool: &str, request: &str| -> Value {
        serde_json::from_str(&output(&repository.path, &format!("echo '{request}' | repo-reader call {tool}"))).unwrap()
    };
    let diff = call("diff_repository", r#"{"ref": "HEAD", "max_bytes": 8388608}"#);
    assert_eq!(diff["files"][0]["added"], 100_000);
    assert_eq!(call("blame_repository_file", r#"{"path": "large"}"#)["commits"][0]["lines"][0]["end"], 100_000);

    let directory =
        "seq -f \"100644 blob $(git hash-object -w --stdin </dev/null)\tsome-longer-name-%g.txt\" 1000 | git mktree";
    let commit = |count| {
        format!(
            "git commit-tree -m Many $(seq -f \"40000 tree $({directory})\tsome-directory-%g\" {count} | git mktree)"
        )
    };
    let many = |count| {
        let commit = output(
            &repository.path,
            &format!("git config user.name T; git config user.email t@t.invalid; {}", commit(count)),
        );
        shell(
            &repository.path,
            &format!("echo '{{\"ref\": \"{}\"}}' | repo-reader call diff_repository", commit.trim()),
        )
        .1
    };
    assert!(many(100).contains(r#""changed_files":100000"#));
    assert!(many(101).contains("Over 100000 files differ"));
}
