//! Reads and parses the files that hold a name.

use std::collections::{BTreeMap, HashSet};

use repo_reader_source::Matching;
use repo_reader_syntax::{Binding, BindingKind, Kind, Mention, Origin, Reference, Step, Usage};

use crate::cache;
use crate::error::{Code, Error, Result, shorten};
use crate::settings::Limits;
use crate::symbols::{self, Located, MAX_BATCH_BYTES, MAX_BATCH_FILES, MAX_SHOWN_CHARS, Name, Outline, SourceFile};
use crate::text::TextFile;
use crate::tools::paging::{Cursor, End};
use crate::tools::read::find::LineFinder;
use crate::tools::scope::{Scan, Scope, Visit, Visitor, Wanted, needles};

/// Past this, a file keeps only the bindings that its own mentions need, and fewer uses may be certain.
const ROOMY_BYTES: usize = 8 << 20;
/// Past this, the search ends.
const MAX_BYTES: usize = 24 << 20;
const MAX_NAMED_FILES: usize = 5;
const CACHE_TOPIC: &str = "usage";

/// A file of code that holds the name.
pub struct Parsed {
    pub path: String,
    pub family: String,
    /// Whether the request's `path` and `glob` select it. Others are read for their definitions.
    pub is_selected: bool,
    /// Without its definitions, of which `fitting` and `enclosing` keep what is needed.
    pub usage: Usage,
    /// The definitions that the request's name fits, each with its binding.
    pub fitting: Vec<(Located, usize)>,
    /// For each mention, the definition that it stands in.
    pub enclosing: Vec<Option<Box<str>>>,
}

/// The first few of some files, and their number.
#[derive(Clone, Default)]
pub struct Files {
    first: Vec<String>,
    count: usize,
}

/// One pass over a scope.
pub struct Pass<'a> {
    pub scope: &'a Scope,
    pub is_selected: bool,
    /// Whether it looks again at files that an earlier pass has dealt with, for further names.
    pub is_repeat: bool,
    /// The names whose mentions are wanted. The first is the request's.
    pub names: &'a [String],
    /// Each file that `is_wanted` holds one of these.
    pub needles: Vec<String>,
    pub is_wanted: &'a dyn Fn(&str) -> bool,
}

#[derive(Default)]
pub struct Gathered {
    /// By path.
    pub files: BTreeMap<String, Parsed>,
    /// Text that holds the name and is no code in a known language.
    pub others: Files,
    pub failed: Files,
    pub is_unfinished: bool,
    /// The scan's notes, by topic.
    pub notes: BTreeMap<&'static str, String>,
    seen: HashSet<String>,
    bytes: usize,
}

struct Gatherer<'a> {
    all: &'a mut Gathered,
    pass: &'a Pass<'a>,
    spellings: &'a [Name],
    limits: &'a Limits,
    batch: Vec<Waiting>,
    batch_bytes: usize,
}

/// A file that waits to be parsed together with others.
struct Waiting {
    path: String,
    family: String,
    text: String,
    text_id: Option<String>,
}

impl Files {
    pub fn add(&mut self, path: &str) {
        self.count += 1;
        self.first.extend((self.count <= MAX_NAMED_FILES).then(|| shorten(path, 100)));
    }

    /// Such as `a.md, b.md and 3 more`. None if there are none.
    pub fn listed(&self) -> Option<String> {
        let more = Some(self.count - self.first.len()).filter(|&more| more > 0).map(|more| format!(" and {more} more"));
        (self.count > 0).then(|| self.first.join(", ") + &more.unwrap_or_default())
    }
}

impl Gathered {
    /// `spellings` are the ways in which the request's name may be meant.
    pub fn run(
        &mut self,
        pass: &Pass<'_>,
        spellings: &[Name],
        limits: &Limits,
        running_short: &dyn Fn() -> bool,
    ) -> Result<()> {
        let needles = needles(pass.needles.clone(), Matching::Exact, limits);
        let scan = Scan {
            scope: pass.scope,
            wanted: Wanted::Files,
            start: &Cursor::default(),
            needles: needles.as_ref(),
            running_short,
        };
        let end =
            scan.run(&mut Gatherer { all: self, pass, spellings, limits, batch: Vec::new(), batch_bytes: 0 })?.end;
        self.is_unfinished |= !matches!(end, End::Last);
        Ok(())
    }
}

