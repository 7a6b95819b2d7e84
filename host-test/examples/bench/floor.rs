//! The least that any MCP server must do: read the files, and write an answer. This one has its
//! answer ready, so no real reader can be faster.

use std::fs::{self, File};
use std::io::{Read, Write, stdin, stdout};
use std::path::Path;
use std::process::Command;

use crate::mcp::Server;

/// The first argument that makes the benchmark's own program such a server.
pub const MODE: &str = "--floor-server";

pub fn start(root: &Path, reply: &str, files: &[String]) -> Server {
    let recording = root.join(".git/recorded-reply");
    fs::write(&recording, reply).unwrap();
    Server::start(Command::new(std::env::current_exe().unwrap()).current_dir(root).arg(MODE).arg(recording).args(files))
}

pub fn serve(recording: &str, files: &[String]) {
    // SAFETY: this command takes a number, and touches no memory. The real server does the same.
    #[cfg(target_os = "linux")]
    unsafe {
        libc::fcntl(libc::STDOUT_FILENO, libc::F_SETPIPE_SZ, 512 << 10);
    }
    let (reply, mut block) = (fs::read(recording).unwrap(), vec![0; 1 << 16]);
    for _ in stdin().lines().map(Result::unwrap).filter(|line| line.contains("\"id\"")) {
        files.iter().for_each(|file| assert!(File::open(file).unwrap().read(&mut block).unwrap() > 0));
        stdout().write_all(&reply).unwrap();
    }
}
