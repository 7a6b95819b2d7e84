//! Converts between this crate's types and those that are generated from `wit/syntax.wit`.
//!
//! The parser converts one way and the core the other. Fields and cases have the same names on both sides, so
//! one list serves both.

/// Defines a trait `Convert`, whose `convert` turns each type of the first module into its twin in the second.
#[macro_export]
macro_rules! conversions {
    ($from:ident => $to:ident) => {
        trait Convert<T> {
            fn convert(self) -> T;
        }
        impl<A: Convert<B>, B> Convert<Vec<B>> for Vec<A> {
            fn convert(self) -> Vec<B> {
                self.into_iter().map(A::convert).collect()
            }
        }
        impl<A: Convert<B>, B> Convert<Option<B>> for Option<A> {
            fn convert(self) -> Option<B> {
                self.map(A::convert)
            }
        }
        impl<A: Convert<B>, B> Convert<Result<B, $to::Failure>> for Result<A, $from::Failure> {
            fn convert(self) -> Result<B, $to::Failure> {
                self.map(A::convert).map_err(Convert::convert)
            }
        }
        $crate::conversions!(@same String u32 bool);
        $crate::conversions!(@records $from $to
            Language { name family is_data missing }
            Outline { definitions doubts package }
            Definition { symbol name kind role visibility depth line_start line_end is_end_in_doubt signature }
            Doubt { line_start line_end cause }
            Failure { kind message }
            Usage { outline modules module has_implicit_self is_structural bindings mentions in_comments_and_strings }
            Binding { name parent kind definition is_declaration is_files_own value bases }
            Reference { origin steps }
            Mention { line column kind is_renamed is_no_function reference }
        );
        $crate::conversions!(@enums $from $to
            Kind { Function Method Class Type Module Constant Macro Section Test Key }
            Role { Definition Extension Declaration }
            Visibility { Public Private Test }
            Cause { SyntaxError Macro OtherLanguage TooDeep }
            FailureKind { Unsupported TooLarge Other }
            Modules { QuotedFiles DottedFiles Crates Directories Packages Global }
            BindingKind { Module Type Extension Function Method Variable Alias Export }
            UseKind { Call Import Definition Other }
            Origin { Scope(binding) Binding(binding) Path(path) Import(path) Standard Local Value Unknown }
            Step { Name(name) Call Wrap Unwrap Base }
        );
    };
    (@same $($name:ty)*) => {$(
        impl Convert<$name> for $name {
            fn convert(self) -> $name {
                self
            }
        }
    )*};
    (@records $from:ident $to:ident $($name:ident { $($field:ident)* })*) => {$(
        impl Convert<$to::$name> for $from::$name {
            fn convert(self) -> $to::$name {
                $to::$name { $($field: self.$field.convert()),* }
            }
        }
    )*};
    (@enums $from:ident $to:ident $($name:ident { $($case:ident $(($held:ident))?)* })*) => {$(
        impl Convert<$to::$name> for $from::$name {
            fn convert(self) -> $to::$name {
                match self {
                    $(Self::$case $(($held))? => $to::$name::$case $(($held))?),*
                }
            }
        }
    )*};
}
