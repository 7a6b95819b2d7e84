//! The core's part in using several processors for one call.
//!
//! A host may give the same call to further instances, its *scouts*, and deal the entries of a walk
//! out among them. A scout only reports which of its entries the call has any use for. The host
//! withholds the others from the instance that answers, which so gives the same answer sooner.

use std::cell::RefCell;
use std::collections::BTreeSet;

use repo_reader_source::File;
use serde_json::json;

use super::entries::{Entries, Step, Wanted};
use super::roots::Scope;
use crate::error::{Code, Result};
use crate::tools::paging::Cursor;

/// As the last of a call's settings, this makes it a scout's. No model can give a setting.
pub const SCOUT_SETTING: &str = "#scout";

/// A scout leaves a larger file alone, since no page can end while it reads.
const MAX_FILE_BYTES: u64 = 32 << 20;
/// A scout stops when its paths come to this much.
const MAX_REPORT_BYTES: usize = 64 << 10;

enum Role {
    Answering,
    Scouting,
    Reported(String),
}

thread_local! {
    static ROLE: RefCell<Role> = const { RefCell::new(Role::Answering) };
}

/// Opens the file that is being judged.
pub type Open<'a> = &'a mut dyn FnMut() -> Result<Box<dyn File>>;

/// Runs `call` as a scout, and gives the report on its first walk, or `null` if it has none to give.
///
/// The report is `{"needed": [PATH...], "until": KEY}`. Of the entries whose keys sort before `until`, or
/// of all if that is null, only those in `needed` have a bearing on the answer.
pub fn as_scout(call: impl FnOnce()) -> String {
    ROLE.set(Role::Scouting);
    call();
    match ROLE.replace(Role::Answering) {
        Role::Reported(report) => report,
        _ => "null".to_owned(),
    }
}

/// A tool calls this before it walks a scope's files. It does nothing, except in a scout: there it
/// makes the report, and fails so that the tool ends.
///
/// `is_needed` may say yes in error, but never no. A binary file is never needed.
pub fn divert_scout(
    scope: &Scope,
    start: &Cursor,
    running_short: &dyn Fn() -> bool,
    is_needed: &dyn Fn(&str, Open<'_>) -> Result<bool>,
) -> Result<()> {
    if ROLE.with_borrow(|role| matches!(role, Role::Scouting)) {
        // Two walks of one directory would share its entries out, and each judge them by its own alias.
        let walked = || scope.roots.iter().filter(|root| root.file.is_none()).map(|root| &root.directory);
        let has_twins = BTreeSet::from_iter(walked()).len() < walked().count();
        let entries = Entries::new(scope, Wanted::Files, start, running_short);
        ROLE.set(Role::Reported(if has_twins { "null".to_owned() } else { report(entries, is_needed) }));
    }
    match ROLE.with_borrow(|role| matches!(role, Role::Answering)) {
        true => Ok(()),
        false => Code::Deferred.fail("A scout gives no answer."),
    }
}

fn report(mut entries: Entries<'_>, is_needed: &dyn Fn(&str, Open<'_>) -> Result<bool>) -> String {
    let (mut needed, mut bytes, mut latest_file) = (Vec::new(), 0, None);
    let is_finished = loop {
        let path = match entries.next() {
            Ok(Step::Entry(entry)) => {
                let mut open = || match entries.open(&entry.path)? {
                    file if file.size().is_some_and(|size| size <= MAX_FILE_BYTES) => Ok(file),
                    _ => Code::TooLarge.fail("A scout reads no file so large."),
                };
                let verdict = is_needed(&entry.path, &mut open).unwrap_or_else(|error| error.code != Code::Binary);
                let path = latest_file.insert(entry.path);
                if !verdict {
                    continue;
                }
                path.clone()
            }
            Ok(Step::NotEntered { entry, .. }) => entry.path,
            Ok(Step::End) => break true,
            // What to say of any trouble is left to the instance that answers.
            Ok(Step::Unreadable(..) | Step::Paused(_)) | Err(_) => break false,
        };
        bytes += path.len();
        needed.push(path);
        if bytes > MAX_REPORT_BYTES {
            break false;
        }
    };
    let until = (!is_finished).then(|| latest_file.clone().unwrap_or_default());
    // One file shows that the glob selects something, and is a place where a page may end.
    needed.extend(latest_file);
    json!({ "needed": needed, "until": until }).to_string()
}
