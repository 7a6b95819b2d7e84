use std::time::Duration;

/// Why a source could not do something. Each case but `OutOfTime` becomes the error code of the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum FaultKind {
    ProjectNotFound,
    RefNotFound,
    Unsupported,
    Unreadable,
    TooLarge,
    Deferred,
    Unauthorized,
    RateLimited,
    Unavailable,
    Other,
    /// Reported as `limit_exceeded`. The call's clock, or else
    /// [`Source::time_left`](crate::Source::time_left), must say that the time is up.
    OutOfTime,
}

/// A source's failure.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// What code matches on.
    pub kind: FaultKind,
    /// The cause and the way out. The caller sees it, so it holds no secret.
    pub message: String,
}

impl Fault {
    /// A fault of any kind.
    pub fn new(kind: FaultKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    /// This source cannot do that.
    pub fn unsupported(message: impl Into<String>) -> Self {
        Self::new(FaultKind::Unsupported, message)
    }

    /// The bytes exist but cannot be had.
    pub fn unreadable(message: impl Into<String>) -> Self {
        Self::new(FaultKind::Unreadable, message)
    }

    /// The call's time is up. The core reports it as `limit_exceeded`.
    pub fn out_of_time(limit: Duration) -> Self {
        let seconds = limit.as_secs_f64();
        let message = format!(
            "The call passed its time limit of {seconds} s. Ask for less at once, or have the operator raise it."
        );
        Self::new(FaultKind::OutOfTime, message)
    }

    /// Whether this is [`out_of_time`](Self::out_of_time).
    pub fn is_out_of_time(&self) -> bool {
        self.kind == FaultKind::OutOfTime
    }

    /// The working tree was asked of a bare repository or a forge.
    pub fn no_worktree() -> Self {
        Self::unsupported("There is no working tree here. Give a branch, tag or commit as ref, or leave it out.")
    }

    /// History, or the index, was asked of a source that gives only files.
    pub fn no_history() -> Self {
        Self::unsupported("This source gives files, but not git's history or index. Use a local clone for those.")
    }

    /// A ref was asked of files that have no history. Shared so that all such sources agree.
    pub fn no_refs() -> Self {
        Self::unsupported("Only the files as they stand can be read here, not git refs. Leave ref out.")
    }
}

impl std::fmt::Display for Fault {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Fault {}
