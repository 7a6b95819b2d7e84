//! The `repo-reader` program, as a person uses it.

use std::path::Path;
use std::process::{Command, Stdio};

use repo_reader_host_test::bare::BareCore;
use repo_reader_host_test::program;
use repo_reader_host_test::repository::Repository;

use crate::rules::numbered;

/// Runs a shell line in which `repo-reader` is the program: its status, output and errors.
pub fn shell(directory: &Path, line: &str) -> (i32, String, String) {
    let path = format!("{}:{}", program().parent().unwrap().display(), std::env::var("PATH").unwrap());
    let mut command = Command::new("bash");
    command
        .args(["-o", "pipefail", "-c", line])
        .current_dir(directory)
        .env("PATH", path)
        .env("TERM", "xterm")
        .stdin(Stdio::null());
    let output = command.env_remove("NO_COLOR").env_remove("CLICOLOR").output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

fn sample() -> Repository {
    let repository = Repository::init(&[]);
    repository.write("src/it's.txt", numbered(250)).write("top.txt", "old\rmac").write("12:30", "noon\n").commit();
    repository.write("top.txt", "\x1B]0;title\x07\r\n");
    repository
}

#[test]
fn paths_are_from_the_current_directory_and_ranges_follow_a_colon() {
    let repository = sample();
    let run = |line| shell(&repository.path.join("src"), line);
    assert_eq!(run("repo-reader read \"it's.txt:9-10\"").1, " 9  line 9\n10  line 10\n");
    assert_eq!(
        run("repo-reader read \"it's.txt:-1\" ../12:30").1,
        "==> it's.txt <==\n250  line 250\n==> ../12:30 <==\n1  noon\n"
    );
    assert_eq!(run("repo-reader read --ref HEAD ../top.txt"), (0, "1  old\n2  mac\n".into(), String::new()));
    assert_eq!(shell(&repository.beside(""), "repo-reader read --root project project/12:30").1, "1  noon\n");
    assert!(run("repo-reader read --format xml ../12:30").1.starts_with("<repository_files>"));
}

#[test]
fn the_hint_is_the_next_command() {
    let repository = sample();
    repository.write("src/it's.txt", format!("{}{}\n", numbered(250), "x".repeat(70_000)));
    let mut line = "repo-reader read \"it's.txt\" --find 'line 2' --ref :worktree".to_owned();
    let (mut pages, mut exes) = (0, 0);
    loop {
        let (status, output, errors) = shell(&repository.path.join("src"), &line);
        assert_eq!(status, 0, "{errors}");
        (pages, exes) = (pages + 1, exes + output.matches('x').count());
        let Some((_, next)) = errors.split_once("Next: ") else { break };
        line = next.to_owned();
    }
    assert_eq!((pages, exes), (3, 70_000));
}

#[test]
fn a_named_range_is_printed_whole_whatever_the_budget() {
    let repository = sample();
    let text = format!("{}{}\r\n{}last", numbered(9000), "é".repeat(70_000), numbered(9000));
    repository.write("long", &text).write("twin", &text).commit();
    let run = |line: &str| shell(&repository.path, line);
    let numbered = |filter: &str| run(&format!("nl -ba -w5 -s'  ' long | sed -n '{filter}p'")).1;
    for (words, lines) in [
        ("long:1-", "1,$"),
        ("long#L3-L12000", "3,12000"),
        ("HEAD:long:-9500", "8503,$"),
        ("--max-bytes 700 long:8990-10001", "8990,10001"),
        ("-n 10000 long:5", "5,10004"),
    ] {
        let (status, output, _) = run(&format!("repo-reader read {words}"));
        assert!((status, output) == (0, numbered(lines)), "{words}");
    }
    let all = numbered("1,$");
    assert!(
        run("repo-reader read --max-bytes 850 long:1- twin:1-").1 == format!("==> long <==\n{all}==> twin <==\n{all}")
    );
}

#[test]
fn a_file_may_be_named_as_git_or_a_compiler_would() {
    let repository = sample();
    repository.write("top.txt", "new\n").commit();
    let run = |line| shell(&repository.path.join("src"), line).1;
    assert_eq!(run("repo-reader read HEAD~1:top.txt:2"), "2  mac\n");
    assert_eq!(run("repo-reader read HEAD:../top.txt"), "1  new\n");
    assert_eq!(run("repo-reader read HEAD:12:30:1-1"), "1  noon\n");
    assert_eq!(run("repo-reader read :worktree:top.txt"), "1  new\n");
    assert_eq!(run("repo-reader read \"it's.txt:250:7\""), "250  line 250\n");
    assert_eq!(run("repo-reader read \"it's.txt:9-8\""), "8  line 8\n9  line 9\n");
    assert_eq!(run("cd ../..; HOME=$PWD; cd /; repo-reader read --root '~/project' '~/project/top.txt'"), "1  new\n");
}

#[test]
fn a_note_goes_to_standard_error_and_leaves_the_status_alone() {
    let (status, output, errors) = shell(&sample().path, "repo-reader search 'dusk|night'");
    assert!(
        status == 1 && output.is_empty() && errors.starts_with("note: ") && errors.ends_with("Add --regex.\n"),
        "{errors}"
    );
}

#[test]
fn the_exit_status_says_how_much_was_served() {
    let repository = sample();
    let run = |line| shell(&repository.path, line);
    let (status, output, errors) = run("repo-reader read top.tx 12:30");
    assert_eq!(
        (status, output.contains("noon"), errors.as_str()),
        (1, true, "repo-reader: top.tx: No file has this path. Near paths: top.txt\n")
    );
    assert_eq!(run("echo '{\"files\": \"12:30\"}' | repo-reader call read_repository_files").0, 0);
    assert_eq!(run("echo '{\"files\": \"12:30\"}' | REPO_READER_EXCLUDE='12*' repo-reader call read_repository_files --exclude x").0, 1);
    assert_eq!(run("repo-reader --exclude '12*' read --exclude x 12:30").0, 1);
    for line in [
        "echo '{' | repo-reader call read_repository_files",
        "repo-reader call other",
        "repo-reader read --root absent a",
        "repo-reader read --max-bytes x a",
    ] {
        assert_eq!(run(line).0, 2, "{line}");
    }
}

#[test]
fn a_closed_pipe_is_quiet() {
    let repository = sample();
    repository.write("long", numbered(200_000));
    let expected = (0, "     1  line 1\n".to_owned(), String::new());
    assert_eq!(shell(&repository.path, "repo-reader read --max-bytes 8000000 long:1- | head -n 1"), expected);
}

#[cfg(target_os = "linux")]
#[test]
fn a_terminal_gets_colour_and_no_control_characters_of_the_files() {
    let repository = sample();
    let on_terminal =
        |line: &str| shell(&repository.path, &format!("script --quiet --return --command '{line}' /dev/null")).1;
    assert_eq!(on_terminal("repo-reader read top.txt"), "\x1B[32m1\x1B[0m  ␛]0;title␇\r\n");
    assert_eq!(on_terminal("NO_COLOR=1 repo-reader read top.txt"), "1  ␛]0;title␇\r\n");
    assert!(on_terminal("repo-reader search -i OO").ends_with(":n\x1B[1m\x1B[31moo\x1B[0mn\r\n"));
    assert!(!on_terminal("repo-reader read --format text top.txt").contains('\x1B'));
    assert_eq!(shell(&repository.path, "repo-reader read top.txt").1, "1  \x1B]0;title\x07\r\n");
}

#[test]
fn help_names_every_setting_and_completions_load() {
    let repository = sample();
    let help = shell(&repository.path, "repo-reader read --help").1;
    // The spelling of hints is for facades to choose.
    for name in BareCore::new(repository.source(), &[]).setting_names().iter().filter(|name| *name != "hint-style") {
        let variable = format!("REPO_READER_{}", name.to_uppercase().replace('-', "_"));
        assert!(help.contains(&format!("--{name} ")) && help.contains(&variable), "{name}");
    }
    let short = shell(&repository.path, "repo-reader search -h").1;
    assert!(short.find("--regex").unwrap() < short.find("--root").unwrap() && !short.contains("--limit"), "{short}");
    assert!(help.find("--find").unwrap() < help.find("--root").unwrap());
    assert!(
        shell(&repository.path, "source <(repo-reader completions bash) && complete -p repo-reader")
            .1
            .contains("_repo")
    );
}

#[test]
fn list_and_search_look_like_git() {
    let repository = sample();
    repository.write("top.txt", "line 7\n").write("src/more/a.txt", numbered(3000)).commit();
    let cases = [
        ("search 'line 7'", "grep -n 'line 7'"),
        ("search -i -C 2 --ref HEAD 'LINE 24' .. ", "grep -n -i -C 2 'LINE 24' HEAD -- .."),
        ("search -E '[0-9]$' more", "grep -n -E '[0-9]$' more"),
        ("search -l line", "grep -l line"),
        ("search -nF -r HEAD -g 'a.*' 'line 77'", "grep -nF 'line 77' HEAD -- '*/a.*'"),
        ("search -c 'line 2' more ../top.txt \"it's.txt\"", "grep -c 'line 2' more ../top.txt \"it's.txt\""),
        ("search -w 'line 24' ..", "grep -n -w 'line 24' .."),
        ("search -w -E '2|24' more", "grep -n -w -E '2|24' more"),
        ("search -A 3 -E '[037]$' ..", "grep -n -A 3 -E '[037]$' .."),
        ("search -B 3 -E '[016]$' ..", "grep -n -B 3 -E '[016]$' .."),
        ("search -B 4 -A 1 -E '0[027]$' --max-bytes 900 ..", "grep -n -B 4 -A 1 -E '0[027]$' .."),
        (r"grep 'line 2\(4\|5\)0*$' HEAD -- ..", r"grep -n 'line 2\(4\|5\)0*$' HEAD -- .."),
        ("grep -c 'l.*e 7+*(*$'", "grep -c 'l.*e 7+*(*$'"),
        ("grep -F 'l.ne' 2>/dev/null", "grep -F 'l.ne'"),
        ("grep -rn -e 'line 7' more", "grep -n -e 'line 7' more"),
        ("grep 'line 7' -- '*.txt'", "grep -n 'line 7' -- '*.txt'"),
        ("search absent", "grep -n absent"),
        ("list --glob '*.txt' ..", "ls-files '../*.txt'"),
    ];
    for (ours, gits) in cases {
        let run = |line: String| shell(&repository.path.join("src"), &line);
        assert_eq!(run(format!("repo-reader {ours}")), run(format!("git {gits}")), "{ours}");
    }
    assert_eq!(shell(&repository.path, "repo-reader list").1, "12:30\nsrc/\ntop.txt\n");
    assert_eq!(shell(&repository.path, "repo-reader list top.txt src/more").1, "src/more/a.txt\ntop.txt\n");
    let (status, _, complaint) = shell(&repository.path, "repo-reader search -E '('");
    assert_eq!((status, &complaint), (2, &shell(&repository.path, "repo-reader search -w -E '('").2));
    let (status, output, _) = shell(&repository.path, "repo-reader search -w 'a|b'");
    assert_eq!((status, output), (1, String::new()));
}

#[test]
fn show_gives_a_commit_or_a_whole_file() {
    let repository = sample();
    repository.commit();
    let run = |line| shell(&repository.path, line);
    assert!(run("repo-reader show").1.contains("+++ b/top.txt"));
    assert_eq!(run("repo-reader show"), run("repo-reader diff --ref HEAD"));
    assert_eq!(run("repo-reader show --stat HEAD~1 -- src"), run("repo-reader diff --stat --ref HEAD~1 -- src"));
    assert_eq!(run("repo-reader show \"HEAD:src/it's.txt\"").1.lines().count(), 250);
}

#[test]
fn search_shows_matches_across_lines_other_readings_rankings_and_uses() {
    let repository = Repository::init(&[]);
    repository.write("app/cart.py", "def add_item(item):\n    pass\n\ndef main():\n    add_item(1)\n").commit();
    let run = |line: &str| shell(&repository.path, &format!("repo-reader search {line}"));
    let across = "app/cart.py:1:def add_item(item):\napp/cart.py:2:    pass\napp/cart.py-3-\n";
    assert_eq!(run(r"-U -E -A 1 ':\s+pass'").1, across);
    let (status, output, errors) = run("'mian|pass'");
    assert!(status == 1 && output.is_empty() && errors.contains("With --regex:\napp/cart.py:2:    pass\n"), "{errors}");
    assert!(run("--query 'add item' app").1.starts_with("app/cart.py:1-2 add_item\n1  def add_item(item):\n"));
    assert_eq!(run("-l --query 'add item'").1, "app/cart.py\n");
    let (_, uses, remarks) = run("--symbol add_item --use call app");
    assert_eq!((&*uses, &*remarks), ("app/cart.py:5:    add_item(1)\n", "add_item in app/cart.py:1-2\n"));
}
