//! The flags that name forges, and download progress on a terminal.

use std::env;
use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::net::Ipv4Addr;

use anyhow::{Context, Result, bail};
use clap::Args;
use repo_reader::{ForgeOptions, Forges, Progress};
use repo_reader_remote::{Address, Kind};

#[derive(Args)]
#[command(next_help_heading = "Forges (tokens come from GITLAB_TOKEN, GITHUB_TOKEN and GITEA_TOKEN)")]
pub struct ForgeFlags {
    /// Read projects on GitLab [default URL: https://gitlab.com] [env: REPO_READER_GITLAB_URL]
    #[arg(long, global = true, value_name = "URL", require_equals = true)]
    gitlab: Option<Option<String>>,

    /// Read projects on GitHub [default URL: https://github.com] [env: REPO_READER_GITHUB_URL]
    #[arg(long, global = true, value_name = "URL", require_equals = true)]
    github: Option<Option<String>>,

    /// Read projects on Gitea or Forgejo [default URL: https://gitea.com] [env: REPO_READER_GITEA_URL]
    #[arg(long, global = true, value_name = "URL", require_equals = true)]
    gitea: Option<Option<String>>,

    /// Read only these projects on forges, such as group/project or group/*; repeatable [env: REPO_READER_ALLOWED_PROJECTS]
    #[arg(long, global = true, value_name = "PROJECTS")]
    allowed_projects: Vec<String>,

    /// Other origins that a forge may send downloads on to; repeatable [env: REPO_READER_DOWNLOAD_ORIGINS]
    #[arg(long, global = true, value_name = "ORIGINS", hide_short_help = true)]
    download_origins: Vec<String>,

    /// The most distinct files that one call reads from a forge [default: 20] [env: REPO_READER_LIMIT_FORGE_FILES]
    #[arg(long, global = true, value_name = "N", hide_short_help = true)]
    limit_forge_files: Option<String>,

    /// How much of forges' answers to keep; 0 keeps nothing
    #[arg(long, global = true, env = "REPO_READER_CACHE_BYTES", value_name = "BYTES", hide_short_help = true)]
    #[arg(default_value_t = ForgeOptions::default().cache_bytes)]
    cache_bytes: u64,

    /// A server may share its terminal with the program that started it.
    #[arg(skip)]
    pub hides_progress: bool,
}

impl ForgeFlags {
    pub fn forges(&self) -> Result<Forges> {
        let mut variables = Vec::new();
        for name in Forges::variable_names() {
            if let Some(value) = env::var_os(&name).filter(|value| !value.is_empty()) {
                let value = value.into_string().ok().with_context(|| format!("{name} is not UTF-8"))?;
                variables.push((name, value));
            }
        }
        for (kind, flag) in Kind::ALL.into_iter().zip([&self.gitlab, &self.github, &self.gitea]) {
            match flag {
                Some(Some(url)) if url.trim().is_empty() => bail!("--{} was given an empty URL", kind.prefix()),
                Some(Some(url)) => variables.push((kind.url_variable(), url.clone())),
                // A bare flag must not send the token of the variable's forge to the public one.
                Some(None) => variables.insert(0, (kind.url_variable(), kind.public_url())),
                None => {}
            }
        }
        if self.allowed_projects.iter().any(|project| project.trim().is_empty()) {
            bail!("--allowed-projects was given an empty name. Name a project, or leave the flag out to allow all.");
        }
        let others = [
            ("REPO_READER_ALLOWED_PROJECTS", self.allowed_projects.join(",")),
            ("REPO_READER_DOWNLOAD_ORIGINS", self.download_origins.join(",")),
            ("REPO_READER_LIMIT_FORGE_FILES", self.limit_forge_files.clone().unwrap_or_default()),
        ];
        variables.extend(
            others.into_iter().filter(|(_, value)| !value.is_empty()).map(|(name, value)| (name.to_owned(), value)),
        );

        let mut options = ForgeOptions::default();
        options.cache_bytes = self.cache_bytes;
        options.on_progress = (!self.hides_progress && io::stderr().is_terminal()).then_some(show_progress as fn(_));
        Forges::new(variables, options)
    }
}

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

fn show_progress(progress: Progress) {
    let megabytes = |bytes: u64| bytes as f64 / 1e6;
    let line = match progress {
        Progress::Received { bytes, total: Some(total) } => {
            format!("Downloading: {:.1} of {:.1} MB", megabytes(bytes), megabytes(total))
        }
        Progress::Received { bytes, total: None } => format!("Downloading: {:.1} MB", megabytes(bytes)),
        Progress::Ended => String::new(),
    };
    let _ = write!(io::stderr(), "\r\x1b[K{line}");
}
