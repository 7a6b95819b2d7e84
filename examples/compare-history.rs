//! Compares the history tools with git on a real repository, and prints how far they agree.
//!
//! ```sh
//! cargo run --example compare-history -- PROGRAM REPOSITORY [PART...]
//! ```
//!
//! The parts are `commits`, `tags`, `log`, `blame`, `refs` and `questions`; the default is all. It fails if the
//! diff law does not hold, or if the changed paths are not git's.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use fastrand::Rng;
use repo_reader_fixtures::history::{self as oracle, BLAME, Call, DIFF, LOG, REFS, Status, text};
use repo_reader_fixtures::repository::git;
use serde_json::{Value, json};

const COMMITS: usize = 200;
const TAG_PAIRS: usize = 20;
const FILES: usize = 30;
const DIRECTORIES: usize = 10;
const CASES: usize = 50;
/// A pattern is looked for in a range of so many first parents, since git is slow at it.
const PATTERN_DEPTH: usize = 60;
const LARGEST_BUDGET: usize = 8 << 20;

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let program = arguments.next().context("give the path of the repo-reader program")?;
    let repository = PathBuf::from(arguments.next().context("give the path of a repository")?);
    let mut parts: Vec<_> = arguments.collect();
    if parts.is_empty() {
        parts = ["commits", "tags", "log", "blame", "refs", "questions"].map(String::from).into();
    }
    let call = |tool: &str, request: &Value| {
        let mut command = Command::new(&program);
        // Git hides no file, so neither must the tools.
        command.args(["call", tool, "--root"]).arg(&repository).env("REPO_READER_BUILTIN_EXCLUSIONS", "false");
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("the program starts");
        write!(child.stdin.as_ref().expect("a pipe"), "{request}").expect("the program reads its request");
        String::from_utf8_lossy(&child.wait_with_output().expect("the program ends").stdout).trim_end().to_owned()
    };
    let comparison = Comparison { repository: &repository, call: &call };
    for part in parts {
        let verdict = match part.as_str() {
            "commits" => comparison.diffs(&comparison.commits()),
            "tags" => comparison.diffs(&comparison.tag_pairs()),
            "log" => comparison.logs(),
            "blame" => comparison.blame(),
            "refs" => comparison.refs(),
            "questions" => comparison.questions(),
            _ => bail!("there is no part {part}"),
        };
        println!("{part}: {}", verdict?);
    }
    Ok(())
}

struct Comparison<'a> {
    repository: &'a Path,
    call: Call<'a>,
}

/// Two commits. A commit that is shown by itself has no `base` in its request.
struct Pair {
    old: String,
    new: String,
    is_shown: bool,
}

/// `count` items, evenly spread.
fn sample<T>(all: Vec<T>, count: usize) -> Vec<T> {
    let step = (all.len() / count).max(1);
    all.into_iter().step_by(step).take(count).collect()
}

fn share(part: usize, whole: usize) -> String {
    format!("{part} of {whole} ({:.2}%)", 100.0 * part as f64 / whole.max(1) as f64)
}

