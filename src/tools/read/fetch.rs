//! Reads every window of a request: each ref resolved once, each file opened once.

use std::rc::Rc;

use super::capture::Captures;
use super::find::LineFinder;
use super::job::{Job, Scanned};
use super::page::Entry;
use super::request::Request;
use super::symbol::SymbolSearch;
use super::window::Span;
use crate::error::{Code, Error, Result};
use crate::repository::{FilteredView, Found, Guard, Pasted, Repository, Target, View, is_url, split_lines};
use crate::settings::Settings;
use crate::symbols::{self, Name};
use crate::text::{Facts, TextFile};
use crate::tools::tool::Host;

struct Fetch<'a> {
    jobs: Vec<Job>,
    captures: Captures,
    settings: &'a Settings,
    host: Host<'a>,
    has_read_a_file: bool,
    /// The most that one entry's `other_definitions` may take of the budget.
    other_definitions_bytes: usize,
}

pub fn fetch(host: Host<'_>, request: &Request, settings: &Settings) -> Result<Vec<Entry>> {
    let source = host.source;
    let pasted = Pasted::from_project(source, request.project_path.as_deref())?;
    let project = pasted.as_ref().map(|pasted| pasted.location.project.clone()).or(request.project_path.clone());
    let jobs: Vec<_> =
        request.files.iter().map(|asked| Job::new(source, asked.clone(), &project, pasted.as_ref())).collect();
    let mut fetch = Fetch {
        captures: Captures::new(jobs.len(), request.max_bytes),
        other_definitions_bytes: request.max_bytes / 4 / jobs.len(),
        jobs,
        settings,
        host,
        has_read_a_file: false,
    };

    // An entry whose URL names no known forge belongs to no project.
    let placed =
        (0..fetch.jobs.len()).filter(|&slot| fetch.jobs[slot].outcome.is_none() || !is_url(&fetch.jobs[slot].path));
    let projects = group_by(placed, |slot| fetch.jobs[slot].project.clone());
    for (name, slots) in &projects {
        match fetch.read_project(name.as_deref(), slots) {
            Err(error) if error.ends_call() && error.code != Code::Deferred && slots.len() == fetch.jobs.len() => {
                return Err(error);
            }
            Err(error) => fetch.fail(slots, &error),
            Ok(()) => {}
        }
    }
    let entry = |(job, capture): (Job, _)| job.into_entry(capture, request.include_commit == Some(true), settings);
    Ok(fetch.jobs.into_iter().zip(fetch.captures.slots).map(entry).collect())
}

/// Groups in order of first appearance.
fn group_by<K: PartialEq>(
    slots: impl IntoIterator<Item = usize>,
    mut key_of: impl FnMut(usize) -> K,
) -> Vec<(K, Vec<usize>)> {
    let mut groups: Vec<(K, Vec<usize>)> = Vec::new();
    for slot in slots {
        let key = key_of(slot);
        match groups.iter_mut().find(|(other, _)| *other == key) {
            Some((_, members)) => members.push(slot),
            None => groups.push((key, vec![slot])),
        }
    }
    groups
}

