//! The errors that a caller sees.

use repo_reader_source::{Fault, FaultKind};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The most characters of a caller's value that a message repeats.
const ECHO_CHARS: usize = 80;
/// A source words its own faults, but must not crowd out the files that were served.
const FAULT_CHARS: usize = 600;

macro_rules! codes {
    ($($case:ident = $name:literal,)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Code { $($case,)+ }

        impl Code {
            pub fn name(self) -> &'static str {
                match self { $(Self::$case => $name,)+ }
            }
        }
    };
}

codes! {
    InvalidRequest = "invalid_request",
    ProjectNotFound = "project_not_found",
    LimitExceeded = "limit_exceeded",
    Deferred = "deferred",
    NotFound = "not_found",
    RefNotFound = "ref_not_found",
    InvalidPath = "invalid_path",
    InvalidRange = "invalid_range",
    NoMatch = "no_match",
    IsDirectory = "is_directory",
    Binary = "binary",
    LfsPointer = "lfs_pointer",
    Submodule = "submodule",
    Excluded = "excluded",
    Unreadable = "unreadable",
    Unsupported = "unsupported",
    TooLarge = "too_large",
    Unauthorized = "unauthorized",
    RateLimited = "rate_limited",
    Unavailable = "unavailable",
}

impl Code {
    /// The source failed as a whole, rather than at one path.
    pub fn is_about_source(self) -> bool {
        matches!(self, Self::ProjectNotFound | Self::Unauthorized | Self::RateLimited | Self::Unavailable)
    }

    pub fn error(self, message: impl Into<String>) -> Error {
        Error { code: self, message: message.into() }
    }

    pub fn fail<T>(self, message: impl Into<String>) -> Result<T> {
        Err(self.error(message))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub code: Code,
    /// The cause and the next step.
    pub message: String,
}

impl Error {
    /// Whether this error from a source says nothing about one path, but that it can do no more in this call.
    pub fn ends_call(&self) -> bool {
        self.code.is_about_source() || matches!(self.code, Code::Deferred | Code::LimitExceeded)
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        let code = match fault.kind {
            FaultKind::OutOfTime => Code::LimitExceeded,
            FaultKind::ProjectNotFound => Code::ProjectNotFound,
            FaultKind::RefNotFound => Code::RefNotFound,
            FaultKind::Unsupported => Code::Unsupported,
            FaultKind::Unreadable => Code::Unreadable,
            FaultKind::TooLarge => Code::TooLarge,
            FaultKind::Deferred => Code::Deferred,
            FaultKind::Unauthorized => Code::Unauthorized,
            FaultKind::RateLimited => Code::RateLimited,
            FaultKind::Unavailable | FaultKind::Other => Code::Unavailable,
        };
        code.error(shorten(&fault.message, FAULT_CHARS))
    }
}

/// A caller's value, cut short enough to repeat.
pub fn echo(value: &str) -> String {
    shorten(value, ECHO_CHARS)
}

pub fn shorten(text: &str, chars: usize) -> String {
    match text.char_indices().nth(chars) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
