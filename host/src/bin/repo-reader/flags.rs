//! The settings table as command-line flags, joined with the environment.

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Error, Result};
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use repo_reader_settings::{ALL, Flag, HINT_STYLE, Kind, ROOT, Setting, Values, exclusion_files};

/// Offers the settings before the command's name and after it. Clap's global flags would not do:
/// of an `--exclude` in each place they keep only one.
pub fn add_to(program: Command) -> Command {
    let flags = |group| ALL.iter().filter(move |setting| setting.flag == group).map(|setting| flag(setting));
    let for_all = || flags(Flag::Common).chain(flags(Flag::Rare));
    program.args(for_all()).mut_subcommands(|command| {
        let is_server = command.get_name() == "mcp";
        command.args(flags(Flag::Server).filter(|_| is_server)).args(for_all())
    })
}

fn flag(setting: &'static Setting) -> Arg {
    let default = setting.default_text().map_or(String::new(), |default| format!(" [default: {default}]"));
    let heading = match setting.flag {
        Flag::Server => "Server",
        Flag::Rare => "Limits and other settings",
        _ => "Projects and answers",
    };
    let flag = Arg::new(setting.name)
        .long(setting.name)
        .action(ArgAction::Append)
        .help(format!("{}{default} [env: {}]", setting.help, setting.variable()))
        .help_heading(heading)
        .hide_short_help(setting.flag == Flag::Rare)
        .value_parser(move |value: &str| {
            setting.check(value).map(|()| value.to_owned()).map_err(|it| format!("use {it}"))
        });
    match setting.kind {
        Kind::Switch(true) => flag.value_name("BOOL"),
        Kind::Switch(false) => {
            flag.value_name("BOOL").num_args(0..=1).require_equals(true).default_missing_value("true")
        }
        Kind::Count(_) | Kind::Capacity(_) => {
            flag.value_name(if setting.name.ends_with("bytes") { "BYTES" } else { "N" })
        }
        Kind::Seconds(_) => flag.value_name("SECONDS"),
        Kind::Choice(_) | Kind::Secret | Kind::Token => flag.value_name("WORD"),
        Kind::List => flag.value_name("A,B"),
        Kind::Hosts => flag.value_name("URL"),
        Kind::Patterns => flag.value_name("GLOB"),
        Kind::Directories => flag.value_name("DIR").value_parser(value_parser!(PathBuf)),
        Kind::Address(alone) => flag.value_name("ADDR").num_args(0..=1).default_missing_value(alone),
        Kind::Forge(_) => flag.value_name("URL").num_args(0..=1).require_equals(true),
    }
}

/// The operator's exclusion files, then the environment, and then the flags.
pub fn values(matches: &ArgMatches) -> Result<Values> {
    let mut values = Values::default();
    for file in exclusion_files(env::home_dir(), env::var_os("XDG_CONFIG_HOME").map(PathBuf::from)) {
        // Rules that cannot be read stop the program. A home directory that this user cannot enter holds none of theirs.
        let is_hidden = || file.try_exists().is_err() && file.parent().is_some_and(|directory| directory.is_dir());
        if file.symlink_metadata().is_ok() || is_hidden() {
            let text = fs::read_to_string(&file).with_context(|| format!("reading the rules in {}", file.display()))?;
            values.add_exclusion_file(&text);
        }
    }
    // Roots need not be UTF-8, and the commands can follow only one style of hint.
    for setting in ALL.iter().filter(|setting| ![ROOT.name, HINT_STYLE.name].contains(&setting.name)) {
        let variable = setting.variable();
        let inherited = env::var_os(&variable).unwrap_or_default();
        values.set(setting, inherited.to_str().with_context(|| format!("{variable} is not UTF-8"))?);

        let mut uses: Vec<_> = given::<String>(matches, setting).map(|value| Some(value.as_str())).collect();
        if matches!(setting.kind, Kind::Forge(_)) && places(matches).any(|place| place.contains_id(setting.name)) {
            uses.push(None);
        }
        values.set_from_flags(setting, &uses).map_err(Error::msg)?;
    }
    Ok(values)
}

/// The directories that the operator named.
pub fn roots(matches: &ArgMatches) -> Vec<PathBuf> {
    let given: Vec<_> = given::<PathBuf>(matches, &ROOT).cloned().collect();
    let named = match env::var_os(ROOT.variable()) {
        Some(list) if given.is_empty() && !list.is_empty() => env::split_paths(&list).collect(),
        _ => given,
    };
    // A client's settings file goes through no shell, which would have expanded `~/`.
    let expanded = |root: &PathBuf| Some(env::home_dir()?.join(root.strip_prefix("~").ok()?));
    named.into_iter().map(|root| expanded(&root).unwrap_or(root)).collect()
}

fn given<'a, T: Clone + Send + Sync + 'static>(
    matches: &'a ArgMatches,
    setting: &Setting,
) -> impl Iterator<Item = &'a T> {
    // The error is for a flag that this command does not have.
    places(matches).filter_map(|place| place.try_get_many(setting.name).ok()?).flatten()
}

/// The flags before the command's name, and those after it.
fn places(matches: &ArgMatches) -> impl Iterator<Item = &ArgMatches> {
    [matches].into_iter().chain(matches.subcommand().map(|(_, after)| after))
}
