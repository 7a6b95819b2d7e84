//! One project for the length of a call: its refs, each resolved once, and its exclusion rules.

use std::cell::OnceCell;
use std::rc::Rc;

use repo_reader_source::{FaultKind, Project, Revision, Source, WORKTREE};

use super::exclusions::{EXCLUSION_FILES, Exclusions};
use super::resolve::Found;
use super::view::View;
use super::{path, refs};
use crate::error::{Code, Error, Result, echo, shorten};
use crate::settings::Settings;
use crate::text::TextFile;

const EXCLUSION_FILE_BYTES: u64 = 1 << 20;

pub struct Repository {
    // Declared before the project, so that they are dropped first.
    views: Vec<(Option<String>, Result<Rc<View>>)>,
    project: Box<dyn Project>,
    directories: Vec<String>,
    ref_names: OnceCell<Vec<String>>,
}

impl Repository {
    /// Which of several local projects an absolute path is in.
    pub fn holding(source: &dyn Source, path: &str) -> Option<String> {
        let is_absolute = path.starts_with('/') || path.get(1..2) == Some(":");
        let roots = is_absolute.then(|| source.project_names().ok())?.filter(|roots| roots.len() > 1)?;
        let holds_path = |root: &String| path::inside(path, std::slice::from_ref(root)).is_some();
        roots.into_iter().filter(holds_path).max_by_key(String::len)
    }

    pub fn open(source: &dyn Source, name: Option<&str>) -> Result<Self> {
        let project = source.open_project(name).map_err(|fault| match fault.kind {
            FaultKind::ProjectNotFound => no_project(name, &fault.message, &source.project_names().unwrap_or_default()),
            _ => fault.into(),
        })?;
        Ok(Self { views: Vec::new(), directories: project.directories(), project, ref_names: OnceCell::new() })
    }

    pub fn file_limit(&self) -> Option<usize> {
        self.project.file_limit().map(|limit| limit.max(1) as usize)
    }

    pub fn view(&mut self, git_ref: Option<&str>) -> Result<Rc<View>> {
        if let Some((_, view)) = self.views.iter().find(|(name, _)| name.as_deref() == git_ref) {
            return view.clone();
        }
        let spelled = git_ref.map(refs::spelled_out);
        let view = spelled
            .as_deref()
            .map_or(Ok(Revision::Default), refs::revision)
            .and_then(|revision| self.resolve(revision));
        self.views.push((git_ref.map(str::to_owned), view.clone()));
        if let (None, Ok(default)) = (git_ref, &view) {
            self.views.push((Some(default.snapshot.name()), view.clone()));
        }
        view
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
        Ok(Rc::new(View::new(snapshot, self.directories.clone())))
    }

    fn ref_names(&self) -> &[String] {
        self.ref_names.get_or_init(|| self.project.ref_names().unwrap_or_default())
    }

    /// The default view's name, and the rules from every place. Call it after [`Self::view`], so
    /// that a default view which was resolved for reading serves here too.
    pub fn exclusions(&self, settings: &Settings) -> (String, Result<Exclusions>) {
        let resolved = self.views.iter().find(|(name, _)| matches!(name.as_deref(), None | Some(WORKTREE)));
        let view = match resolved {
            Some((name, view)) if name.is_none() || view.is_ok() => view.clone(),
            _ => self.resolve(Revision::Rules),
        };
        let name = view.as_ref().map_or_else(|_| "HEAD".to_owned(), |view| view.snapshot.name());
        (name, self.gather_rules(view, settings))
    }

    fn gather_rules(&self, view: Result<Rc<View>>, settings: &Settings) -> Result<Exclusions> {
        let mut exclusions = Exclusions::new(settings, &self.directories)?;
        let views = match view {
            Ok(view) => vec![view],
            // With no default branch to take rules from, the refs that are read give their own.
            Err(error) if error.code == Code::RefNotFound => {
                self.views.iter().filter_map(|(_, view)| view.clone().ok()).collect()
            }
            Err(error) => return Err(error),
        };
        for view in views {
            for (name, target) in EXCLUSION_FILES.into_iter().zip(view.resolve_exactly(&EXCLUSION_FILES, None)) {
                let lines = target.and_then(|target| match target.found {
                    Found::File(file) => TextFile::open(file, EXCLUSION_FILE_BYTES)?.into_string(),
                    _ if target.via_symlink => Code::Unreadable.fail("It is a symlink that leads to no file."),
                    _ => Ok(String::new()),
                });
                exclusions.add(&lines.map_err(|error| rules_unreadable(name, error))?);
            }
        }
        match self.project.exclusion_rules() {
            Ok(lines) => exclusions.add(&lines.join("\n")),
            Err(fault) if fault.kind == FaultKind::Unsupported => {}
            Err(fault) => return Err(rules_unreadable("the project's settings", fault.into())),
        }
        Ok(exclusions)
    }
}

fn rules_unreadable(place: &str, error: Error) -> Error {
    let code = if error.code.is_about_source() { error.code } else { Code::Unreadable };
    let cause = match error.code {
        Code::InvalidPath => "It is a symlink that leads out of the repository.",
        Code::Binary => "It is not text.",
        _ => error.message.trim_end_matches(" Continue without it."),
    };
    code.error(format!("Nothing is served until the exclusion rules in {place} can be read. {cause}"))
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
