//! Repositories with everything that a forge could get wrong.

use repo_reader_host_test::repository::Repository;

pub const AWKWARD_NAMES: [&str; 12] = [
    "odd/a b.txt",
    "odd/ lead and trail ",
    "odd/percent%41%2F",
    "odd/what?x=1&ref=y#z",
    "odd/back\\slash",
    "odd/plus+semi;colon:",
    "odd/naïve 日本.txt",
    "odd/new\nline",
    "odd/..dots",
    "odd/page.html",
    "odd/raw",
    "odd/a-name-so-long-that-it-does-not-fit-in-the-one-hundred-bytes-that-a-tar-header-has-for-one-and-so-needs-an-extension.txt",
];

pub const LFS_TEXT: &str = "hello\n";
pub const LFS_OID: &str = "5891b5b522d5df086d0ff0b110fbd9d21bb4fc7163af34d08286a2e846f6be03";

pub struct Sample {
    pub repository: Repository,
    pub first: String,
    pub head: String,
}

pub fn numbered(count: usize) -> String {
    (1..=count).map(|number| format!("line {number} of this file\n")).collect()
}

/// Twenty files, each at the bottom of its own directories.
pub fn scattered_paths() -> Vec<String> {
    (0..20).map(|number| format!("part{number}/src/main/file.txt")).collect()
}

/// One commit of `a.txt`, `b.txt` and a 2 MB `big.txt`.
pub fn small() -> Repository {
    let repository = Repository::init(&[]);
    repository.write("a.txt", "alpha\n").write("b.txt", "beta\n").write("big.txt", numbered(80_000)).commit();
    repository
}

impl Sample {
    pub fn build() -> Self {
        let repository = Repository::init(&[]);
        let git = |arguments: &[&str]| repository.git(arguments);
        let first = repository.write("version.txt", "one\n").write("private/notes.txt", "needle, excluded\n").commit();
        git(&["tag", "--annotate", "--message=One", "v1"]);
        git(&["tag", "both"]);
        git(&["checkout", "--quiet", "-b", "feature/deep/name"]);
        repository.write("side.txt", "side\n").write("version.txt", "feature\n").commit();
        git(&["branch", "fix.diff"]);
        git(&["branch", "worktrees/x"]);
        git(&["tag", "worktrees/y"]);
        git(&["checkout", "--quiet", "main"]);
        repository.write("version.txt", "two\n").commit();
        git(&["branch", "both"]);
        git(&["merge", "--quiet", "--strategy=ours", "--message=Merge", "feature/deep/name"]);

        for name in AWKWARD_NAMES {
            repository.write(name, format!("<html>needle in {name:?}</html>\n"));
        }
        for path in scattered_paths() {
            repository.write(&path, format!("{path}\n{}", numbered(150)));
        }
        for number in 0..130 {
            repository.write(&format!("wide/{number}.txt"), format!("needle {}\n", number % 7));
        }
        let pointer = |oid: &str| format!("version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize 6\n");
        repository
            .write("version.txt", "three\n")
            .write("empty", "")
            .write("no-newline", "docs/guide.md")
            .write("big.txt", numbered(120_000) + "needle at the end\n")
            .write("image.png", b"\x89PNG\r\n\x1a\n\0\0needle")
            .write("docs/guide.md", numbered(250))
            .write("docs.txt", "sorts before docs/\n")
            .write("lfs/stored.txt", pointer(LFS_OID))
            .write("lfs/absent.txt", pointer(&"a".repeat(64)))
            .write(".env", "needle=secret\n")
            .write(".aiignore", "private/\n")
            .write(".gitmodules", "[submodule \"lib\"]\npath = vendor/lib\nurl = https://example.invalid/lib.git\n")
            .write(".gitattributes", "export/left* export-ignore\nexport/subst export-subst\nexport/*.bat eol=crlf\n")
            .write("export/left-out.txt", "needle, not in the archive\n")
            .write("export/left-too/file.txt", "needle, nor is this\n")
            .write("export/subst", "needle $Format:%H$\n")
            .write("export/run.bat", "needle\nwith LF\n")
            .symlink("links/file", "../docs/guide.md")
            .symlink("links/directory", "../docs")
            .symlink("links/secret", "../.env")
            .symlink("links/private", "../private")
            .symlink("links/out", "../../outside")
            .symlink("links/nowhere", "gone")
            .symlink("links/loop", "loop");
        git(&["-c", "core.safecrlf=false", "add", "--all"]);
        git(&["update-index", "--add", "--cacheinfo", &format!("160000,{},vendor/lib", "1".repeat(40))]);
        git(&["commit", "--quiet", "--message=Everything"]);
        let head = git(&["rev-parse", "HEAD"]).trim().to_owned();
        Self { repository, first, head }
    }
}
