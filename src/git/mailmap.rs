//! The proper names and addresses of authors, as gitmailmap(5) gives them.

use std::collections::HashMap;

/// By the address in a commit, and its name if the line gives one. Both are in lower case.
pub struct Mailmap(HashMap<(String, Option<String>), Proper>);

#[derive(Default)]
struct Proper {
    name: Option<String>,
    address: Option<String>,
}

impl Mailmap {
    /// A line that makes no sense is passed over, as in git.
    pub fn parse(text: &str) -> Self {
        let mut entries = HashMap::<_, Proper>::new();
        for line in text.lines().filter(|line| !line.starts_with('#')) {
            let Some((name, address, rest)) = person(line).filter(|(_, address, _)| !address.is_empty()) else {
                continue;
            };
            let (old_name, old_address, new_address) =
                person(rest).map_or((None, address, None), |(old_name, old, _)| (old_name, old, Some(address)));
            let key = (old_address.to_ascii_lowercase(), old_name.map(str::to_ascii_lowercase));
            let proper = entries.entry(key).or_default();
            proper.name = name.map(str::to_owned).or(proper.name.take());
            proper.address = new_address.map(str::to_owned).or(proper.address.take());
        }
        Self(entries)
    }

    pub fn apply(&self, name: &mut String, address: &mut String) {
        let mut key = (address.to_ascii_lowercase(), Some(name.to_ascii_lowercase()));
        let for_name = self.0.get(&key);
        key.1 = None;
        if let Some(proper) = for_name.or_else(|| self.0.get(&key)) {
            proper.name.iter().for_each(|proper| name.clone_from(proper));
            proper.address.iter().for_each(|proper| address.clone_from(proper));
        }
    }
}

/// Splits `Name <address> rest`.
fn person(text: &str) -> Option<(Option<&str>, &str, &str)> {
    let (name, rest) = text.split_once('<')?;
    let (address, rest) = rest.split_once('>')?;
    Some((Some(name.trim_ascii()).filter(|name| !name.is_empty()), address, rest))
}
