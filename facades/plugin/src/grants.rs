//! What the operator meant by the directories that the runtime grants.

use repo_reader_settings::{CONFIG_DIRECTORY, EXCLUSION_FILE, ROOT, Values};
use wasip2::filesystem::preopens::get_directories;
use wasip2::filesystem::types::{Descriptor, DescriptorFlags, ErrorCode, OpenFlags, PathFlags};

use crate::setup::Root;

/// The directories to serve: those in `REPO_READER_ROOT`, else every grant but the operator's
/// configuration, whose exclusion rules are added to `values`.
pub fn read(values: &mut Values) -> Result<Vec<Root>, String> {
    let mut granted = Vec::new();
    for (directory, path) in get_directories() {
        if path.replace('\\', "/").trim_end_matches('/').ends_with(CONFIG_DIRECTORY) {
            let unreadable = |cause| format!("The rules in {path}/{EXCLUSION_FILE} cannot be read: {cause}.");
            values.add_exclusion_file(&read_rules(&directory).map_err(unreadable)?);
        } else {
            granted.push(path);
        }
    }
    let root = |path: &str, may_stand_alone| Root { path: path.to_owned(), aliases: Vec::new(), may_stand_alone };
    let Some(named) = values.text(&ROOT) else { return Ok(granted.iter().map(|path| root(path, false)).collect()) };
    // A component cannot ask which system it is on. As in `PATH`, a list of paths with drives has semicolons.
    let separator = if matches!(named.get(1..3), Some(":\\" | ":/")) && !named.starts_with('.') { ';' } else { ':' };
    let is_grant = |path: &str| granted.iter().any(|grant| grant.trim_end_matches('/') == path.trim_end_matches('/'));
    Ok(named.split(separator).filter(|path| !path.is_empty()).map(|path| root(path, is_grant(path))).collect())
}

/// Empty if the directory has no such file.
fn read_rules(directory: &Descriptor) -> Result<String, &'static str> {
    if matches!(directory.stat_at(PathFlags::empty(), EXCLUSION_FILE), Err(ErrorCode::NoEntry)) {
        return Ok(String::new());
    }
    let file = directory.open_at(PathFlags::SYMLINK_FOLLOW, EXCLUSION_FILE, OpenFlags::empty(), DescriptorFlags::READ);
    let (file, mut bytes) = (file.map_err(|code| code.name())?, Vec::new());
    loop {
        let (chunk, _) = file.read(64 << 10, bytes.len() as u64).map_err(|code| code.name())?;
        if chunk.is_empty() {
            return String::from_utf8(bytes).map_err(|_| "it is not UTF-8");
        }
        bytes.extend(chunk);
    }
}
