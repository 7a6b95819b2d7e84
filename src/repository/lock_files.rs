//! The files in which package managers pin versions. Nobody writes them, and few want to read them.

/// The lock files of package managers whose names do not end in `.lock` or `.lockfile`.
const LOCK_FILES: &[&str] = &[
    "package-lock.json",
    "npm-shrinkwrap.json",
    "pnpm-lock.yaml",
    "packages.lock.json",
    "go.sum",
    "go.work.sum",
    "Package.resolved",
    ".terraform.lock.hcl",
    "conda-lock.yml",
    "pylock.toml",
];

pub fn is_lock_file(name: &str) -> bool {
    name.ends_with(".lock") || name.ends_with(".lockfile") || LOCK_FILES.contains(&name)
}
