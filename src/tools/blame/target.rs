//! Which file, and which of its lines, a request means.

use std::rc::Rc;

use crate::error::{Code, Result, shorten};
use crate::repository::{FilteredView, Found, split_lines};
use crate::settings::Limits;
use crate::symbols::Name;
use crate::tools::read::request::FileRequest;
use crate::tools::read::symbol::{Chosen, SymbolSearch};
use crate::tools::tool::Host;

pub struct Target {
    /// With symlinks followed, as for reading.
    pub path: String,
    pub window: FileRequest,
    /// What else a symbol may have meant.
    pub note: Option<String>,
}

impl Target {
    /// `asked` has the request's path, symbol and lines.
    pub fn locate(files: &Rc<FilteredView>, mut asked: FileRequest, host: Host<'_>, limits: &Limits) -> Result<Self> {
        let mut note = None;
        if let Some(symbol) = asked.symbol.take() {
            if asked.line_start.or(asked.line_end).is_some() {
                return Code::InvalidRequest.fail("symbol and line numbers each choose the lines. Give one of them.");
            }
            limits.check_length("symbol", Some(&symbol))?;
            let search = SymbolSearch { files, limits, encoding: None, running_short: host.running_short };
            let Chosen { best, others, mut notes } =
                search.find(asked.path.as_deref().unwrap_or_default(), &[Name::new(&symbol)])?.remove(0)?;
            notes.extend(others.first().map(|next| {
                let (symbol, path, count) = (shorten(&next.symbol, 100), shorten(&next.path, 100), others.len());
                format!(
                    "This is {}, the best match. Of {count} more, the next is {symbol} in {path}.",
                    shorten(&best.symbol, 100)
                )
            }));
            note = (!notes.is_empty()).then(|| notes.join(" "));
            (asked.line_start, asked.line_end) = (best.line_start.try_into().ok(), best.line_end.try_into().ok());
            asked.path = Some(best.path);
        }
        let path = asked.path.take().ok_or(Code::InvalidRequest.error("path is missing. Give the file to blame."))?;
        let mut target = files.resolve(&[&path]).remove(0)?;
        if let (Found::Missing, Some((path, lines))) = (&target.found, split_lines(&path)) {
            target = files.resolve(&[path]).remove(0)?;
            asked.default_to(lines);
        }
        match target.found {
            Found::File(_) => Ok(Self { path: target.path, window: asked, note }),
            _ => Err(files.explain(&target, host.running_short)),
        }
    }
}