impl Comparison<'_> {
    fn lines(&self, arguments: &[&str]) -> Vec<String> {
        String::from_utf8_lossy(&git(self.repository, arguments)).lines().map(str::to_owned).collect()
    }

    fn commits(&self) -> Vec<Pair> {
        let commits = sample(self.lines(&["rev-list", "--min-parents=1", "HEAD"]), COMMITS);
        commits.into_iter().map(|new| Pair { old: format!("{new}^"), new, is_shown: true }).collect()
    }

    /// Neighbours among the tags that `HEAD` has.
    fn tag_pairs(&self) -> Vec<Pair> {
        let tags = self.lines(&["tag", "--merged", "HEAD", "--sort=creatordate"]);
        let pair = |tags: &[String]| Pair { old: tags[0].clone(), new: tags[1].clone(), is_shown: false };
        sample(tags.windows(2).map(pair).collect(), TAG_PAIRS)
    }

    fn diffs(&self, pairs: &[Pair]) -> Result<String> {
        let (mut lawful, mut all_files, mut renames, mut same_renames, mut own_renames) = (0, 0, 0, 0, 0);
        let (mut our_bytes, mut git_bytes, mut worst, mut in_one_call) = (0, 0, 0.0_f64, 0);
        for Pair { old, new, is_shown } in pairs {
            let request =
                |max_bytes: usize| json!({ "base": (!is_shown).then_some(old), "ref": new, "max_bytes": max_bytes });
            let files = oracle::changed_files(self.call, &request(30_000))?;
            let without_marks = |files: &[Value]| {
                Vec::from_iter(files.iter().map(|file| (file["path"].clone(), file["patch"].clone())))
            };
            let in_small_pages = oracle::changed_files(self.call, &request(2000))?;
            ensure!(without_marks(&files) == without_marks(&in_small_pages), "{old}..{new} depends on the budget");
            lawful += oracle::check_diff_law(self.repository, old, new, &in_small_pages)?;
            all_files += files.len();

            let (ours, gits) = (oracle::statuses(&files), oracle::statuses_by_git(self.repository, &[old, new]));
            let paths = |all: &[Status]| {
                BTreeSet::from_iter(all.iter().flat_map(|(_, old, new)| old.iter().chain([new])).cloned())
            };
            ensure!(paths(&ours) == paths(&gits), "{old}..{new} has other paths than git's");
            renames += gits.iter().filter(|status| status.0 == 'R').count();
            own_renames += ours.iter().filter(|status| status.0 == 'R').count();
            same_renames += gits.iter().filter(|status| status.0 == 'R' && ours.contains(status)).count();

            let by_git = if *is_shown { ["show", "--diff-merges=first-parent", new] } else { ["diff", old, new] };
            let (ours, gits) = ((self.call)(DIFF, &request(LARGEST_BUDGET)).len(), git(self.repository, &by_git).len());
            (our_bytes, git_bytes) = (our_bytes + ours, git_bytes + gits);
            worst = worst.max(if gits > 0 { ours as f64 / gits as f64 } else { 0.0 });
            in_one_call += usize::from(ours <= 29_000);
        }
        Ok(format!(
            "{} diffs have git's paths; the law holds for all {lawful} UTF-8 files with a patch, of {all_files}; \
             git's renames found: {}, and {} others; bytes over git's: {:.2} in all, {worst:.2} at worst; \
             {in_one_call} fit the default budget",
            pairs.len(),
            share(same_renames, renames),
            own_renames - same_renames,
            our_bytes as f64 / git_bytes as f64,
        ))
    }

    /// A file's log may go on past a rename, where git's does not, so those commits are left aside.
    fn logs(&self) -> Result<String> {
        let directories = sample(self.lines(&["ls-tree", "-r", "-d", "--name-only", "HEAD"]), DIRECTORIES);
        let paths: Vec<_> = directories.into_iter().chain(self.files()).collect();
        let mut cases = vec![("HEAD".to_owned(), None)];
        cases.extend(paths.iter().map(|path| ("HEAD".to_owned(), Some(path))));
        for (Pair { old, new, .. }, path) in self.tag_pairs().iter().zip(paths.iter().cycle()) {
            cases.extend([(format!("{old}..{new}"), None), (format!("{old}..HEAD"), Some(path))]);
        }
        let (mut equal, mut commits, mut followed) = (0, 0, 0);
        for (range, path) in &cases {
            let request = json!({ "ref": range, "path": path, "max_results": 100_000, "max_bytes": 100_000 });
            let mut ours = oracle::items(self.call, LOG, &request, "commits")?;
            let count = ours.len();
            let arguments: Vec<_> = [range, "--"].into_iter().chain(path.map(String::as_str)).collect();
            let gits = oracle::log_lines_by_git(self.repository, &arguments);
            // A commit that moved the file away from this path, before it came back, is in both logs.
            let is_gits = |commit: &Value| gits.iter().any(|line| line.starts_with(text(&commit["commit"])));
            let has_path = |own: &Value| Some(text(own)) == path.map(String::as_str);
            ours.retain(|commit| commit.get("path").is_none_or(has_path) || is_gits(commit));
            followed += usize::from(ours.len() < count);
            commits += gits.len();
            match oracle::log_lines(&ours) {
                ours if ours == gits => equal += 1,
                ours => {
                    let place = ours.iter().zip(&gits).take_while(|(ours, gits)| ours == gits).count();
                    eprintln!("log {arguments:?} has {:?} where git has {:?}", ours.get(place), gits.get(place));
                }
            }
        }
        Ok(format!("{} equal git's, with {commits} commits; {followed} go on past a rename", share(equal, cases.len())))
    }

    fn files(&self) -> Vec<String> {
        let text_files = self.lines(&["grep", "-I", "--name-only", "", "HEAD"]);
        sample(text_files.iter().filter_map(|name| Some(name.strip_prefix("HEAD:")?.to_owned())).collect(), FILES)
    }

    fn blame(&self) -> Result<String> {
        let (mut same, mut lines, files) = (0, 0, self.files());
        for path in &files {
            let request = json!({ "ref": "HEAD", "path": path, "ignore_revs": false });
            let ours = oracle::blamed_lines(&oracle::items(self.call, BLAME, &request, "commits")?)?;
            let gits = oracle::blamed_lines_by_git(self.repository, &["HEAD", "--", path]);
            ensure!(ours.keys().eq(gits.keys()), "{path} has other lines than git's");
            same += ours.iter().filter(|(line, commit)| gits[line] == **commit).count();
            lines += gits.len();
        }
        Ok(format!("{} lines in {} files agree with git", share(same, lines), files.len()))
    }

    fn refs(&self) -> Result<String> {
        let ours = oracle::ref_lines(&oracle::items(self.call, REFS, &json!({}), "refs")?);
        let gits = oracle::ref_lines_by_git(self.repository);
        ensure!(ours == gits, "refs differ from git's: {:?}", ours.iter().zip(&gits).find(|(ours, gits)| ours != gits));
        Ok(format!("all {} equal git's, in its order", gits.len()))
    }

    /// Random cases of each filter, drawn from the repository's own commits and definitions.
    fn questions(&self) -> Result<String> {
        let (mut random, mut verdicts) = (Rng::with_seed(1), Vec::new());
        let (commits, files) = (self.lines(&["rev-list", "--no-merges", "HEAD"]), self.definitions()?);
        for kind in ["message", "author", "dates", "pattern", "regex", "symbol", "contains"] {
            let (mut cases, mut equal, mut found) = (0, 0, 0);
            while cases < CASES {
                let commit = &commits[random.usize(..commits.len())];
                let Some((request, arguments)) = self.case(kind, commit, &files, &mut random) else { continue };
                let (tool, list, key) =
                    if kind == "contains" { (REFS, "refs", "name") } else { (LOG, "commits", "commit") };
                let items = oracle::items(self.call, tool, &request, list)?;
                let mut ours = Vec::from_iter(items.iter().map(|item| text(&item[key]).to_owned()));
                let mut gits = self.lines(&Vec::from_iter(arguments.iter().map(String::as_str)));
                // Git gives the commits of some lines in the order of their graph.
                [&mut ours, &mut gits].into_iter().filter(|_| kind == "symbol").for_each(|ids| ids.sort());
                (cases, equal, found) = (cases + 1, equal + usize::from(ours == gits), found + gits.len());
                if ours != gits {
                    let only = |own: &[String], other: &[String]| {
                        Vec::from_iter(own.iter().filter(|id| !other.contains(id)).cloned())
                    };
                    eprintln!(
                        "{request} has {:?} where git {arguments:?} has {:?}",
                        only(&ours, &gits),
                        only(&gits, &ours)
                    );
                }
            }
            verdicts.push(format!("{kind} {equal} of {cases} ({found} results)"));
        }
        Ok(verdicts.join(", "))
    }

    /// A request, and the arguments that ask git the same. None if this commit has nothing to draw on.
    fn case(&self, kind: &str, commit: &str, definitions: &[Value], random: &mut Rng) -> Option<(Value, Vec<String>)> {
        let shown =
            |format: &str| self.lines(&["show", "--no-patch", &format!("--format={format}"), commit]).join("\n");
        let mut word_of = |text: String| {
            let words = text.split(|each: char| !each.is_ascii_alphanumeric() && each != '_');
            random.choice(Vec::from_iter(words.filter(|word| word.len() > 4))).map(str::to_owned)
        };
        let (mut request, flags) = match kind {
            "message" => word_of(shown("%B"))
                .map(|word| (json!({ "message": word }), vec!["-i".into(), format!("--grep={word}")]))?,
            "author" => word_of(shown("%aN %aE"))
                .map(|word| (json!({ "author": word }), vec!["-i".into(), format!("--author={word}")]))?,
            "dates" => {
                let (since, until) = (shown("%cI"), format!("{}-12-31T23:59:59-12:00", shown("%cs").get(..4)?));
                (
                    json!({ "since": since, "until": until }),
                    vec![format!("--since={since}"), format!("--until={until}")],
                )
            }
            "pattern" | "regex" => {
                let patch = self.lines(&["show", "--format=", "--unified=0", commit]);
                let word =
                    word_of(Vec::from_iter(patch.into_iter().filter(|line| line.starts_with(['+', '-']))).join("\n"))?;
                let older = self.lines(&["rev-list", "--first-parent", &format!("-{PATTERN_DEPTH}"), commit]);
                let range = older.get(PATTERN_DEPTH - 1).map_or(commit.to_owned(), |base| format!("{base}..{commit}"));
                let (pattern, flag) = if kind == "regex" { (format!("{word}[^a-z]"), "-G") } else { (word, "-S") };
                (
                    json!({ "ref": range, "pattern": pattern, "regex": kind == "regex" }),
                    vec![format!("{flag}{pattern}"), range],
                )
            }
            "symbol" => {
                let found = random.choice(definitions)?;
                let (path, lines) = (text(&found["path"]), format!("{},{}", found["line_start"], found["line_end"]));
                (
                    json!({ "ref": "HEAD", "path": path, "symbol": found["symbol"] }),
                    vec!["--no-patch".into(), format!("-L{lines}:{path}")],
                )
            }
            _ => {
                let arguments = ["tag", "--sort=creatordate", "--contains", commit].map(String::from);
                return Some((json!({ "kind": "tag", "contains": commit }), arguments.into()));
            }
        };
        request["max_results"] = json!(1000);
        Some((request, [vec!["log".to_owned(), "--format=%H".to_owned()], flags].concat()))
    }

    /// The functions and methods whose names are unique in their file, with the lines that reading gives them.
    fn definitions(&self) -> Result<Vec<Value>> {
        let mut definitions = Vec::new();
        for path in sample(self.lines(&["ls-tree", "-r", "--name-only", "HEAD"]), 300) {
            let answer: Value =
                serde_json::from_str(&(self.call)("outline_repository", &json!({ "ref": "HEAD", "path": path })))?;
            let all = answer["files"][0]["symbols"].as_array().cloned().unwrap_or_default();
            let is_unique = |own: &&Value| all.iter().filter(|other| other["symbol"] == own["symbol"]).count() == 1;
            for mut each in
                all.iter().filter(is_unique).filter(|it| it["kind"] == "function" || it["kind"] == "method").cloned()
            {
                each["path"] = json!(path);
                definitions.push(each);
            }
        }
        ensure!(!definitions.is_empty(), "no definitions were found");
        Ok(definitions)
    }
}
