//! Tells a forge flag's URL from a path that follows the bare flag.

use std::env;
use std::ffi::OsString;
use std::net::Ipv4Addr;

use anyhow::{Result, bail};
use repo_reader_remote::{Address, Kind};

/// Rewrites `--gitlab URL` as `--gitlab=URL`, and leaves the flag bare before a path or a file's URL.
pub fn attach_urls(arguments: impl IntoIterator<Item = OsString>) -> Result<Vec<OsString>> {
    let mut words: Vec<OsString> = Vec::new();
    let mut are_flags_over = false;
    for word in arguments {
        let flag = words.last().and_then(|last| last.to_str()?.strip_prefix("--")).filter(|_| !are_flags_over);
        let kind = Kind::ALL.into_iter().find(|kind| flag == Some(kind.prefix()));
        are_flags_over |= word == "--";
        match (kind.zip(word.to_str()), words.last_mut()) {
            (Some((kind, text)), Some(flag)) if is_forge_address(kind, text) => flag.push(format!("={text}")),
            (Some((kind, text)), _) if may_misdirect_token(kind, text) => {
                let (flag, public) = (kind.prefix(), kind.public_url());
                bail!(
                    "'{text}' after --{flag} could be a host or a path. Write --{flag}=URL, such as --{flag}={public}."
                );
            }
            _ => words.push(word),
        }
    }
    Ok(words)
}

/// No list of endings tells every host from a file, so where a wrong guess would send a token to
/// the public service, there is no guessing.
fn may_misdirect_token(kind: Kind, word: &str) -> bool {
    let is_set = |name: String| env::var_os(name).is_some_and(|value| !value.is_empty());
    let start = word.split('/').next().unwrap_or_default();
    let could_be_host = start.contains(['.', ':']) && !start.starts_with(['.', '-']) && Address::parse(word).is_none();
    could_be_host && is_set(kind.token_variable()) && !is_set(kind.url_variable())
}

fn is_forge_address(kind: Kind, word: &str) -> bool {
    let Some(address) = Address::parse(word) else {
        // A forge's address gone wrong is taken and refused. Left as a path, it would send the
        // token to the public service.
        return word.is_empty() || word.contains("://") || looks_like_host(word);
    };
    let segments: Vec<_> = address.path().split('/').filter(|segment| !segment.is_empty()).collect();
    let is_view = |segment: &&str| ["-", "blob", "tree", "raw", "blame", "src", "media", "commit"].contains(segment);
    let is_public =
        [kind.public_url().as_str(), "https://raw.githubusercontent.com"].contains(&&*address.origin.to_string());
    if is_public {
        !matches!(segments[..], [first, _, ..] if first != "api")
    } else {
        !segments.iter().skip(2).any(is_view)
    }
}

fn looks_like_host(word: &str) -> bool {
    let host = word.split([':', '/']).next().unwrap_or_default();
    match host.split('.').collect::<Vec<_>>()[..] {
        ["localhost"] | ["git" | "gitlab" | "github" | "gitea", _, _, ..] => true,
        ["", ..] => false,
        // With one dot, `org` and `local` end more files than hosts.
        [_, .., "com" | "net" | "io" | "dev" | "edu" | "internal" | "corp"] | [_, _, .., "org" | "local"] => true,
        _ => host.parse::<Ipv4Addr>().is_ok(),
    }
}
