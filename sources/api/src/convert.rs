//! `From`, both ways, between this crate's types and the twins that a binding generator makes.
//! Each host and guest has bindings of its own, so the conversions are macros.

/// Converts the types of the `source` interface, whose bindings are in the module `$wit`.
///
/// The WIT has no kind for a time-out, so that crosses as `unavailable`. `$time_left` tells the two
/// apart again, on the side that can ask.
#[macro_export]
#[doc(hidden)]
macro_rules! convert_enums {
    ($wit:ident) => {
        $crate::convert_enums!($wit, || $crate::Allowance::Plenty);
    };
    ($wit:ident, $time_left:expr) => {
        $crate::convert!(enum $crate::EntryKind, $wit::EntryKind: File Directory Symlink Submodule);
        $crate::convert!(fault kinds in $wit, $time_left;
            ProjectNotFound RefNotFound Unsupported Unreadable TooLarge
            Deferred Unauthorized RateLimited Unavailable Other);
        $crate::convert!(struct $crate::Fault, $wit::Fault: kind = kind, message = message);
        $crate::convert!(struct $crate::Child, $wit::Child: name = name, kind = kind);
        $crate::convert!(struct $crate::Location, $wit::Location: project = project, git_ref = ref_, path = path);

        impl From<$crate::Revision<'_>> for $wit::Revision {
            fn from(revision: $crate::Revision<'_>) -> Self {
                match revision {
                    $crate::Revision::Default => Self::Default,
                    $crate::Revision::Rules => Self::Rules,
                    $crate::Revision::Worktree => Self::Worktree,
                    $crate::Revision::Named(name) => Self::Named(name.to_owned()),
                }
            }
        }

        impl<'a> From<&'a $wit::Revision> for $crate::Revision<'a> {
            fn from(revision: &'a $wit::Revision) -> Self {
                match revision {
                    $wit::Revision::Default => Self::Default,
                    $wit::Revision::Rules => Self::Rules,
                    $wit::Revision::Worktree => Self::Worktree,
                    $wit::Revision::Named(name) => Self::Named(name),
                }
            }
        }
    };
}

/// Converts the answer, the credentials or the `browse` types of the bindings in the module `$wit`, or any
/// pair of types whose cases or fields are listed.
#[macro_export]
#[doc(hidden)]
macro_rules! convert {
    (answer in $wit:ident) => {
        $crate::convert!(enum $crate::Outcome, $wit::Outcome: Served Partial Failed Refused);

        impl From<$wit::Answer> for $crate::Answer {
            fn from(answer: $wit::Answer) -> Self {
                Self::new(answer.text, answer.media_type, answer.outcome.into(), answer.code)
            }
        }

        impl From<$crate::Answer> for $wit::Answer {
            fn from($crate::Answer { text, media_type, outcome, code, .. }: $crate::Answer) -> Self {
                Self { text, media_type, outcome: outcome.into(), code }
            }
        }
    };
    (credentials in $wit:ident) => {
        $crate::convert!(enum $crate::Credentials, $wit::Credentials: Operator Anonymous Caller(token));
    };
    (fault kinds in $wit:ident, $time_left:expr; $($case:ident)+) => {
        impl From<$crate::FaultKind> for $wit::FaultKind {
            fn from(kind: $crate::FaultKind) -> Self {
                match kind {
                    $($crate::FaultKind::$case => Self::$case,)+
                    $crate::FaultKind::OutOfTime => Self::Unavailable,
                }
            }
        }

        impl From<$wit::FaultKind> for $crate::FaultKind {
            fn from(kind: $wit::FaultKind) -> Self {
                match kind {
                    $wit::FaultKind::Unavailable if $time_left() == $crate::Allowance::Spent => Self::OutOfTime,
                    $($wit::FaultKind::$case => Self::$case,)+
                }
            }
        }
    };
    (browse in $wit:ident) => {
        $crate::convert!(enum $crate::Allowance, $wit::Allowance: Plenty Short Spent);
        $crate::convert!(enum $crate::RuleSyntax, $wit::RuleSyntax: Gitignore Duo);
        $crate::convert!(enum $crate::Matching, $wit::Matching: Exact AnyCase WordStarts);
        $crate::convert!(enum $crate::Verdict, $wit::Verdict: Unknown Lacks Holds(tally));
        $crate::convert!(struct $crate::Layout, $wit::Layout:
            prefix = prefix, ignores_case = ignores_case, rule_syntax = rule_syntax,
            enclosing_project = enclosing_project, other_worktrees = other_worktrees);
        $crate::convert!(struct $crate::LeftOut, $wit::LeftOut: path = path, is_nested = is_nested);
        $crate::convert!(struct $crate::Tally, $wit::Tally: size = size, counts = counts);
        $crate::convert!(struct $crate::Needles, $wit::Needles:
            texts = texts, matching = matching, max_file_bytes = max_file_bytes);
        $crate::convert!(tree entry $crate::TreeEntry, $wit::TreeEntry);
        $crate::convert!(tree entry $wit::TreeEntry, $crate::TreeEntry);
    };
    (tree entry $from:ty, $to:ty) => {
        impl From<$from> for $to {
            fn from(entry: $from) -> Self {
                Self { path: entry.path, kind: entry.kind.into(), unlisted: entry.unlisted.map(Into::into) }
            }
        }
    };
    (enum $left:ty, $right:ty: $($cases:tt)+) => {
        $crate::convert!(from $left, $right: $($cases)+);
        $crate::convert!(from $right, $left: $($cases)+);
    };
    (from $from:ty, $to:ty: $($case:ident $(($value:ident))?)+) => {
        impl From<$from> for $to {
            fn from(given: $from) -> Self {
                type Given = $from;
                match given {
                    $(Given::$case $(($value))? => Self::$case $(($value.into()))?,)+
                }
            }
        }
    };
    (struct $left:ty, $right:ty: $($ours:ident = $theirs:ident),+) => {
        impl From<$left> for $right {
            fn from(given: $left) -> Self {
                Self { $($theirs: given.$ours.into()),+ }
            }
        }

        impl From<$right> for $left {
            fn from(given: $right) -> Self {
                Self { $($ours: given.$theirs.into()),+ }
            }
        }
    };
}