impl Visitor for Gatherer<'_> {
    fn visit(&mut self, visit: &mut Visit<'_>) -> Result<Option<End>> {
        let (path, limits) = (&visit.entry.path, self.limits);
        let is_new = !self.all.seen.contains(path);
        if !is_new && !self.pass.is_repeat {
            return Ok(None);
        }
        let source = SourceFile::open(path, || TextFile::open(visit.open()?, limits.file_bytes))?;
        let (language, mut file) = match source.filter(|source| source.language.family != "Markdown") {
            Some(source) => (Some(source.language), source.file),
            None if self.pass.is_repeat || !self.pass.is_selected => return Ok(None),
            None => (None, TextFile::open(visit.open()?, limits.file_bytes)?),
        };
        let text = file.text_within(limits.parse_bytes)?;
        let holds_name = match &text {
            Some(text) => (self.pass.is_wanted)(text),
            None => {
                let mut finder = LineFinder::new(&self.pass.names[0], 1, u64::MAX);
                file.scan(&mut finder)?;
                finder.finish().is_some()
            }
        };
        if !holds_name {
            return Ok(None);
        }
        self.all.seen.insert(path.clone());
        match (language, text) {
            (None, _) => self.all.others.add(path),
            (Some(language), Some(text)) if language.missing.is_none() => {
                if self.batch.len() >= MAX_BATCH_FILES || self.batch_bytes + text.len() > MAX_BATCH_BYTES {
                    self.flush();
                }
                self.batch_bytes += text.len();
                self.batch.push(Waiting { path: path.clone(), family: language.family, text, text_id: file.text_id() });
            }
            _ if is_new => self.all.failed.add(path),
            _ => {}
        }
        Ok((self.all.bytes > MAX_BYTES).then(|| End::At(Cursor::after(path))))
    }

    fn skip(&mut self, path: &str, error: Error) -> Result<Option<End>> {
        // An image that is stored elsewhere holds no use.
        let may_be_code = SourceFile::language_of(path).is_some() || error.code == Code::Unreadable;
        if may_be_code && self.all.seen.insert(path.to_owned()) {
            self.all.failed.add(path);
        }
        Ok(None)
    }

    fn note(&mut self, topic: &'static str, text: String) -> bool {
        if self.pass.is_selected {
            self.all.notes.insert(topic, text);
        }
        true
    }

    /// Files are kept in their order, cached or not, so that every page meets the limits at the same file.
    fn flush(&mut self) -> Option<End> {
        let (mut batch, names) = (std::mem::take(&mut self.batch), self.pass.names);
        self.batch_bytes = 0;
        let key = |file: &Waiting| Some((file.path.clone(), file.text_id.clone()?, names));
        let cached = Vec::<Option<Usage>>::from_iter(batch.iter().map(|file| cache::get(CACHE_TOPIC, &key(file)?)));
        let missing = batch.iter_mut().zip(&cached).filter(|(_, usage)| usage.is_none());
        let documents = Vec::from_iter(missing.map(|(file, _)| (file.path.clone(), std::mem::take(&mut file.text))));
        let mut parsed = if documents.is_empty() { Vec::new() } else { symbols::usages(documents, names) }.into_iter();
        for (file, cached) in batch.into_iter().zip(cached) {
            let usage = cached.or_else(|| {
                let usage = parsed.next()?.ok()?;
                key(&file).inspect(|key| cache::put(CACHE_TOPIC, key, &usage));
                Some(usage)
            });
            match usage {
                Some(usage) => self.keep(file.path, file.family, usage),
                None => self.all.failed.add(&file.path),
            }
        }
        None
    }
}

