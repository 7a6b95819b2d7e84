//! Sends mixed calls to `repo-reader mcp` while its repository is churned. It fails on a crash, a
//! hang, a wrong page, a byte from outside the root, or growing memory or descriptors.
//!
//! Run it as `cargo xtask soak [CALLS]`, on Linux.

#[cfg(unix)]
mod calls;
#[cfg(unix)]
mod churn;
#[cfg(unix)]
mod run;

fn main() -> anyhow::Result<()> {
    #[cfg(unix)]
    return run::run();
    #[cfg(not(unix))]
    anyhow::bail!("the soak needs Linux");
}
