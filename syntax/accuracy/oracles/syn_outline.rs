//! The oracle for Rust: syn, with a macro's arguments parsed as items wherever they are items.
//! `__init__.py` says what it prints.

use std::{fs, io};

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use serde_json::{Value, json};
use syn::spanned::Spanned;
use syn::visit::{self, Visit};

struct Items(Vec<Value>);

macro_rules! record {
    ($($visit:ident: $node:ident => $($name:ident).+, $is_required:literal;)*) => {$(
        fn $visit(&mut self, node: &syn::$node) {
            self.0.push(json!([node.$($name).+.to_string(), node.span().start().line, node.span().end().line, $is_required]));
            visit::$visit(self, node);
        }
    )*};
}

impl Visit<'_> for Items {
    record! {
        visit_item_fn: ItemFn => sig.ident, true;
        visit_impl_item_fn: ImplItemFn => sig.ident, true;
        visit_trait_item_fn: TraitItemFn => sig.ident, true;
        visit_foreign_item_fn: ForeignItemFn => sig.ident, true;
        visit_item_struct: ItemStruct => ident, true;
        visit_item_enum: ItemEnum => ident, true;
        visit_item_union: ItemUnion => ident, true;
        visit_item_trait: ItemTrait => ident, true;
        visit_item_type: ItemType => ident, true;
        visit_item_mod: ItemMod => ident, true;
        visit_impl_item_type: ImplItemType => ident, false;
        visit_trait_item_type: TraitItemType => ident, false;
        visit_item_const: ItemConst => ident, false;
        visit_item_static: ItemStatic => ident, false;
        visit_impl_item_const: ImplItemConst => ident, false;
        visit_trait_item_const: TraitItemConst => ident, false;
        visit_foreign_item_static: ForeignItemStatic => ident, false;
    }

    fn visit_item(&mut self, node: &syn::Item) {
        match node {
            syn::Item::Verbatim(tokens) => self.visit_words(tokens.clone()),
            _ => visit::visit_item(self, node),
        }
    }

    fn visit_item_impl(&mut self, node: &syn::ItemImpl) {
        self.0.push(json!([null, node.span().start().line, node.span().end().line, false]));
        visit::visit_item_impl(self, node);
    }

    fn visit_item_macro(&mut self, node: &syn::ItemMacro) {
        match &node.ident {
            Some(name) => {
                self.0.push(json!([name.to_string(), node.span().start().line, node.span().end().line, true]))
            }
            None => self.visit_macro(&node.mac),
        }
    }

    fn visit_macro(&mut self, node: &syn::Macro) {
        let name = node.path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default();
        if !name.contains("quote") && name != "stringify" {
            self.visit_tokens(node.tokens.clone());
        }
    }
}

impl Items {
    fn visit_tokens(&mut self, tokens: TokenStream) {
        match syn::parse2::<syn::File>(tokens.clone()) {
            Ok(file) => self.visit_file(&file),
            Err(_) => self.visit_words(tokens),
        }
    }

    /// For a macro with a syntax of its own. A reader still takes `struct Flags: u8` for a definition of `Flags`.
    fn visit_words(&mut self, tokens: TokenStream) {
        let mut previous = String::new();
        for token in tokens {
            match &token {
                TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => self.visit_tokens(group.stream()),
                TokenTree::Ident(name)
                    if "fn struct enum trait type const static ref".split(' ').any(|word| word == previous) =>
                {
                    self.0.push(json!([
                        name.to_string(),
                        name.span().start().line,
                        null,
                        previous == "fn" || previous == "struct"
                    ]));
                }
                _ => {}
            }
            previous = if let TokenTree::Ident(word) = token { word.to_string() } else { String::new() };
        }
    }
}

fn main() -> io::Result<()> {
    for path in io::stdin().lines() {
        let items = fs::read_to_string(path?).ok().and_then(|text| syn::parse_file(&text).ok()).map(|file| {
            let mut items = Items(Vec::new());
            items.visit_file(&file);
            items.0
        });
        println!("{}", json!(items));
    }
    Ok(())
}
