//! Finds the settings that apply to a repository, in the places and the order of git-config(1).
//!
//! A file that is missing, unreadable or outside a sandbox's grants adds nothing.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use gix_glob::wildmatch::Mode;
use repo_reader_source::Unlimited;

use super::GitDirectory;
use crate::config::{Config, is_true};
use repo_reader_fs::FileSystem;

/// As in git.
const MAX_INCLUDE_DEPTH: usize = 10;
/// Files that include each other several times would otherwise be read without end.
const MAX_FILES: usize = 256;

/// The system's settings, then the user's, the repository's, the working tree's and the environment's.
pub fn read(git: &GitDirectory) -> Config {
    let first = Reader::run(git, None);
    // A condition on the remotes is about all files, so it can only be judged once they have been read.
    if first.asks_for_remotes { Reader::run(git, Some(&first.config)).config } else { first.config }
}

/// `$XDG_CONFIG_HOME/git/NAME`.
pub fn in_user_directory(files: &dyn FileSystem, name: &str) -> Option<PathBuf> {
    let directory = files.variable("XDG_CONFIG_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
    Some(directory.or_else(|| Some(home(files)?.join(".config")))?.join("git").join(name))
}

/// A file in the `etc` of the git that is installed, unless the variable `switch` turns it off.
///
/// Git for Windows keeps `core.autocrlf` there. Homebrew's git has its own `etc` too.
pub fn in_system_directory(files: &dyn FileSystem, name: &str, switch: &str) -> Option<PathBuf> {
    if files.variable(switch).is_some_and(|value| is_true(&value)) {
        return None;
    }
    let search_path = files.variable("PATH").unwrap_or_default();
    let (separator, program) = if search_path.contains(';') { (';', "git.exe") } else { (':', "git") };
    let has_git = |bin: &&Path| bin.has_root() && files.open_ambient_file(&bin.join(program)).is_ok();
    let bin = search_path.split(separator).map(Path::new).find(has_git);
    let prefix = bin.and_then(|bin| bin.ancestors().skip(1).find(|path| !path.ends_with("mingw64")));
    let own = prefix.map(|prefix| prefix.join("etc").join(name)).filter(|path| files.open_ambient_file(path).is_ok());
    own.or_else(|| Some(Path::new("/etc").join(name)))
}

/// A path as a setting gives it, where `~/` is the home directory.
pub fn expand(files: &dyn FileSystem, path: &str) -> Option<PathBuf> {
    path.strip_prefix("~/").map_or(Some(path.into()), |rest| Some(home(files)?.join(rest)))
}

fn home(files: &dyn FileSystem) -> Option<PathBuf> {
    files.variable("HOME").or_else(|| files.variable("USERPROFILE")).map(PathBuf::from)
}

struct Reader<'a> {
    git: &'a GitDirectory,
    config: Config,
    /// The result of a first pass, for conditions on the remotes.
    known: Option<&'a Config>,
    asks_for_remotes: bool,
    files_read: usize,
}

impl<'a> Reader<'a> {
    fn run(git: &'a GitDirectory, known: Option<&'a Config>) -> Self {
        let mut reader = Self { git, config: Config::default(), known, asks_for_remotes: false, files_read: 0 };
        let files = &*git.files;
        let named = |variable| files.variable(variable).map(PathBuf::from);
        let system = in_system_directory(files, "gitconfig", "GIT_CONFIG_NOSYSTEM");
        let system = system.map(|usual| named("GIT_CONFIG_SYSTEM").unwrap_or(usual));
        let users = match named("GIT_CONFIG_GLOBAL") {
            None => [in_user_directory(files, "config"), expand(files, "~/.gitconfig")],
            named => [named, None],
        };
        reader.config.is_partial = users == [None, None];
        system.iter().chain(users.iter().flatten()).for_each(|path| reader.add_file(path, 0));
        reader.add(git.own_config().settings.clone(), &git.common, 0);
        if git.own_config().is_true("extensions.worktreeconfig") {
            reader.add_file(&git.path.join("config.worktree"), 0);
        }
        reader.add(from_environment(files), Path::new(""), 0);
        reader
    }

