//! One project for the length of a call: its refs, each resolved once, and its exclusion rules.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use repo_reader_source::history::{History, INDEX, ObjectId};
use repo_reader_source::{EXCLUSION_FILES, Fault, FaultKind, Layout, Opened, Project, Revision, Source, WORKTREE};

use super::exclusion_files::{ExclusionFiles, rules_unreadable};
use super::exclusions::Exclusions;
use super::filtered::FilteredView;
use super::resolve::Guard;
use super::rules::ProjectRules;
use super::view::View;
use super::worktrees::{self, Enclosing};
use super::{path, refs, upstream};
use crate::error::{Code, Error, Result, echo, shorten};
use crate::settings::Settings;
use crate::text::TextFile;

const MAX_TOP_FILE_BYTES: u64 = 1 << 20;

pub struct Repository {
    // Declared before the project, so that they are dropped first.
    views: Vec<(Option<String>, Result<Rc<View>>)>,
    project: Box<dyn Project>,
    directories: Vec<String>,
    layout: Result<Layout, Fault>,
    enclosing: Option<Result<Rc<dyn Guard>>>,
    ref_names: OnceCell<Vec<String>>,
}

/// Where the exclusion rules of a project's views come from.
pub struct Policy {
    project: Rc<ProjectRules>,
    file_names: Rc<[String]>,
    enclosing: Option<Rc<dyn Guard>>,
    default: Option<Rc<View>>,
    head: Option<Rc<View>>,
    /// Where there is no committed default, each view such as `main~1` with its `main`, which stands in.
    tips: Vec<(Rc<View>, Rc<View>)>,
}

impl Policy {
    /// The text of a file by its path from the repository's top: in the default view, or else in `HEAD`.
    /// The caller must make sure that no rule covers it.
    pub fn top_file(&self, path: &str) -> Result<Option<String>> {
        for view in [&self.default, &self.head].into_iter().flatten() {
            if let Some(Opened::File(file)) = view.for_rules(&self.project.prefix).open(&[path.to_owned()]).pop() {
                return TextFile::open(file, MAX_TOP_FILE_BYTES)?.into_string().map(Some);
            }
        }
        Ok(None)
    }

    /// The names that exclusion files have.
    pub fn file_names(&self) -> &[String] {
        &self.file_names
    }

    pub fn apply(&self, view: Rc<View>) -> FilteredView {
        let is_default =
            |default: &Rc<View>| Rc::ptr_eq(default, &view) || (view.commit.is_some() && default.commit == view.commit);
        let own = Some(&view).filter(|_| !self.default.as_ref().is_some_and(is_default));
        let tip = self.tips.iter().find(|(older, _)| Rc::ptr_eq(older, &view)).map(|(_, tip)| tip);
        let views = [self.default.as_ref().or(tip), self.default.as_ref().and(self.head.as_ref().or(tip)), own];
        let [default, head, own] = views.map(|view| Some(view?.for_rules(&self.project.prefix)));
        let files = ExclusionFiles { names: self.file_names.clone(), default, head, own };
        FilteredView {
            view,
            rules: Exclusions::new(self.project.clone(), files, self.enclosing.clone()),
            head: self.head.clone(),
            names_tried: Cell::new(0),
        }
    }
}

impl Repository {
    /// Which of several local projects an absolute path is in.
    pub fn holding(source: &dyn Source, path: &str) -> Option<String> {
        let is_absolute = path.starts_with('/') || path.starts_with("~/") || path.get(1..2) == Some(":");
        let roots = is_absolute.then(|| source.project_names().ok())?.filter(|roots| roots.len() > 1)?;
        let holds_path = |root: &String| {
            // Only a project knows how its directory is spelled from the home directory.
            let opened = path.starts_with('~').then(|| source.open_project(Some(root)).ok()).flatten();
            path::inside(path, &opened.map_or_else(|| vec![root.clone()], |project| project.directories())).is_some()
        };
        roots.into_iter().filter(holds_path).max_by_key(String::len)
    }

    pub fn open(source: &dyn Source, name: Option<&str>, settings: &Settings) -> Result<Self> {
        let project = source.open_project(name).map_err(|fault| match fault.kind {
            FaultKind::ProjectNotFound => no_project(name, &fault.message, &source.project_names().unwrap_or_default()),
            _ => fault.into(),
        })?;
        let (directories, layout) = (project.directories(), project.layout());
        let enclosing = layout.as_ref().ok().and_then(|layout| layout.enclosing_project.as_deref()).map(|name| {
            let mut outer = Self::open(source, Some(name), settings)?;
            let view = outer.view(None)?;
            let files = outer.policy(settings).1?.apply(view);
            outer.views.clear();
            Ok(Rc::new(Enclosing::new(files, outer.project, &directories)?) as _)
        });
        Ok(Self { views: Vec::new(), directories, layout, enclosing, project, ref_names: OnceCell::new() })
    }

    /// Fails if a path, as it was asked for at this ref, belongs to another worktree of the repository.
    pub fn check_worktree(&self, asked: &str, git_ref: Option<&str>) -> Result<()> {
        let others = self.layout.as_ref().map_or(&[][..], |layout| &layout.other_worktrees);
        worktrees::check_path(asked, git_ref, &self.directories, others)
    }

    pub fn file_limit(&self) -> Option<usize> {
        self.project.file_limit().map(|limit| limit.max(1) as usize)
    }

