//! Directories that mean the same to every product: the operator's own, and the system's.

use std::path::PathBuf;

/// The operator's configuration, below their home directory.
pub const CONFIG_DIRECTORY: &str = ".config/repo-reader";

/// The file in [`CONFIG_DIRECTORY`] whose gitignore patterns apply to every project.
pub const EXCLUSION_FILE: &str = "exclude";

/// Each of these belongs to the system, with all below it. Paths are in lower case, without a drive.
const SYSTEM_TREES: &str = "/applications:/bin:/boot:/dev:/etc:/lib:/lib32:/lib64:/library:/nix:/opt/homebrew:/proc:\
    /program files:/program files (x86):/programdata:/run/secrets:/run/user:/sbin:/snap:/sys:/system:/usr:/usr/local:\
    /var/db:/var/lib:/var/log:/windows";

/// These belong to the system too, but people keep projects below them.
const SYSTEM_PARENTS: &str = "/home:/opt:/run:/tmp:/users:/usr/home:/usr/local/src:/usr/src:/var:/var/tmp";

/// Where the operator's rules may be, given their home directory and `XDG_CONFIG_HOME`. The file at
/// home counts even if that variable is set, because a client may withhold the variable.
pub fn exclusion_files(home: Option<PathBuf>, config_home: Option<PathBuf>) -> Vec<PathBuf> {
    let below = |base: Option<PathBuf>, directory| {
        base.filter(|base| !base.as_os_str().is_empty()).map(|base| base.join(directory).join(EXCLUSION_FILE))
    };
    let mut files: Vec<_> =
        below(home, CONFIG_DIRECTORY).into_iter().chain(below(config_home, "repo-reader")).collect();
    files.dedup();
    files
}

/// Whether a real path is one where a client may start its servers by accident, on Linux, macOS or Windows.
/// A repository further down, such as `/var/lib/jenkins/app`, is somebody's project all the same.
pub fn is_system_directory(path: &str, is_repository: bool) -> bool {
    let path = path.to_lowercase().replace('\\', "/");
    let path = path.split_once(":/").filter(|(drive, _)| drive.len() <= "//?/c".len()).map_or(&*path, |(_, rest)| rest);
    // On macOS, `/etc` and `/var` are symlinks into `/private`.
    let path = format!("/{}", path.trim_start_matches("/private/").trim_matches('/'));
    let is_below = |above: &str| path.strip_prefix(above).is_some_and(|rest| rest.starts_with('/'));
    let is_installed_for_a_user = (path.contains("/appdata/") && !path.contains("/appdata/local/temp/"))
        || (is_below("/users") && path.contains(".app/contents"));
    let is_for_projects = SYSTEM_PARENTS.split(':').any(|parent| parent.starts_with("/usr/") && is_below(parent));
    SYSTEM_TREES.split(':').chain(SYSTEM_PARENTS.split(':')).any(|listed| listed == path)
        || (!is_repository && !is_for_projects && (is_installed_for_a_user || SYSTEM_TREES.split(':').any(is_below)))
}

#[cfg(test)]
mod tests {
    use super::is_system_directory;

    #[test]
    fn system_directories_are_told_from_projects_on_every_system() {
        for path in [
            r"C:\Windows\System32",
            r"\\?\D:\WINDOWS",
            r"C:\Program Files (x86)\Editor",
            r"C:\Users\me\AppData\Local\Programs\Editor",
            "/usr/bin",
            "/private/etc/ssh",
            "/Applications/Editor.app/Contents/MacOS",
            "/tmp",
        ] {
            assert!(is_system_directory(path, false), "{path}");
        }
        for path in [r"C:\src\windows", "/usr/src/app", "/tmp/a", "/var/www", "/private/var/folders/a", "/etcetera"] {
            assert!(!is_system_directory(path, false), "{path}");
        }
        assert!(is_system_directory("/etc", true) && !is_system_directory("/var/lib/jenkins/app", true));
    }
}
