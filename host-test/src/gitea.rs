//! A real Gitea on loopback.
//!
//! ```no_run
//! # use repo_reader_host_test::gitea::Gitea;
//! let gitea = Gitea::start();
//! let user = gitea.add_user("reader");
//! gitea.push(&user, "project", "path/to/a/clone".as_ref());
//! let variables = [("REPO_READER_GITEA_URL", gitea.url()), ("GITEA_TOKEN", &user.read_token)];
//! ```

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tempfile::TempDir;

/// `cargo xtask test` sets this to the program's path. Without it, `gitea` must be on PATH.
const PROGRAM_VARIABLE: &str = "REPO_READER_TEST_GITEA";
const MAX_WAIT: Duration = Duration::from_secs(120);

/// A running server. Dropping it stops it and deletes its data.
pub struct Gitea {
    home: Home,
    server: Child,
    port: u16,
    url: String,
}

pub struct User {
    pub name: String,
    /// It has only the scope `read:repository`.
    pub read_token: String,
    write_token: String,
}

/// The server's directory, and who runs in it.
struct Home {
    directory: TempDir,
    program: PathBuf,
    /// Gitea refuses to run as root.
    nobody: Option<(u32, u32)>,
}

impl Home {
    fn create() -> Self {
        let installed = env::var_os(PROGRAM_VARIABLE).map(PathBuf::from).or_else(|| {
            env::split_paths(&env::var_os("PATH")?).map(|directory| directory.join("gitea")).find(|path| path.is_file())
        });
        let mut program = installed.expect("these tests need Gitea: run them with `cargo xtask test`");
        let mut directory = TempDir::new().unwrap();
        let is_root = directory.path().metadata().unwrap().uid() == 0;
        let id = |flag| output(Command::new("id").args([flag, "nobody"])).parse().unwrap();
        let nobody = is_root.then(|| (id("-u"), id("-g")));
        if let Some((user, group)) = nobody {
            // Both TMPDIR and the program may lie below a directory that `nobody` cannot enter.
            directory = TempDir::new_in("/tmp").unwrap();
            chown(directory.path(), Some(user), Some(group)).unwrap();
            let reachable = directory.path().join("gitea");
            if fs::hard_link(program.canonicalize().unwrap(), &reachable).is_err() {
                // Another process copies it: a file that this one had open could not be run yet.
                output(Command::new("cp").arg(&program).arg(&reachable));
            }
            program = reachable;
        }
        Self { directory, program, nobody }
    }

    fn configure(&self, port: u16) {
        let settings = format!(
            "[server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {port}\nROOT_URL = http://127.0.0.1:{port}/\n\
             OFFLINE_MODE = true\nDISABLE_SSH = true\nLFS_START_SERVER = true\n\
             [database]\nDB_TYPE = sqlite3\nSQLITE_JOURNAL_MODE = WAL\nSQLITE_TIMEOUT = 30000\n\
             [security]\nINSTALL_LOCK = true\n\
             [oauth2]\nENABLED = false\n[actions]\nENABLED = false\n[cron.update_checker]\nENABLED = false\n\
             [log]\nLEVEL = warn\n"
        );
        let path = self.directory.path().join("app.ini");
        fs::write(&path, settings).unwrap();
        if let Some((user, group)) = self.nobody {
            chown(&path, Some(user), Some(group)).unwrap();
        }
    }

    fn gitea(&self, arguments: &[&str]) -> Command {
        let home = self.directory.path();
        let mut command = Command::new(&self.program);
        command.arg("--work-path").arg(home).arg("--config").arg(home.join("app.ini")).args(arguments);
        command.current_dir(home).env_clear().env("HOME", home).stdin(Stdio::null());
        command.env("PATH", env::var_os("PATH").unwrap_or_default());
        if let Some((user, group)) = self.nobody {
            command.uid(user).gid(group).env("USER", "nobody");
        }
        command
    }
}

impl Gitea {
    /// Starts a server with no users. It takes several seconds, so prefer [`shared`](Self::shared).
    pub fn start() -> Self {
        let home = Home::create();
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        home.configure(port);
        let log_path = home.directory.path().join("web.log");
        let log = fs::File::create(&log_path).unwrap();
        let server = home.gitea(&["web"]).stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
        let mut gitea = Self { home, server, port, url: format!("http://127.0.0.1:{port}") };
        wait_until("Gitea listens", || {
            let status = gitea.server.try_wait().unwrap();
            assert!(status.is_none(), "Gitea stopped:\n{}", fs::read_to_string(&log_path).unwrap());
            TcpStream::connect(("127.0.0.1", port)).is_ok()
        });
        gitea
    }

