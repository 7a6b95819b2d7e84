//! The soak's loop and its verdict.

use std::collections::{BTreeMap, HashMap};
use std::env;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use repo_reader_host_test::served::{StdioClient, Usage, mcp_command};

use crate::calls::Call;
use crate::churn::Churn;

const DEFAULT_CALLS: u64 = 20_000;
const MIN_CALLS: u64 = 2_000;
const IN_FLIGHT: usize = 4;
const SAMPLES: u64 = 200;

/// Room for noise: calls in flight hold memory and files, and a pack may be open twice.
const MEMORY_SLACK_KIB: u64 = 8 << 10;
const DESCRIPTOR_SLACK: u64 = 8;

pub fn run() -> Result<()> {
    let total =
        env::args().nth(1).map_or(Ok(DEFAULT_CALLS), |calls| calls.parse()).context("CALLS must be a number")?;
    ensure!(total >= MIN_CALLS, "it takes {MIN_CALLS} calls to see a trend");
    let churn = Churn::start()?;
    let mut client = StdioClient::start(&mut mcp_command(&[churn.root()]));
    let mut random = fastrand::Rng::with_seed(7);
    let (mut pending, mut tally, mut samples) = (HashMap::new(), BTreeMap::<String, u64>::new(), Vec::new());
    let started = Instant::now();
    for answered in 0..total {
        while pending.len() < IN_FLIGHT && answered + (pending.len() as u64) < total {
            let call = Call::random(&mut random);
            pending.insert(client.begin_call(call.tool, &call.arguments), call);
        }
        let message = client.receive();
        let call =
            message["id"].as_u64().and_then(|id| pending.remove(&id)).with_context(|| format!("stray {message}"))?;
        let outcome = call.judge(&message).with_context(|| format!("{} {}\n{message}", call.tool, call.arguments))?;
        *tally.entry(format!("{} {outcome}", call.tool)).or_default() += 1;
        if answered % (total / SAMPLES) == 0 {
            samples.push(client.server.usage());
            ensure!(!client.server.log_so_far().iter().any(|line| line.contains("panicked")), "the server panicked");
        }
    }
    let seconds = started.elapsed().as_secs_f64();
    ensure!(client.finish().is_empty(), "the server said more than it was asked");

    println!("{total} calls in {seconds:.1} s, {:.0} a second, during {}", total as f64 / seconds, churn.stop()?);
    tally.iter().for_each(|(kind, count)| println!("{count:>9}  {kind}"));
    ensure!(tally.keys().any(|kind| kind.ends_with("invalid_path")), "no call met a symlink to the outside");
    judge_usage(&samples)
}

fn judge_usage(samples: &[Usage]) -> Result<()> {
    let (early, late) = Usage::early_and_late(samples, |usage| usage.private_kib);
    let peak = samples.iter().map(|usage| usage.resident_kib).max().unwrap_or_default();
    println!("private memory: {early} KiB early, {late} KiB late; at most {peak} KiB resident");
    ensure!(late <= early + MEMORY_SLACK_KIB, "memory grew");
    let (early, late) = Usage::early_and_late(samples, |usage| usage.descriptors);
    println!("descriptors: {early} early, {late} late");
    ensure!(late <= early + DESCRIPTOR_SLACK, "descriptors grew");
    Ok(())
}
