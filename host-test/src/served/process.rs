//! Servers as child processes.

use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

/// Far longer than anything should take: past this, a server has hung.
pub(super) const PATIENCE: Duration = Duration::from_secs(90);

/// The Node that `cargo xtask test` chose, or else the one on PATH.
pub fn node() -> Command {
    Command::new(env::var_os("TEST_NODE").unwrap_or_else(|| "node".into()))
}

/// `repo-reader mcp` over these roots, with none of the developer's own settings.
pub fn mcp_command<P: AsRef<Path>>(roots: &[P]) -> Command {
    let mut command = Command::new(crate::program());
    for (name, _) in env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("REPO_READER_") || name.ends_with("_TOKEN")) {
            command.env_remove(name);
        }
    }
    command.arg("mcp");
    for root in roots {
        command.arg("--root").arg(root.as_ref());
    }
    command
}

/// A child that is killed when dropped.
pub struct Server {
    pub(super) child: Child,
    log: Receiver<String>,
}

/// What a process holds, from Linux's `/proc`.
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    /// Resident memory that no file backs.
    pub private_kib: u64,
    pub resident_kib: u64,
    pub descriptors: u64,
}

impl Usage {
    pub fn of(process: u32) -> Self {
        let status = fs::read_to_string(format!("/proc/{process}/status")).expect("measuring a process needs Linux");
        let field = |name| {
            let value = status.lines().find_map(|line| line.strip_prefix(name)).expect("the process has ended");
            value.trim_end_matches("kB").trim().parse().unwrap()
        };
        let descriptors = fs::read_dir(format!("/proc/{process}/fd")).unwrap().count() as u64;
        Self { private_kib: field("RssAnon:"), resident_kib: field("VmRSS:"), descriptors }
    }

    /// The medians of a figure over the second quarter of the samples, when caches have filled,
    /// and over the last.
    pub fn early_and_late(samples: &[Self], figure: fn(&Self) -> u64) -> (u64, u64) {
        let median = |quarter: usize| {
            let part = &samples[samples.len() * quarter / 4..samples.len() * (quarter + 1) / 4];
            let mut figures: Vec<_> = part.iter().map(figure).collect();
            figures.sort_unstable();
            figures[figures.len() / 2]
        };
        (median(1), median(3))
    }
}

impl Server {
    pub fn start(command: &mut Command) -> Self {
        let spawned = command.stderr(Stdio::piped()).spawn();
        let mut child = spawned.unwrap_or_else(|error| panic!("starting {}: {error}", command.get_program().display()));
        let log = lines_of(child.stderr.take().unwrap());
        Self { child, log }
    }

    /// Starts [`mcp_command`] on a free loopback port.
    pub fn start_http(command: &mut Command) -> (Self, SocketAddr) {
        let server = Self::start(command.args(["--http", "0"]));
        let address = server.address();
        (server, address)
    }

    /// Waits for the log to give a URL.
    pub fn address(&self) -> SocketAddr {
        let line = self.log_until("http://").pop().unwrap();
        line.split("http://").nth(1).unwrap().split('/').next().unwrap().parse().unwrap()
    }

    /// The unread log, up to the first line that holds `text`.
    pub fn log_until(&self, text: &str) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        while !lines.last().is_some_and(|line| line.contains(text)) {
            let line = self.log.recv_timeout(PATIENCE);
            lines.push(line.unwrap_or_else(|_| panic!("the log never said {text:?}:\n{}", lines.join("\n"))));
        }
        lines
    }

    /// The lines that have been logged and not yet read.
    pub fn log_so_far(&self) -> Vec<String> {
        self.log.try_iter().collect()
    }

    pub fn usage(&self) -> Usage {
        Usage::of(self.child.id())
    }

    /// What the process has mapped into its memory, as Linux lists it.
    pub fn mappings(&self) -> String {
        fs::read_to_string(format!("/proc/{}/maps", self.child.id())).expect("measuring a process needs Linux")
    }

    /// Sends SIGTERM.
    pub fn terminate(&self) {
        assert!(Command::new("sh").args(["-c", "kill $0", &self.child.id().to_string()]).status().unwrap().success());
    }

    /// Waits for the process to end by itself.
    pub fn exit_status(&mut self) -> ExitStatus {
        let started = Instant::now();
        loop {
            if let Some(status) = self.child.try_wait().unwrap() {
                return status;
            }
            assert!(started.elapsed() < PATIENCE, "the server did not exit");
            thread::sleep(Duration::from_millis(5));
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub(super) fn lines_of(stream: impl std::io::Read + Send + 'static) -> Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || BufReader::new(stream).lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
    receiver
}
