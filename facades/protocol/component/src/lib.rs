//! What the npm package shares with the Rust products, as a component. Its WIT is internal.

mod command_line;
mod routes;
mod settings;

mod bindings {
    wit_bindgen::generate!({ world: "http-routes" });

    pub struct Component;
    export!(Component);
}
