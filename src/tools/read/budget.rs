//! Shares the byte budget among the entries, and cuts each page to its share.

use std::ops::Range;

use super::answer::{FileEntry, Files};
use super::page::{Cut, Entry, Page};
use super::request::Request;
use crate::error::{Code, Result};
use crate::render::{ErrorNode, Escaping, Format, Lines, Node, Out, measure};
use crate::text;

/// The least content that a file gets, unless its window is smaller.
const MIN_CONTENT_BYTES: usize = 200;

/// An entry as it will be rendered.
pub struct Fitted<'a> {
    pub entry: FileEntry<'a>,
    /// Its rendered size.
    cost: usize,
    pub cut: Option<Cut>,
}

/// Measures one entry, whole or cut.
struct Sizer<'a> {
    entry: &'a Entry,
    request: &'a Request,
    /// None if not all of the window was kept, because it could never fit.
    whole: Option<Fitted<'a>>,
}

/// Moves the start of each window that has `find` until the text that was found survives [`fit`].
pub fn keep_findings_in_view(entries: &mut [Entry], request: &Request) -> Result<()> {
    let mut may_miss = entries.iter().flat_map(|entry| &entry.page).any(|page| page.finding.is_some());
    while std::mem::take(&mut may_miss) {
        let cuts: Vec<_> = fit(entries, request)?.0.into_iter().map(|fitted| fitted.cut).collect();
        for (entry, cut) in entries.iter_mut().zip(cuts) {
            may_miss |= entry.page.as_mut().ok().zip(cut).is_some_and(|(page, cut)| page.give_up_lead_in(cut));
        }
    }
    Ok(())
}

/// The entries as they fit the request's budget, and the answer's size.
///
/// An entry has three sizes: whole; its minimum, which is the smaller of the whole and of 200 bytes
/// of content beside the longest possible metadata and hint; and that of a `deferred` error.
/// Unless all fit whole, each starts out deferred. Then, in request order, each is raised to its
/// minimum while there is room, and what is still spare is shared evenly among those.
///
/// Invariant: the frame, the bytes granted to the entries and `spare` add up to the budget.
pub fn fit<'a>(entries: &'a [Entry], request: &'a Request) -> Result<(Vec<Fitted<'a>>, usize)> {
    let (format, budget) = (request.format, request.max_bytes);
    let no_files = measure(format, &Files { repository_files: Vec::new() }.value(), 0);
    let frame = no_files + format.separator().len() * (entries.len() - 1);
    let sizers: Vec<_> = entries.iter().map(|entry| Sizer::new(entry, request)).collect();
    let all_whole = sizers.iter().fold(frame, |sum, sizer| sum.saturating_add(sizer.whole_cost()));

    // The first entry is held to what any page of its file could need. So a budget that is accepted
    // once is accepted for every page, and paging never stops halfway.
    let first_minimum = if sizers[0].is_only_page() { sizers[0].minimum() } else { sizers[0].minimum_of_any_page() };
    if all_whole.saturating_add(first_minimum.saturating_sub(sizers[0].whole_cost())) <= budget {
        return Ok((sizers.into_iter().filter_map(|sizer| sizer.whole).collect(), all_whole));
    }
    let deferred = || ErrorNode { code: Code::Deferred.name(), message: "No room. Ask again." };
    let mut fitted: Vec<_> = sizers.iter().map(|sizer| sizer.failed(deferred())).collect();
    let least_costs: Vec<_> =
        sizers.iter().zip(&fitted).map(|(sizer, deferred)| sizer.whole_cost().min(deferred.cost)).collect();
    let least = frame + first_minimum + least_costs[1..].iter().sum::<usize>();
    let Some(mut spare) = budget.checked_sub(least) else {
        let fewer = if entries.len() > 1 { ", or ask for fewer files" } else { "" };
        return Code::LimitExceeded
            .fail(format!("max_bytes is {budget}, too small for this request. Raise it to {least} or more{fewer}."));
    };

    let mut granted = vec![first_minimum];
    for (sizer, least_cost) in sizers.iter().zip(&least_costs).skip(1) {
        let Some(left) = (spare + least_cost).checked_sub(sizer.minimum()) else { break };
        granted.push(sizer.minimum());
        spare = left;
    }
    // The rest stay deferred, unless they take no more room whole.
    let mut sizers: Vec<_> = sizers.into_iter().enumerate().collect();
    for (index, sizer) in sizers.split_off(granted.len()) {
        if let Some(whole) = sizer.whole.filter(|whole| whole.cost <= least_costs[index]) {
            fitted[index] = whole;
        }
    }

    // Those that want least go first, so that what they leave goes to the larger ones.
    sizers.sort_by_cached_key(|(index, sizer)| sizer.whole_cost().saturating_sub(granted[*index]));
    for (waiting, (index, sizer)) in (1..=sizers.len()).rev().zip(sizers) {
        fitted[index] = sizer.cut_to(granted[index] + spare / waiting);
        spare = (spare + granted[index]).saturating_sub(fitted[index].cost);
    }
    let length = frame + fitted.iter().map(|fitted| fitted.cost).sum::<usize>();
    Ok((fitted, length))
}

impl<'a> Sizer<'a> {
    fn new(entry: &'a Entry, request: &'a Request) -> Self {
        let mut sizer = Self { entry, request, whole: None };
        sizer.whole = match &entry.page {
            Err(error) => Some(sizer.failed(error.into())),
            Ok(page) if page.clipped => None,
            Ok(page) => {
                let mut content = Out::counting();
                sizer.lines(page, 0..page.text.len(), 0).write(&mut content, request.format);
                Some(sizer.cut_at(page, page.text.len(), page.line_count(), &content))
            }
        };
        sizer
    }

