//! Tells what the names in a file mean, as far as the file itself shows it.
//!
//! One mechanism serves every language. `abridge` cuts what need not be parsed. `collect` flattens a tree into tokens, and notes the nodes that `tables`
//! lists. `bindings` joins those notes with the file's definitions. `expression` and `imports` read tokens alone,
//! since `a.b(c).d` looks much the same in every language, and also inside a macro or a parse error. `mentions`
//! applies them to the wanted names. What other files must tell is left to the caller.

mod abridge;
mod bindings;
mod collect;
mod expression;
mod imports;
mod mentions;
mod tables;
mod tokens;

pub use abridge::abridge;
pub use collect::Collector;
pub use tables::{Table, table};

use crate::limits::Exceeded;
use crate::reading::Reading;
use crate::usage::Usage;

pub fn usage(path: &str, text: &str, reading: Reading, wanted: &[String]) -> Result<Usage, Exceeded> {
    let Reading { outline, spans, collector } = reading;
    let Some(collector) = collector else { return Ok(Usage { outline, ..Usage::default() }) };
    let table = collector.table;
    let module = table.modules.of_file(path, outline.package.as_deref());
    let mut file = bindings::File::new(path, module, collector.finish(text)?);
    file.bind(&outline.definitions, &spans)?;
    let (mentions, in_comments_and_strings) = file.mentions(wanted)?;
    Ok(Usage {
        outline,
        module: file.module,
        has_implicit_self: table.has_implicit_self,
        is_structural: table.is_structural,
        modules: table.modules,
        bindings: file.bindings,
        mentions,
        in_comments_and_strings,
    })
}
