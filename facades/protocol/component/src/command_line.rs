//! The npm command's arguments. Its flags are the program's, made from the same table.

use lexopt::{Arg, Parser, ValueExt};
use repo_reader_settings::{self as table, ALL, Flag, Kind, Setting, Values};

use crate::bindings::Component;
use crate::bindings::exports::repo_reader::routes::command_line as wit;
use crate::settings::configuration;

const USAGE: &str = "\
Lets a coding agent read a repository, at any git ref, without flooding its context.

Usage: repo-reader mcp [FLAGS]                  Serve the tools to an agent over MCP, on standard streams
       repo-reader call TOOL [FLAGS]            Run a tool on a JSON request from standard input
       repo-reader schema [--dialect DIALECT]   Print the tool definitions: mcp, openai, anthropic, gemini or full

Exit status: 0 all served, 1 some entry failed, 2 request refused.
";

/// What only the native program can do. The flags are accepted, so that one set serves both.
const WITHOUT_EFFECT: &[&Setting] = &[
    &table::ALLOWED_HOSTS,
    &table::ALLOWED_ORIGINS,
    &table::CACHE_BYTES,
    &table::HTTP,
    &table::LIMIT_MEMORY_BYTES,
    &table::LOG,
    &table::PUBLIC_PROJECTS,
];

type Error = Box<dyn std::error::Error>;

impl wit::Guest for Component {
    fn is_system_directory(path: String, is_repository: bool) -> bool {
        table::is_system_directory(&path, is_repository)
    }

    fn exclusion_files(home: Option<String>, config_home: Option<String>) -> Vec<String> {
        let files = table::exclusion_files(home.map(Into::into), config_home.map(Into::into));
        files.iter().map(|file| file.display().to_string()).collect()
    }

    fn parse(
        arguments: Vec<String>,
        variables: Vec<(String, String)>,
        exclusions: Vec<String>,
        path_separator: char,
    ) -> Result<wit::Request, String> {
        let mut values = Values::from_variables(&variables);
        exclusions.iter().for_each(|text| values.add_exclusion_file(text));
        parse(arguments, values, path_separator).map_err(|error| error.to_string())
    }
}

fn parse(arguments: Vec<String>, mut values: Values, path_separator: char) -> Result<wit::Request, Error> {
    let mut parser = Parser::from_args(arguments);
    let (mut words, mut flags, mut dialect) = (Vec::new(), Vec::new(), None);
    while let Some(argument) = parser.next()? {
        match argument {
            Arg::Short('h') | Arg::Long("help") => return Ok(wit::Request::Print(help())),
            Arg::Short('V') | Arg::Long("version") => {
                return Ok(wit::Request::Print(concat!("repo-reader ", env!("CARGO_PKG_VERSION")).to_owned()));
            }
            Arg::Long("dialect") => dialect = Some(parser.value()?.string()?),
            Arg::Long(name) if let Some(setting) = with_flags().find(|setting| setting.name == name) => {
                flags.push((setting, flag_value(setting, &mut parser)?));
            }
            Arg::Value(word) => words.push(word.string()?),
            other => return Err(format!("{}. --help lists the flags.", other.unexpected()).into()),
        }
    }
    let command = match (&words.iter().map(String::as_str).collect::<Vec<_>>()[..], dialect) {
        (["mcp"], None) => wit::Command::Mcp,
        (["call", tool], None) => wit::Command::Call((*tool).to_owned()),
        (["call"], None) => return Err("call needs the name of a tool. `repo-reader schema` shows them all.".into()),
        (["schema"], dialect) => wit::Command::Schema(dialect.unwrap_or_else(|| "mcp".to_owned())),
        (["help", ..], _) => return Ok(wit::Request::Print(help())),
        _ => {
            return Err(format!(
                "give mcp, call TOOL or schema. Only the native program has other commands.\n\n{USAGE}"
            )
            .into());
        }
    };

    let root_variable = values.each(&table::ROOT).last().unwrap_or_default().to_owned();
    let given = |setting: &'static Setting| flags.iter().filter(move |(flag, _)| flag.name == setting.name);
    for setting in with_flags() {
        values.set_from_flags(setting, &given(setting).map(|(_, value)| value.as_deref()).collect::<Vec<_>>())?;
    }
    if matches!(command, wit::Command::Mcp) && values.text(&table::HTTP).is_some() {
        return Err(
            "this command serves standard streams only. For HTTP use the native program, or createHandler.".into()
        );
    }
    let mut roots: Vec<_> = given(&table::ROOT).filter_map(|(_, root)| root.clone()).collect();
    if roots.is_empty() && !root_variable.is_empty() {
        roots.extend(root_variable.split(path_separator).map(str::to_owned));
    }
    let forges = repo_reader_remote::Settings::new(&values)?;
    let count = |setting| values.size(setting).map(|count| count as u32);
    Ok(wit::Request::Run(wit::Invocation {
        command,
        roots,
        forges: (!forges.forges().is_empty()).then(|| forges.describe_with_allowed()),
        call_limit: count(&table::LIMIT_CALLS)?,
        request_limit: count(&table::LIMIT_REQUEST_BYTES)?,
        configuration: configuration(&values)?,
    }))
}

fn with_flags() -> impl Iterator<Item = &'static Setting> {
    ALL.iter().copied().filter(|setting| setting.flag != Flag::None)
}

/// None for a forge's flag that stands alone.
fn flag_value(setting: &Setting, parser: &mut Parser) -> Result<Option<String>, Error> {
    let value = match setting.kind {
        Kind::Switch(false) => parser.optional_value().unwrap_or_else(|| "true".into()),
        Kind::Address(alone) => optional_address(parser).unwrap_or_else(|| alone.into()),
        Kind::Forge(_) => match optional_address(parser) {
            Some(address) => address,
            None => return Ok(None),
        },
        _ => parser.value()?,
    };
    let value = value.string()?;
    setting.check(&value).map_err(|expected| format!("--{} must be {expected}.", setting.name))?;
    Ok(Some(value))
}

/// The next word belongs to the flag unless it is another flag, or could be a command's or a tool's
/// name. A host's name that is left over for that reason is one word too many, and so an error.
fn optional_address(parser: &mut Parser) -> Option<std::ffi::OsString> {
    let is_name = |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
    let is_address =
        |word: &std::ffi::OsStr| word.to_str().is_some_and(|word| !word.starts_with('-') && !is_name(word));
    parser.optional_value().or_else(|| parser.try_raw_args()?.next_if(is_address))
}

fn help() -> String {
    let mut settings: Vec<_> =
        with_flags().filter(|it| WITHOUT_EFFECT.iter().all(|idle| idle.name != it.name)).collect();
    settings.sort_by_key(|setting| setting.flag != Flag::Common);
    let describe = |setting: &Setting| {
        let default = setting.default_text().map_or(String::new(), |default| format!(" [default: {default}]"));
        let value = if setting.kind == Kind::Switch(false) { "" } else { " VALUE" };
        format!("\n  --{}{value}  [env: {}]\n      {}{default}", setting.name, setting.variable(), setting.help)
    };
    format!("{USAGE}\nFlags:{}", settings.into_iter().map(describe).collect::<String>())
}
