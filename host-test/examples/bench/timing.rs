//! Two jobs, timed turn and turn about, so that both meet the same machine.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

pub fn time(job: impl FnOnce()) -> Duration {
    let started = Instant::now();
    job();
    started.elapsed()
}

/// The median time of each, after a tenth as many rounds again to warm up.
pub fn medians(
    rounds: usize,
    mut first: impl FnMut() -> Duration,
    mut second: impl FnMut() -> Duration,
) -> (Duration, Duration) {
    let rounds = (0..rounds + rounds.div_ceil(10))
        .map(|_| (first(), second()))
        .collect::<Vec<_>>()
        .split_off(rounds.div_ceil(10));
    let (mut firsts, mut seconds): (Vec<_>, Vec<_>) = rounds.into_iter().unzip();
    firsts.sort_unstable();
    seconds.sort_unstable();
    (firsts[firsts.len() / 2], seconds[seconds.len() / 2])
}

/// Runs commands joined by pipes, with no shell, and gives the last one's output.
pub fn pipeline(commands: Vec<Command>) -> String {
    let mut children: Vec<std::process::Child> = Vec::new();
    for mut command in commands {
        let input = children.last_mut().map_or(Stdio::null(), |before| before.stdout.take().unwrap().into());
        children.push(command.stdin(input).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
    }
    let output = children.pop().unwrap().wait_with_output().unwrap();
    children.iter_mut().for_each(|child| drop(child.wait()));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

pub fn show(duration: Duration) -> String {
    match duration.as_secs_f64() * 1e3 {
        milliseconds @ ..1.0 => format!("{:.0} µs", milliseconds * 1e3),
        milliseconds @ ..10.0 => format!("{milliseconds:.2} ms"),
        milliseconds => format!("{milliseconds:.0} ms"),
    }
}
