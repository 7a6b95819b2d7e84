//! Which project a person means, and where in it they stand.

use std::env;
use std::path::{MAIN_SEPARATOR, Path};

use anyhow::{Context, Result, bail};
use clap::Args;
use repo_reader::{Answer, Credentials, Service};
use repo_reader_settings::GIT;
use serde_json::{Value, json};

use crate::operator::Operator;
use crate::terminal;
use crate::wording::with_flags;

const MAX_TRIES: usize = 20;

#[derive(Args)]
pub struct Choice {
    /// A branch, tag or commit [default: the working tree, else the default branch]
    #[arg(short = 'r', long = "ref", value_name = "REF")]
    pub git_ref: Option<String>,

    /// Which project, such as group/project; paths are then from its top [default: the one around the current directory]
    #[arg(short, long, value_name = "NAME")]
    pub project: Option<String>,
}

impl Choice {
    /// Whether it is the working tree around the current directory.
    pub fn is_default(&self) -> bool {
        self.git_ref.is_none() && self.project.is_none()
    }
}

/// The files that a command covers.
#[derive(Args)]
pub struct Selection {
    /// Directories or files [default: .]
    #[arg(value_name = "PATH")]
    pub paths: Vec<String>,

    #[command(flatten)]
    pub choice: Choice,

    /// Only paths that match this gitignore pattern; repeatable
    #[arg(short, long)]
    pub glob: Vec<String>,
}

impl Selection {
    /// A request with the fields that select these files.
    pub fn request(&self, place: &Place) -> Value {
        let paths = if self.paths.is_empty() { place.all_to_top(["."]) } else { place.all_to_top(&self.paths) };
        json!({ "ref": place.git_ref, "path": paths, "glob": self.glob.join("\n") })
    }
}

pub struct Place {
    service: Service,
    pub git_ref: Option<String>,
    project: Option<String>,
    /// Whether the project is the one around the current directory.
    pub is_here: bool,
    /// The current directory from the project's top, with a final slash; empty at the top or outside.
    prefix: String,
    /// A git host finds only recent commits by a short id, so with one configured none is printed.
    pub prints_whole_ids: bool,
}

impl Place {
    pub fn new(operator: &Operator, choice: &Choice) -> Result<Self> {
        let service = operator.service()?;
        // Whoever gives one repository's own address means that one, wherever they stand.
        let git_hosts: Vec<_> = operator.values.list(&GIT).collect();
        let addressed =
            git_hosts.first().filter(|url| git_hosts.len() == 1 && url.trim_end_matches('/').ends_with(".git"));
        let project =
            choice.project.clone().or(addressed.filter(|_| operator.named_roots.is_empty()).map(|url| url.to_string()));
        let here = env::current_dir().ok().filter(|_| project.is_none());
        let inside = |root: &Path| {
            Some((root.to_str()?.to_owned(), here.as_ref()?.strip_prefix(root).ok()?.to_str()?.to_owned()))
        };
        let nearest = service.roots().paths().filter_map(inside).min_by_key(|(_, below)| below.len());
        let (root, below) = nearest.unzip();
        let prefix = below.filter(|below| !below.is_empty()).map(|below| below.replace(MAIN_SEPARATOR, "/") + "/");
        Ok(Self {
            service,
            git_ref: choice.git_ref.clone(),
            is_here: root.is_some(),
            project: project.or(root),
            prefix: prefix.unwrap_or_default(),
            prints_whole_ids: !git_hosts.is_empty(),
        })
    }

    /// A typed path as the tool takes it.
    pub fn to_top(&self, typed: &str) -> String {
        let stands_alone = Path::new(typed).has_root()
            || typed.contains("://")
            || (typed.starts_with("~/") && !Path::new(typed).exists());
        if stands_alone {
            return typed.to_owned();
        }
        // From outside every root, a path that leads into one means just that.
        let absolute = self.project.is_none().then(|| std::path::absolute(typed).ok()).flatten();
        let into_a_root = absolute.filter(|path| self.service.roots().paths().any(|root| path.starts_with(root)));
        into_a_root.map_or_else(|| format!("{}{typed}", self.prefix), |path| path.to_string_lossy().into_owned())
    }

    pub fn all_to_top(&self, typed: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
        typed.into_iter().map(|path| self.to_top(path.as_ref())).collect()
    }

    /// A path from the top as git would show it from the current directory.
    pub fn to_here(&self, path: &str) -> String {
        let mut shared = self.prefix.as_str();
        while !path.starts_with(shared) {
            shared = &shared[..shared[..shared.len() - 1].rfind('/').map_or(0, |slash| slash + 1)];
        }
        "../".repeat(self.prefix[shared.len()..].matches('/').count()) + &path[shared.len()..]
    }

    /// The `path` of an answer's item, from the current directory and safe to print.
    pub fn shown_path(&self, item: &Value) -> String {
        terminal::name(&self.to_here(item["path"].as_str().unwrap_or_default()))
    }

    /// Follows a tool's cursors to the end, and tells each note once.
    pub fn each_page(
        &self,
        tool: &str,
        request: Value,
        operator: &Operator,
        mut show: impl FnMut(&Value) -> Result<()>,
    ) -> Result<()> {
        self.each_page_while(tool, request, operator, |page| show(page).map(|()| true))
    }

    /// As [`Self::each_page`], until `show` says that it has had enough.
    pub fn each_page_while(
        &self,
        tool: &str,
        mut request: Value,
        operator: &Operator,
        mut show: impl FnMut(&Value) -> Result<bool>,
    ) -> Result<()> {
        // A ranking fills whatever budget it is given, so it keeps the tool's own.
        request["max_bytes"] = json!(operator.page_bytes().filter(|_| request["query"].is_null()));
        let mut told = Vec::new();
        loop {
            // A forge's archive may take several calls' time to download, and goes on between them.
            let mut answers = (0..MAX_TRIES).map(|_| self.call(tool, request.clone()));
            let answer = answers.find(|answer| answer.code.as_deref() != Some("deferred"));
            let page = parse(&answer.context("the forge is too slow to send this project; try again later")?)?;
            let wants_more = show(&page)?;
            for note in items(&page["notes"]) {
                if !told.contains(note) {
                    terminal::remark(&format!("note: {}", with_flags(note.as_str().unwrap_or_default())));
                    told.push(note.clone());
                }
            }
            let Some(cursor) = page.get("next_cursor").filter(|_| wants_more) else { return Ok(()) };
            // The first page is smaller, so that output starts soon.
            request["max_bytes"] = json!(operator.page_bytes().map(|bytes| bytes * 8));
            request["cursor"] = cursor.clone();
        }
    }

    pub fn call(&self, tool: &str, mut request: Value) -> Answer {
        request["project_path"] = json!(self.project);
        request.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
        self.service.call(
            tool,
            request.to_string().as_bytes(),
            &Credentials::Operator,
            &self.service.reader().deadline(),
        )
    }
}

/// A JSON answer, or its refusal as an error.
pub fn parse(answer: &Answer) -> Result<Value> {
    let value: Value = serde_json::from_str(&answer.text).context("reading the tool's answer")?;
    if let Some(message) = value["error"]["message"].as_str() {
        bail!("{}", with_flags(message));
    }
    Ok(value)
}

/// The window that follows a read's, which is the first JSON object in its hint. A read has no cursor.
pub fn next_fields(holder: &Value) -> Option<Value> {
    let hint = holder["system_instruction"].as_str()?;
    serde_json::Deserializer::from_str(&hint[hint.find('{')?..]).into_iter().next()?.ok()
}

/// The items of a list that an answer may leave out.
pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