    fn whole_cost(&self) -> usize {
        self.whole.as_ref().map_or(usize::MAX, |whole| whole.cost)
    }

    fn is_only_page(&self) -> bool {
        self.entry.page.as_ref().map_or(true, Page::is_whole_file)
    }

    fn minimum(&self) -> usize {
        self.whole_cost().min(self.minimum_of_any_page())
    }

    fn minimum_of_any_page(&self) -> usize {
        let Ok(page) = &self.entry.page else { return self.whole_cost() };
        // The text format adds a mark after a line that has no end.
        let unended = Lines { text: b"x", ..self.lines(page, 1..1, 0) };
        self.measured(FileEntry { content: Some(unended), ..page.longest_entry() }, MIN_CONTENT_BYTES, None).cost
    }

    /// `part` of a page, which comes after `lines_before` of its lines.
    fn lines(&self, page: &'a Page, part: Range<usize>, lines_before: u64) -> Lines<'a> {
        let numbered = self.request.line_numbers == Some(true);
        Lines { text: &page.text, part, first_line: page.span.first + lines_before, numbered }
    }

    fn failed(&self, error: ErrorNode<'a>) -> Fitted<'a> {
        self.measured(FileEntry { error: Some(error), ..FileEntry::default() }, 0, None)
    }

    /// Completes `entry` and measures it. Its content is an empty part, which stands for `content_cost` bytes.
    fn measured(&self, entry: FileEntry<'a>, content_cost: usize, cut: Option<Cut>) -> Fitted<'a> {
        let metadata = entry.metadata.filter(|_| self.request.include_metadata != Some(false));
        let entry = FileEntry { path: &self.entry.path, r#ref: &self.entry.git_ref, metadata, ..entry };
        Fitted { cost: measure(self.request.format, &entry.value(), 1) + content_cost, entry, cut }
    }

    /// The entry with `length` bytes of the page, which `content` has counted.
    fn cut_at(&self, page: &'a Page, length: usize, whole_lines: u64, content: &Out<'_>) -> Fitted<'a> {
        let names = [Some(&self.entry.path), Some(&self.entry.git_ref), page.symlink_target.as_ref()];
        let loses_a_character = |name: &String| Out::counting().escaped(Escaping::XmlAttribute, name.as_bytes()).lossy;
        let in_names = self.request.format == Format::Xml && names.into_iter().flatten().any(loses_a_character);
        let cut = Cut { length, whole_lines, lossy: content.lossy || in_names };
        let entry = FileEntry { content: Some(self.lines(page, length..length, 0)), ..page.entry(cut) };
        let mut fitted = self.measured(entry, content.length, Some(cut));
        fitted.entry.content = Some(self.lines(page, 0..length, 0));
        fitted
    }

    /// The most of the entry that fits `share`, which is at least its minimum.
    fn cut_to(mut self, share: usize) -> Fitted<'a> {
        match (self.whole.take_if(|whole| whole.cost <= share), &self.entry.page) {
            (Some(whole), _) => whole,
            (None, Ok(page)) => self.cut_at_line_end(page, share).unwrap_or_else(|| self.cut_inside_line(page, share)),
            (None, Err(error)) => self.failed(error.into()),
        }
    }

    /// The content that fits `share` even beside the longest metadata and hint.
    fn sure_room(&self, share: usize) -> usize {
        share.saturating_sub(self.minimum_of_any_page() - MIN_CONTENT_BYTES)
    }

    fn cut_at_line_end(&self, page: &'a Page, share: usize) -> Option<Fitted<'a>> {
        let sure_room = self.sure_room(share);
        let (mut content, mut length, mut lines) = (Out::counting(), 0, 0);
        let mut best = None;
        while let Some(end) = memchr::memchr(b'\n', &page.text[length..]).map(|newline| length + newline + 1) {
            let mut longer = content.count_so_far();
            self.lines(page, length..end, lines).write(&mut longer, self.request.format);
            // Only the last few cuts need the whole entry measured.
            if longer.length > sure_room {
                let candidate = self.cut_at(page, end, lines + 1, &longer);
                if candidate.cost > share {
                    break;
                }
                best = Some(candidate);
            }
            (content, length, lines) = (longer, end, lines + 1);
        }
        best.or_else(|| (lines > 0).then(|| self.cut_at(page, length, lines, &content)))
    }

    fn cut_inside_line(&self, page: &'a Page, share: usize) -> Fitted<'a> {
        let line = &page.text[..text::line_end(&page.text, 0)];
        // Something of the line must be left for the next page, if only its terminator.
        let most = text::floor_boundary(line, text::without_terminator(line).len().min(line.len().saturating_sub(1)));
        let (room, escaping) = (self.sure_room(share), Escaping::of_content(self.request.format));
        let mut length = text::floor_boundary(line, 4).min(most);
        let mut content = Out::counting();
        self.lines(page, 0..length, 0).write(&mut content, self.request.format);
        for step in [4096, 64, 4] {
            while length < most {
                let end = text::floor_boundary(line, length + step).min(most);
                let mut longer = content.count_so_far();
                if longer.escaped_part(escaping, &page.text, length..end).length > room {
                    break;
                }
                (content, length) = (longer, end);
            }
        }
        self.cut_at(page, length, 0, &content)
    }
}