    /// One server for all the tests of this process. A static is never dropped, so a shell waits
    /// for this process to close a pipe, by ending, and then cleans up.
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<(Gitea, Child)> = LazyLock::new(|| {
            let gitea = Gitea::start();
            let mut shell = Command::new("sh");
            shell.args(["-c", r#"read _; kill -9 "$0"; rm -rf "$1""#, &gitea.server.id().to_string()]);
            shell.arg(gitea.home.directory.path()).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
            (gitea, shell.spawn().unwrap())
        });
        &SHARED.0
    }

    /// With no `/` at the end.
    pub fn url(&self) -> &str {
        &self.url
    }

    pub fn add_user(&self, name: &str) -> User {
        let admin =
            |arguments: &[&str]| output(self.home.gitea(&["admin", "user"]).args(arguments).args(["--username", name]));
        admin(&[
            "create",
            "--random-password",
            "--must-change-password=false",
            "--email",
            &format!("{name}@example.invalid"),
        ]);
        let token = |label, scopes| {
            let printed = admin(&["generate-access-token", "--raw", "--token-name", label, "--scopes", scopes]);
            printed.lines().last().unwrap().to_owned()
        };
        User { name: name.to_owned(), read_token: token("read", "read:repository"), write_token: token("write", "all") }
    }

    /// Makes the private repository `user/name` from the branches and tags of a local one, with the
    /// same default branch.
    pub fn push(&self, user: &User, name: &str, local: &Path) {
        let git = || {
            let mut git = Command::new("git");
            git.current_dir(local).envs([
                ("GIT_CONFIG_GLOBAL", "/dev/null"),
                ("GIT_CONFIG_NOSYSTEM", "1"),
                ("no_proxy", "*"),
            ]);
            git
        };
        let branch = output(git().args(["symbolic-ref", "--short", "HEAD"]));
        let format = output(git().args(["rev-parse", "--show-object-format"]));
        let settings = json!({ "name": name, "private": true, "default_branch": branch, "object_format_name": format });
        self.api(user, "POST", "/user/repos", &settings);

        let remote =
            format!("http://{}:{}@127.0.0.1:{}/{}/{name}.git", user.name, user.write_token, self.port, user.name);
        // Gitea makes the first branch that it sees the default, a moment after the push.
        output(git().args(["push", "--quiet", &remote, &format!("refs/heads/{branch}")]));
        let route = format!("/repos/{}/{name}", user.name);
        wait_until("Gitea has taken in the push", || self.api(user, "GET", &route, &Value::Null)["empty"] == false);
        output(git().args(["push", "--quiet", &remote, "refs/heads/*:refs/heads/*", "refs/tags/*:refs/tags/*"]));
    }

    pub fn make_public(&self, user: &User, name: &str) {
        self.api(user, "PATCH", &format!("/repos/{}/{name}", user.name), &json!({ "private": false }));
    }

    pub fn rename(&self, user: &User, name: &str, new_name: &str) {
        self.api(user, "PATCH", &format!("/repos/{}/{name}", user.name), &json!({ "name": new_name }));
    }

    /// Uploads an LFS object whose SHA-256 is `oid`.
    pub fn add_lfs_object(&self, user: &User, name: &str, oid: &str, bytes: &[u8]) {
        let target = format!("/{}/{name}.git/info/lfs/objects/{oid}/{}", user.name, bytes.len());
        self.request(user, "PUT", &target, "application/octet-stream", bytes);
    }

    /// Calls `/api/v1` with the user's full rights.
    pub fn api(&self, user: &User, method: &str, route: &str, body: &Value) -> Value {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let answer = self.request(user, method, &format!("/api/v1{route}"), "application/json", body.as_bytes());
        serde_json::from_str(&answer).unwrap_or_default()
    }

    /// HTTP/1.0, so that the answer comes unchunked and ends with the connection.
    fn request(&self, user: &User, method: &str, target: &str, media_type: &str, body: &[u8]) -> String {
        let mut stream = TcpStream::connect(("127.0.0.1", self.port)).unwrap();
        stream.set_read_timeout(Some(MAX_WAIT)).unwrap();
        let head = format!(
            "{method} {target} HTTP/1.0\r\nHost: 127.0.0.1:{}\r\nAuthorization: Basic {}\r\n\
             Content-Type: {media_type}\r\nContent-Length: {}\r\n\r\n",
            self.port,
            BASE64_STANDARD.encode(format!("{}:{}", user.name, user.write_token)),
            body.len()
        );
        stream.write_all(&[head.as_bytes(), body].concat()).unwrap();
        let mut answer = String::new();
        stream.read_to_string(&mut answer).unwrap();
        assert!(answer.starts_with("HTTP/1.0 2"), "{method} {target}: {answer}");
        answer.split_once("\r\n\r\n").unwrap().1.to_owned()
    }
}

impl Drop for Gitea {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

fn output(command: &mut Command) -> String {
    let output =
        command.output().unwrap_or_else(|error| panic!("starting {}: {error}", command.get_program().display()));
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{command:?} failed:\n{text}{}", String::from_utf8_lossy(&output.stderr));
    text.trim().to_owned()
}

fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(started.elapsed() < MAX_WAIT, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(50));
    }
}
