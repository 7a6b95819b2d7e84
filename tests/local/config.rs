//! Settings come from where git takes them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use repo_reader_fixtures::repository::Repository;
use repo_reader_local::fs::{Directory, Disk, FileSystem, OpenFile};
use repo_reader_local::git::GitDirectory;

/// The disk, with an environment of its own.
struct WithVariables(HashMap<String, String>);

impl FileSystem for WithVariables {
    fn open_ambient_directory(&self, path: &Path) -> io::Result<Arc<dyn Directory>> {
        Disk.open_ambient_directory(path)
    }

    fn open_ambient_file(&self, path: &Path) -> io::Result<Arc<dyn OpenFile>> {
        Disk.open_ambient_file(path)
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        Disk.real_path(path)
    }

    fn variable(&self, name: &str) -> Option<String> {
        self.0.get(name).cloned()
    }
}

fn git_directory(repository: &Repository, variables: &HashMap<String, String>) -> GitDirectory {
    GitDirectory::at(Arc::new(WithVariables(variables.clone())), repository.path.join(".git"))
}

fn write_beside(repository: &Repository, name: &str, text: &str) -> String {
    let path = repository.beside(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, text).unwrap();
    path.to_str().unwrap().to_owned()
}

#[test]
fn every_place_and_kind_of_include_gives_gits_value() {
    let repository = Repository::init(&[]);
    let write = |name: &str, text: &str| write_beside(&repository, name, text);
    // Each place sets its own key and those of all stronger places, so every step of the order shows.
    let places = ["system", "xdg", "home", "local", "worktree", "count", "parameters"];
    let from = |place: usize, name: &str| {
        String::from_iter(places[place..].iter().map(|key| format!("[t]\n{key} = {name}\n")))
    };
    let conditions = [
        "gitdir:~/project/",
        "gitdir:./project/.git",
        "gitdir:project/",
        "gitdir:PROJECT/",
        "gitdir/i:PROJECT/",
        "gitdir:/elsewhere/",
        "gitdir:project",
        "onbranch:ma*",
        "onbranch:other",
        "hasconfig:remote.*.url:https://example.invalid/**",
        "hasconfig:remote.*.url:https://example.invalid/*",
        "unknown:x",
    ];
    let mut home = from(2, "home") + "[t]\nbefore = home\n[include]\npath = ~/d/a\npath = gone\n[t]\nafter = home\n";
    for (number, condition) in conditions.iter().enumerate() {
        write(&format!("if{number}"), &format!("[t]\nif{number} = yes\n"));
        home += &format!("[includeIf \"{condition}\"]\npath = if{number}\n");
    }
    write(".gitconfig", &home);
    write("d/a", "[include]\npath = b\n");
    write("d/b", "[t]\nbefore = included\nafter = included\n");
    write(".config/git/config", &from(1, "xdg"));
    write("other/git/config", &from(1, "other xdg"));
    let (system, global) = (write("system", &from(0, "system")), write("global", &from(1, "global")));
    repository.git(&["config", "extensions.worktreeConfig", "true"]);
    repository.git(&["remote", "add", "origin", "https://example.invalid/group/project"]);
    let local = fs::read_to_string(repository.path.join(".git/config")).unwrap() + &from(3, "local");
    repository.write(".git/config", local).write(".git/config.worktree", from(4, "worktree"));

    let (top, other) = (repository.path.parent().unwrap().to_str().unwrap(), repository.beside("other"));
    let counted = [
        ("GIT_CONFIG_COUNT", "2"),
        ("GIT_CONFIG_KEY_0", "T.Count"),
        ("GIT_CONFIG_VALUE_0", "count"),
        ("GIT_CONFIG_KEY_1", "t.parameters"),
        ("GIT_CONFIG_VALUE_1", "count"),
        ("GIT_CONFIG_PARAMETERS", r"'t.parameters'='it'\''s = so'"),
    ];
    let cases: [&[_]; 5] = [
        &[],
        &counted,
        &[("GIT_CONFIG_NOSYSTEM", "1")],
        &[("GIT_CONFIG_GLOBAL", &global)],
        &[("XDG_CONFIG_HOME", other.to_str().unwrap())],
    ];
    let numbered = (0..conditions.len()).map(|number| format!("if{number}"));
    let keys = Vec::from_iter(places.into_iter().chain(["before", "after"]).map(String::from).chain(numbered));
    for case in cases {
        let path = std::env::var("PATH").unwrap();
        let always = [("HOME", top), ("GIT_CONFIG_SYSTEM", &system), ("PATH", &path)];
        let variables = always.iter().chain(case).map(|&(name, value)| (name.into(), value.into())).collect();
        let ours = git_directory(&repository, &variables);
        let mut git = std::process::Command::new("git");
        let listed = git.current_dir(&repository.path).env_clear().envs(&variables).args(["config", "--list"]);
        let listed = String::from_utf8(listed.output().unwrap().stdout).unwrap();
        let expected: HashMap<_, _> = listed.lines().filter_map(|line| line.split_once('=')).collect();
        assert_eq!(expected["t.worktree"], "worktree");
        for key in keys.iter().map(|key| format!("t.{key}")) {
            assert_eq!(ours.config().get(&key), expected.get(&*key).copied(), "{key} with {case:?}");
        }
    }
}

#[test]
fn the_systems_file_is_that_of_the_installed_git_and_a_loop_of_includes_ends() {
    let repository = Repository::init(&[]);
    write_beside(&repository, "Git/cmd/git.exe", "");
    let looping = "[core]\nautocrlf = true\n[extensions]\nobjectFormat = sha256\n[include]\n".to_owned();
    write_beside(&repository, "Git/etc/gitconfig", &(looping + &"path = gitconfig\n".repeat(20)));
    let path = format!("/nowhere;{}", repository.beside("Git/cmd").display());
    let git = git_directory(&repository, &HashMap::from([("PATH".to_owned(), path)]));
    assert!(git.config().is_true("core.autocrlf"));
    // Only a repository's own file gives its format.
    assert_eq!(git.hash_kind().len_in_hex(), 40);
}