impl Gatherer<'_> {
    fn keep(&mut self, path: String, family: String, mut usage: Usage) {
        let (definitions, package) = (std::mem::take(&mut usage.outline.definitions), usage.outline.package.clone());
        let outline = Outline { definitions, doubts: Vec::new(), package, total_lines: 0 };
        if self.all.bytes > ROOMY_BYTES {
            keep_needed_bindings(&mut usage, self.pass.names);
        }
        let binding_of = |located: &Located| {
            usage.bindings.iter().position(|binding| {
                let definition = binding.definition.map(|index| &outline.definitions[index as usize]);
                definition.is_some_and(|it| {
                    it.kind != Kind::Test
                        && u64::from(it.line_start) == located.line_start
                        && it.symbol == located.symbol
                })
            })
        };
        let fitting = self.spellings.iter().map(|name| name.find_in(&path, &outline)).find(|found| !found.is_empty());
        let fitting = fitting
            .into_iter()
            .flatten()
            .filter_map(|located| binding_of(&located).map(|index| (located, index)))
            .collect();
        let around =
            |mention: &Mention| Some(shorten(&outline.enclosing(mention.line.into())?.symbol, MAX_SHOWN_CHARS).into());
        let enclosing = Vec::<Option<Box<str>>>::from_iter(usage.mentions.iter().map(around));

        // Each string and list also costs the allocator a little, and each binding a node of the graph.
        let weight = |reference: &Reference| 48 + 48 * reference.steps.len();
        self.all.bytes += usage
            .bindings
            .iter()
            .map(|it| 200 + it.value.iter().chain(&it.bases).map(weight).sum::<usize>())
            .sum::<usize>()
            + usage.mentions.iter().map(|mention| 64 + weight(&mention.reference)).sum::<usize>()
            + enclosing.iter().flatten().map(|symbol| symbol.len()).sum::<usize>();
        let is_selected = self.pass.is_selected;
        self.all.files.insert(path.clone(), Parsed { path, family, is_selected, usage, fitting, enclosing });
    }
}

/// Drops the bindings that neither have a wanted name nor are on the way from one of the file's own mentions.
fn keep_needed_bindings(usage: &mut Usage, wanted: &[String]) {
    fn names(reference: &Reference) -> impl Iterator<Item = &str> {
        reference.steps.iter().filter_map(|step| if let Step::Name(name) = step { Some(name.as_str()) } else { None })
    }
    fn references(binding: &Binding) -> impl Iterator<Item = &Reference> {
        binding.value.iter().chain(&binding.bases)
    }
    fn scope(reference: &Reference) -> Option<u32> {
        if let Origin::Scope(Some(index)) | Origin::Binding(index) = reference.origin { Some(index) } else { None }
    }
    let mut is_needed = vec![false; usage.bindings.len()];
    let mut needed_names = HashSet::<&str>::from_iter(wanted.iter().map(String::as_str).chain(["*", "default"]));
    let mut found = Vec::from_iter(usage.mentions.iter().map(|mention| &mention.reference));
    loop {
        needed_names.extend(found.iter().flat_map(|reference| names(reference)));
        let named = (0..)
            .zip(&usage.bindings)
            .filter(|(_, it)| needed_names.contains(it.name.as_str()) || it.kind == BindingKind::Export);
        let roots = Vec::from_iter(named.map(|(index, _)| index).chain(found.drain(..).filter_map(scope)));
        for index in roots
            .into_iter()
            .flat_map(|root| std::iter::successors(Some(root), |&index| usage.bindings[index as usize].parent))
        {
            if !std::mem::replace(&mut is_needed[index as usize], true) {
                found.extend(references(&usage.bindings[index as usize]));
            }
        }
        if found.is_empty() {
            break;
        }
    }

    let places = Vec::from_iter(
        is_needed.iter().scan(0, |kept, &needed| Some(std::mem::replace(kept, *kept + u32::from(needed)))),
    );
    let renumber = |reference: &mut Reference| {
        if let Origin::Scope(Some(index)) | Origin::Binding(index) = &mut reference.origin {
            *index = places[*index as usize];
        }
    };
    let mut is_needed = is_needed.into_iter();
    usage.bindings.retain(|_| is_needed.next() == Some(true));
    usage.bindings.shrink_to_fit();
    for binding in &mut usage.bindings {
        binding.parent = binding.parent.map(|parent| places[parent as usize]);
        binding.value.iter_mut().chain(&mut binding.bases).for_each(renumber);
    }
    usage.mentions.iter_mut().for_each(|mention| renumber(&mut mention.reference));
}
