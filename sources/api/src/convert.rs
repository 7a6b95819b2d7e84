//! `From`, both ways, between this crate's types and the twins that a binding generator makes.
//! Each host and guest has bindings of its own, so the conversions are macros.

/// Converts the types of the `source` interface, whose bindings are in the module `$wit`.
#[macro_export]
#[doc(hidden)]
macro_rules! convert_enums {
    ($wit:ident) => {
        $crate::convert!(enum $crate::EntryKind, $wit::EntryKind: File Directory Symlink Submodule);
        $crate::convert!(enum $crate::FaultKind, $wit::FaultKind:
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

/// Converts the answer, credentials or tree entries of the bindings in the module `$wit`, or any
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
    (entries in $wit:ident) => {
        $crate::convert!(struct $crate::TreeEntry, $wit::TreeEntry: path = path, kind = kind);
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
                    $(Given::$case $(($value))? => Self::$case $(($value))?,)+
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
