//! Exports a [`repo_reader_source::Source`] as the world `source-provider`. The cargo features
//! choose which sources are inside.

mod cache;
mod call;
mod exports;
mod history;
mod sources;

mod bindings {
    use crate::exports::Component;

    wit_bindgen::generate!({ path: "../../wit", world: "source-provider" });
    export!(Component);
}
