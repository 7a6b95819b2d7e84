//! The shipped file under the wasmtime command line.

use std::env;
use std::process::Command;

use repo_reader_host_test::product;
use repo_reader_host_test::served::Server;

use crate::Forge;
use crate::forge::check_server;

#[test]
#[ignore = "needs the wasmtime CLI; `cargo xtask interop wasmtime-serve` runs it"]
fn wasmtime_serve() {
    let forge = Forge::start();
    let mut serve = Command::new(env::var_os("TEST_WASMTIME").unwrap_or_else(|| "wasmtime".into()));
    serve.args(["serve", "-Scli", "--addr", "127.0.0.1:0", "-Wmax-memory-size=67108864"]);
    // A smaller build of the CLI has no pooling allocator, and fails unless told so.
    serve.arg("-Opooling-allocator=n");
    for (name, value) in forge.variables() {
        serve.args(["--env", name]).env(name, value);
    }
    let server = Server::start(serve.arg(product("repo-reader-edge.wasm")));
    check_server(server.address());
}
