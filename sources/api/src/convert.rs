/// Implements `From`, both ways, between this crate's `Fault` and `EntryKind` and the ones that a
/// binding generator made for the `source` interface in the module `$wit`.
#[macro_export]
#[doc(hidden)]
macro_rules! convert_enums {
    ($wit:ident) => {
        $crate::convert_enums!(@pair $crate::EntryKind, $wit::EntryKind: File Directory Symlink Submodule);
        $crate::convert_enums!(@pair $crate::FaultKind, $wit::FaultKind:
            ProjectNotFound RefNotFound Unsupported Unreadable TooLarge
            Deferred Unauthorized RateLimited Unavailable Other);

        impl From<$crate::Fault> for $wit::Fault {
            fn from(fault: $crate::Fault) -> Self {
                Self { kind: fault.kind.into(), message: fault.message }
            }
        }

        impl From<$wit::Fault> for $crate::Fault {
            fn from(fault: $wit::Fault) -> Self {
                Self { kind: fault.kind.into(), message: fault.message }
            }
        }
    };
    (@pair $left:ty, $right:ty: $($case:ident)+) => {
        $crate::convert_enums!(@from $left, $right: $($case)+);
        $crate::convert_enums!(@from $right, $left: $($case)+);
    };
    (@from $from:ty, $to:ty: $($case:ident)+) => {
        impl From<$from> for $to {
            fn from(value: $from) -> Self {
                type Given = $from;
                match value {
                    $(Given::$case => Self::$case,)+
                }
            }
        }
    };
}
