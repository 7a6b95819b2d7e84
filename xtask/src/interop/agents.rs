//! Real agent programs, set up as `docs/clients.md` says. The checks themselves are in `agents/`.

use std::env;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use crate::programs::on_path;
use crate::workspace::{output_of, program, root};

pub fn claude_code(claude: &Path, _scratch: &Path) -> Result<String> {
    check("claude-code", claude)
}

pub fn codex(codex: &Path, _scratch: &Path) -> Result<String> {
    check("codex", codex)
}

pub fn gemini(gemini: &Path, _scratch: &Path) -> Result<String> {
    check("gemini", gemini)
}

/// Runs the check with no variable but `PATH` and no network but loopback, so that the agent can neither use the
/// developer's accounts nor reach its maker.
fn check(name: &str, agent: &Path) -> Result<String> {
    let unshare = on_path("unshare").context("this needs Linux's unshare, to keep the agent off the network")?;
    let mut command = Command::new(unshare);
    command.env_clear().env("PATH", env::var_os("PATH").unwrap_or_default());
    // A new network namespace starts with loopback down. `ip` is often outside a user's PATH.
    let start = r#"PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec node "$@""#;
    command.args(["--map-root-user", "--net", "sh", "-c", start, "sh"]);
    command.arg(root().join("xtask/src/interop/agents/check.js")).arg(name).arg(agent).arg(program());
    Ok(output_of(&mut command).context("the reason is printed above")?.trim().to_owned())
}