impl Fetch<'_> {
    fn fail(&mut self, slots: &[usize], error: &Error) {
        for &slot in slots {
            self.jobs[slot].outcome.get_or_insert_with(|| Err(error.clone()));
        }
    }

    fn unfinished(&self, slots: &[usize]) -> Vec<usize> {
        slots.iter().copied().filter(|&slot| self.jobs[slot].outcome.is_none()).collect()
    }

    fn read_project(&mut self, name: Option<&str>, slots: &[usize]) -> Result<()> {
        let mut repository = Repository::open(self.host.source, name, self.settings)?;
        for &slot in slots {
            if let Err(error) = repository.check_worktree(&self.jobs[slot].path, self.jobs[slot].git_ref.as_deref()) {
                self.fail(&[slot], &error);
            }
        }
        if let Some(limit) = repository.file_limit() {
            let files = group_by(self.unfinished(slots), |slot| (&self.jobs[slot].git_ref, &self.jobs[slot].path));
            let past_limit: Vec<_> = files.into_iter().skip(limit).flat_map(|(_, slots)| slots).collect();
            self.fail(&past_limit, &Code::Deferred.error(format!("One call reads {limit} files here. Ask again.")));
        }
        let mut refs = group_by(self.unfinished(slots), |slot| self.jobs[slot].git_ref.clone());
        // The default comes first, so that a ref which names it shares its snapshot.
        refs.sort_by_cached_key(|(git_ref, _)| usize::from(git_ref.is_some()));
        let mut views: Vec<(Rc<View>, Vec<usize>)> = Vec::new();
        for (git_ref, slots) in refs {
            match repository.view(git_ref.as_deref()) {
                Err(error) if error.code.is_about_source() && git_ref.is_none() => return Err(error),
                Err(error) if error.code == Code::ProjectNotFound => return Err(error),
                Err(error) => self.fail(&slots, &error),
                Ok(view) => match views.iter_mut().find(|(other, _)| Rc::ptr_eq(other, &view)) {
                    Some((_, members)) => members.extend(slots),
                    None => views.push((view, slots)),
                },
            }
        }
        let (default_ref, policy) = repository.policy(self.settings);
        slots.iter().for_each(|&slot| self.jobs[slot].default_ref.clone_from(&default_ref));
        let (policy, is_only_view) = (policy?, views.len() == 1);

        let mut unexplained = Vec::new();
        for (view, mut slots) in views {
            let files = Rc::new(policy.apply(view));
            let by_symbol: Vec<_> = slots.extract_if(.., |slot| self.jobs[*slot].request.symbol.is_some()).collect();
            let mut targets = self.read_paths(&files, slots);
            // A source that cannot even give the rules at the top fails the request as a whole.
            if is_only_view && !self.has_read_a_file && targets.is_empty() {
                files
                    .rules
                    .check_inside("")
                    .or_else(|error| if error.code.is_about_source() { Err(error) } else { Ok(()) })?;
            }
            let with_lines = targets.extract_if(.., |(target, slots)| {
                matches!(target.found, Found::Missing) && self.take_lines_from_path(slots)
            });
            let with_lines = with_lines.flat_map(|(_, slots)| slots).collect();
            targets.extend(self.read_paths(&files, with_lines));
            if !is_only_view {
                files.rules.release_memory();
            }
            unexplained.push((files, targets, by_symbol));
        }
        // A search for a symbol may take all the time that is left, so it comes after the plain files.
        for (files, targets, by_symbol) in unexplained.iter_mut().filter(|_| symbols::AVAILABLE) {
            targets.extend(self.read_symbols(files, std::mem::take(by_symbol)));
        }
        // Last, so that the time and requests that suggestions take never cost a file.
        for (files, targets, _) in unexplained {
            targets
                .iter()
                .for_each(|(target, slots)| self.fail(slots, &files.explain(target, self.host.running_short)));
        }
        Ok(())
    }

    /// Reads the files of these slots, and gives back the paths that led to no file.
    fn read_paths(&mut self, files: &FilteredView, slots: Vec<usize>) -> Vec<(Target, Vec<usize>)> {
        let groups = group_by(slots, |slot| self.jobs[slot].path.clone());
        let targets = files.resolve(&groups.iter().map(|(path, _)| path.as_str()).collect::<Vec<_>>());
        let mut unexplained = Vec::new();
        for (target, (_, slots)) in targets.into_iter().zip(groups) {
            let read = target.and_then(|target| {
                for &slot in &slots {
                    self.jobs[slot].symlink_target = target.via_symlink.then(|| target.path.clone());
                    self.jobs[slot].commit.clone_from(&files.view.commit);
                }
                match target.found {
                    Found::File(_)
                        if self.has_read_a_file
                            && self.jobs[slots[0]].definition.is_none()
                            && (self.host.running_short)() =>
                    {
                        Err(no_time_left())
                    }
                    Found::File(file) => self.read_file(TextFile::open(file, self.settings.limits.file_bytes)?, &slots),
                    _ => {
                        unexplained.push((target, slots.clone()));
                        Ok(())
                    }
                }
            });
            read.unwrap_or_else(|error| self.fail(&slots, &error));
        }
        unexplained
    }

    /// Finds each slot's definition, and then reads it as a range of its file.
    fn read_symbols(&mut self, files: &Rc<FilteredView>, slots: Vec<usize>) -> Vec<(Target, Vec<usize>)> {
        let (limits, running_short) = (&self.settings.limits, self.host.running_short);
        let mut unexplained = Vec::new();
        for ((path, encoding), slots) in
            group_by(slots, |slot| (self.jobs[slot].path.clone(), self.jobs[slot].request.encoding))
        {
            let names = slots.iter().filter_map(|&slot| self.jobs[slot].request.symbol.as_deref());
            let names: Vec<_> = names.map(Name::new).collect();
            let found = match self.has_read_a_file && running_short() {
                true => Err(no_time_left()),
                false => SymbolSearch { files, limits, encoding, running_short }.find(&path, &names),
            };
            for (&slot, chosen) in
                slots.iter().zip(found.unwrap_or_else(|error| names.iter().map(|_| Err(error.clone())).collect()))
            {
                let aimed =
                    chosen.and_then(|chosen| self.jobs[slot].take_definition(chosen, self.other_definitions_bytes));
                aimed.unwrap_or_else(|error| self.fail(&[slot], &error));
            }
            unexplained.extend(self.read_paths(files, self.unfinished(&slots)));
        }
        unexplained
    }

    /// Takes a path such as `a.rs:120-125` apart. Says whether these slots had one.
    fn take_lines_from_path(&mut self, slots: &[usize]) -> bool {
        slots.iter().all(|&slot| {
            let job = &mut self.jobs[slot];
            let Some((path, lines)) = split_lines(&job.path) else { return false };
            job.path = path.to_owned();
            job.request.default_to(lines);
            true
        })
    }

    fn read_file(&mut self, mut file: TextFile, slots: &[usize]) -> Result<()> {
        self.has_read_a_file = true;
        for (encoding, slots) in group_by(slots.iter().copied(), |slot| self.jobs[slot].request.encoding) {
            file.read_as(encoding);
            self.read_windows(&mut file, &slots).unwrap_or_else(|error| self.fail(&slots, &error));
        }
        Ok(())
    }

    /// One pass counts the lines and takes the windows that are known in advance. Those that count
    /// from the end or look for text take a second, over only the blocks that they need.
    fn read_windows(&mut self, file: &mut TextFile, slots: &[usize]) -> Result<()> {
        let default_lines = self.settings.default_lines;
        let window = |slot: usize| &self.jobs[slot].request;
        let early = |&slot: &usize| Some((slot, window(slot).span_in_advance(default_lines)?, window(slot).column()));
        self.captures.start_pass(slots.iter().filter_map(early).collect());
        let facts = file.scan(&mut self.captures)?;

        let (mut outcomes, mut late) = (Vec::new(), Vec::new());
        for slot in slots {
            let window = window(*slot);
            let outcome = window.bounds(facts.total_lines).and_then(|(first, range_end)| {
                let column = window.column();
                let Some(text) = &window.find else {
                    return Ok(Scanned {
                        facts,
                        span: window.span_from(first, range_end, default_lines),
                        column,
                        finding: None,
                    });
                };
                let last = range_end.unwrap_or(u64::MAX).min(facts.total_lines);
                let mut finder = LineFinder::new(text, first, last);
                file.scan(&mut finder)?;
                let finding = finder.finish().ok_or_else(|| no_match(first, last, facts))?;
                Ok(Scanned {
                    facts,
                    span: window.span_around(finding.line, range_end, default_lines),
                    column,
                    finding: Some(finding),
                })
            });
            if let (Ok(scanned), None) = (&outcome, early(slot)) {
                late.push((*slot, scanned.span, scanned.column));
            }
            outcomes.push((*slot, outcome));
        }
        while !late.is_empty() {
            self.captures.start_pass(late);
            file.scan(&mut self.captures)?;
            late = outcomes
                .iter_mut()
                .filter_map(|(slot, outcome)| self.later_start(*slot, outcome.as_mut().ok()?))
                .collect();
        }
        outcomes.into_iter().for_each(|(slot, outcome)| self.jobs[slot].outcome = Some(outcome));
        Ok(())
    }

    /// Moves a window's start on, if the text that `find` found lies past what its capture can keep.
    fn later_start(&self, slot: usize, scanned: &mut Scanned) -> Option<(usize, Span, u64)> {
        let text = &self.captures.slots[slot].text;
        let kept = &text[..text.len().min(self.captures.sure_bytes())];
        let missed = scanned.finding.as_ref().filter(|finding| !finding.is_in(kept, scanned.span.first))?;
        (scanned.span.first, scanned.column) = missed.start_after(scanned.span.first, scanned.column)?;
        Some((slot, scanned.span, scanned.column))
    }
}

fn no_time_left() -> Error {
    Code::Deferred.error("No time left. Ask again.")
}

fn no_match(first: u64, last: u64, Facts { total_lines, .. }: Facts) -> Error {
    let place = if first > 1 || last < total_lines { format!(" from {first} to {last}") } else { String::new() };
    Code::NoMatch.error(format!(
        "No line{place} holds the text in find; total_lines is {total_lines}. Case and spaces count. Try a shorter text."
    ))
}
