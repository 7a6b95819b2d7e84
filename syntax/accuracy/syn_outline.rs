//! The oracle for Rust. For each file named on standard input it prints one JSON line: the name,
//! first line and last line of each function and type that syn finds.

use std::{fs, io};

use serde_json::{Value, json};
use syn::spanned::Spanned;
use syn::visit::{self, Visit};

struct Items(Vec<Value>);

macro_rules! record {
    ($($visit:ident: $node:ident => $($name:ident).+,)*) => {$(
        fn $visit(&mut self, node: &syn::$node) {
            self.0.push(json!([node.$($name).+.to_string(), node.span().start().line, node.span().end().line]));
            visit::$visit(self, node);
        }
    )*};
}

impl Visit<'_> for Items {
    record! {
        visit_item_fn: ItemFn => sig.ident,
        visit_impl_item_fn: ImplItemFn => sig.ident,
        visit_trait_item_fn: TraitItemFn => sig.ident,
        visit_item_struct: ItemStruct => ident,
        visit_item_enum: ItemEnum => ident,
        visit_item_trait: ItemTrait => ident,
    }
}

fn main() -> io::Result<()> {
    for path in io::stdin().lines() {
        let mut items = Items(Vec::new());
        if let Ok(file) = syn::parse_file(&fs::read_to_string(path?)?) {
            items.visit_file(&file);
        }
        println!("{}", Value::from(items.0));
    }
    Ok(())
}