    pub fn view(&mut self, git_ref: Option<&str>) -> Result<Rc<View>> {
        let expanded = git_ref.map(|given| upstream::expand(given, || self.history())).transpose()?;
        let spelled = expanded.as_deref().map(refs::for_source).transpose()?;
        if let Some((_, view)) = self.views.iter().find(|(name, _)| *name == spelled) {
            return view.clone();
        }
        let view = self.resolve(match spelled.as_deref() {
            None => Revision::Default,
            Some(WORKTREE) => Revision::Worktree,
            // A source without history has never been promised this name.
            Some(INDEX) => self.history().map(|_| Revision::Named(INDEX))?,
            Some(name) => Revision::Named(name),
        });
        self.views.push((spelled, view.clone()));
        if let (None, Ok(default)) = (git_ref, &view) {
            self.views.push((Some(default.snapshot.name()), view.clone()));
        }
        view
    }

    /// Unlike [`Self::view`], it keeps nothing, since a log may go through thousands of commits.
    pub fn view_of_commit(&self, id: ObjectId) -> Result<Rc<View>> {
        self.resolve(Revision::Named(&id.to_string()))
    }

    fn resolve(&self, revision: Revision<'_>) -> Result<Rc<View>> {
        let snapshot = self.project.resolve(revision).map_err(|fault| match (fault.kind, revision) {
            (FaultKind::RefNotFound, Revision::Named(name)) => refs::not_found(name, &fault.message, self.ref_names()),
            (FaultKind::RefNotFound, _) => {
                let some = self.ref_names().iter().take(3).map(|name| echo(name)).collect::<Vec<_>>().join(", ");
                let advice = if some.is_empty() { String::new() } else { format!(" Give a ref, such as {some}.") };
                Code::RefNotFound.error(format!("The default branch has no commits.{advice}"))
            }
            _ => fault.into(),
        })?;
        Ok(Rc::new(View::new(snapshot.into(), self.directories.clone())))
    }

    fn ref_names(&self) -> &[String] {
        self.ref_names.get_or_init(|| self.project.ref_names().unwrap_or_default())
    }

    pub fn history(&self) -> Result<Box<dyn History>> {
        Ok(self.project.history()?)
    }

    pub fn directories(&self) -> &[String] {
        &self.directories
    }

    /// The default view's name, and the exclusion policy. Call it after [`Self::view`], so that a
    /// default view which was resolved for reading serves here too.
    pub fn policy(&mut self, settings: &Settings) -> (String, Result<Policy>) {
        let resolved = self.views.iter().find(|(name, _)| matches!(name.as_deref(), None | Some(WORKTREE)));
        let view = match resolved {
            Some((name, view)) if name.is_none() || view.is_ok() => view.clone(),
            _ => self.resolve(Revision::Rules),
        };
        let name = view.as_ref().map_or_else(|_| "HEAD".to_owned(), |view| view.snapshot.name());
        (name, self.policy_from(view, settings))
    }

    fn policy_from(&mut self, default: Result<Rc<View>>, settings: &Settings) -> Result<Policy> {
        let default = match default {
            Err(error) if error.code == Code::RefNotFound => None,
            default => Some(default?),
        };
        let head = match default.as_ref().filter(|default| default.commit.is_none()).map(|_| self.view(Some("HEAD"))) {
            // A new repository has no commit there, and a plain directory has no HEAD.
            None | Some(Err(Error { code: Code::RefNotFound | Code::Unsupported, .. })) => None,
            Some(Err(error)) => return Err(rules_unreadable("Nothing", "HEAD", error)),
            Some(Ok(head)) => Some(head).filter(|head| head.commit.is_some()),
        };
        let unreadable = |fault: Fault| rules_unreadable("Nothing", "the project's settings", fault.into());
        let layout = self.layout.clone().map_err(unreadable)?;
        let lines = match self.project.exclusion_rules() {
            Err(fault) if fault.kind == FaultKind::Unsupported => Vec::new(),
            lines => lines.map_err(unreadable)?,
        };
        let project = Rc::new(ProjectRules::new(settings, &self.directories, layout, &lines)?);
        let extra_names = settings.exclusion_files.iter().filter(|name| !EXCLUSION_FILES.contains(&name.as_str()));
        let file_names = EXCLUSION_FILES.into_iter().map(str::to_owned).chain(extra_names.cloned()).collect();
        let has_commit = head.is_some() || default.as_ref().is_some_and(|default| default.commit.is_some());
        let (enclosing, tips) =
            (self.enclosing.clone().transpose()?, if has_commit { Vec::new() } else { self.tips() });
        Ok(Policy { project, file_names, enclosing, default, head, tips })
    }

    fn tips(&mut self) -> Vec<(Rc<View>, Rc<View>)> {
        let views = self.views.clone();
        let with_tip = |(name, view): (Option<String>, Result<Rc<View>>)| {
            Some((view.ok()?, self.view(Some(name?.split_once(['~', '^'])?.0)).ok()?))
        };
        views.into_iter().filter_map(with_tip).collect()
    }
}

fn no_project(name: Option<&str>, remark: &str, local: &[String]) -> Error {
    let mut message = match name {
        _ if !remark.is_empty() => shorten(remark, 600),
        Some(name) => format!("There is no project '{}'.", echo(name)),
        None => "Give project_path.".to_owned(),
    };
    if !local.is_empty() {
        message += &format!(" Local projects: {}.", shorten(&local.join(", "), 2000));
    }
    Code::ProjectNotFound.error(message)
}