    fn add_file(&mut self, path: &Path, depth: usize) {
        self.files_read += 1;
        if depth > MAX_INCLUDE_DEPTH || self.files_read > MAX_FILES {
            return;
        }
        match self.git.read(path) {
            Ok(bytes) => {
                let settings = Config::parse(&String::from_utf8_lossy(&bytes)).settings;
                self.add(settings, path.parent().unwrap_or(path), depth);
            }
            Err(error) => self.config.is_partial |= error.kind() == ErrorKind::Unsupported,
        }
    }

    /// Adds the settings of a file in `directory`, with those of each included file in its place.
    fn add(&mut self, settings: Vec<(String, String)>, directory: &Path, depth: usize) {
        for (key, value) in settings {
            let condition = key.strip_prefix("includeif.").and_then(|rest| rest.strip_suffix(".path"));
            if key != "include.path" && !condition.is_some_and(|condition| self.holds(condition, directory)) {
                self.config.settings.push((key, value));
            } else if let Some(path) = expand(&*self.git.files, &value) {
                self.add_file(&directory.join(path), depth + 1);
            }
        }
    }

    /// Judges the condition of an `includeIf`.
    fn holds(&mut self, condition: &str, directory: &Path) -> bool {
        let matches = |pattern: &str, text: &str, mode| {
            gix_glob::wildmatch(pattern.into(), text.into(), mode | Mode::NO_MATCH_SLASH_LITERAL)
        };
        let with_contents = |pattern: &str| format!("{pattern}{}", if pattern.ends_with('/') { "**" } else { "" });
        let (git, files) = (self.git, &*self.git.files);
        match condition.split_once(':').unwrap_or_default() {
            (kind @ ("gitdir" | "gitdir/i"), pattern) => {
                let text = |path: &Path| path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
                let real = |path: &Path| text(&files.real_path(path).unwrap_or(path.to_owned()));
                let pattern = match pattern.split_once('/') {
                    Some(("~", rest)) => format!("{}/{rest}", real(&home(files).unwrap_or("~".into()))),
                    Some((".", rest)) => format!("{}/{rest}", real(directory)),
                    _ if Path::new(pattern).has_root() => pattern.to_owned(),
                    _ => format!("**/{pattern}"),
                };
                let mode = if kind == "gitdir" { Mode::empty() } else { Mode::IGNORE_CASE };
                [real(&git.path), text(&git.path)].iter().any(|path| matches(&with_contents(&pattern), path, mode))
            }
            ("onbranch", pattern) => {
                let head = git.refs(&Unlimited).symbolic_target("HEAD").ok().flatten().unwrap_or_default();
                let branch = head.strip_prefix("refs/heads/");
                branch.is_some_and(|branch| matches(&with_contents(pattern), branch, Mode::empty()))
            }
            ("hasconfig", rest) => rest.strip_prefix("remote.*.url:").is_some_and(|pattern| {
                self.asks_for_remotes = true;
                let mut settings = self.known.iter().flat_map(|known| &known.settings);
                let is_url = |key: &str| key.starts_with("remote.") && key.ends_with(".url");
                settings.any(|(key, url)| is_url(key) && matches(pattern, url, Mode::empty()))
            }),
            _ => false,
        }
    }
}

/// The numbered variables, and then what `git -c` passes to the programs that it starts.
fn from_environment(files: &dyn FileSystem) -> Vec<(String, String)> {
    let count = files.variable("GIT_CONFIG_COUNT").and_then(|count| count.parse().ok()).unwrap_or(0_u32);
    let pair = |n| files.variable(&format!("GIT_CONFIG_KEY_{n}")).zip(files.variable(&format!("GIT_CONFIG_VALUE_{n}")));
    let words = shlex::split(&files.variable("GIT_CONFIG_PARAMETERS").unwrap_or_default()).unwrap_or_default();
    let passed = words.iter().map(|word| word.split_once('=').unwrap_or((word, "true")));
    let settings = (0..count).map_while(pair).chain(passed.map(|(key, value)| (key.to_owned(), value.to_owned())));
    // Only a key's middle part keeps its case.
    let canonical = |key: &str| {
        let (start, end) = (key.find('.')?, key.rfind('.')?);
        Some(key[..start].to_lowercase() + &key[start..end] + &key[end..].to_lowercase())
    };
    settings.filter_map(|(key, value)| Some((canonical(&key)?, value))).collect()
}
