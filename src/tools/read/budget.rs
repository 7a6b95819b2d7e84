//! Shares the byte budget among the entries, and cuts each page to its share.

use std::sync::LazyLock;

use super::page::{Cut, Entry, Page};
use crate::error::{Code, Error, Result};
use crate::order::sorted_by_key;
use crate::render::{FileEntry, FileFrame, Out, Shown, measure};
use crate::text;

/// The least content that a file gets, unless its window is smaller.
const OWED_BYTES: usize = 200;

static DEFERRED: LazyLock<Error> = LazyLock::new(|| Code::Deferred.error("No room. Ask again."));

/// An entry as it will be rendered.
pub struct Fitted<'a> {
    pub entry: FileEntry<'a>,
    /// Its rendered size.
    cost: usize,
    #[cfg_attr(not(target_arch = "wasm32"), expect(dead_code, reason = "for the typed export"))]
    pub cut: Option<Cut>,
}

/// What an entry asks of the budget.
struct Claim<'a> {
    entry: &'a Entry,
    frame: FileFrame,
    /// None if not all of the window was kept, because it could never fit.
    whole: Option<Fitted<'a>>,
}

/// The entries as they fit `budget`, and the answer's size.
pub fn fit(entries: &[Entry], frame: FileFrame, budget: usize) -> Result<(Vec<Fitted<'_>>, usize)> {
    let [before, between, after] = frame.punctuation().map(str::len);
    let punctuation = before + between * (entries.len() - 1) + after;
    let claims: Vec<_> = entries.iter().map(|entry| Claim::new(entry, frame)).collect();
    let wholes = claims.iter().fold(punctuation, |sum, claim| sum.saturating_add(claim.whole_cost()));

    // The first entry is held to what any page of its file could need. So a budget that is accepted
    // once is accepted for every page, and paging never stops halfway.
    let first_need = if claims[0].is_only_page() { claims[0].need() } else { claims[0].worst_need() };
    if wholes.saturating_add(first_need.saturating_sub(claims[0].whole_cost())) <= budget {
        return Ok((claims.into_iter().filter_map(|claim| claim.whole).collect(), wholes));
    }
    let mut fitted: Vec<_> = claims.iter().map(|claim| claim.sized(Err(&DEFERRED), 0, None)).collect();
    let stub_costs: Vec<_> =
        claims.iter().zip(&fitted).map(|(claim, stub)| claim.whole_cost().min(stub.cost)).collect();
    let least = punctuation + first_need + stub_costs[1..].iter().sum::<usize>();
    let Some(mut spare) = budget.checked_sub(least) else {
        let fewer = if entries.len() > 1 { ", or ask for fewer files" } else { "" };
        return Code::LimitExceeded
            .fail(format!("max_bytes is {budget}, too small for this request. Raise it to {least} or more{fewer}."));
    };

    // In request order, each entry gets its need while there is room. The rest are deferred.
    let mut granted = vec![first_need];
    for (claim, stub_cost) in claims.iter().zip(&stub_costs).skip(1) {
        let Some(left) = (spare + stub_cost).checked_sub(claim.need()) else { break };
        granted.push(claim.need());
        spare = left;
    }
    let mut claims: Vec<_> = claims.into_iter().enumerate().collect();
    for (index, claim) in claims.split_off(granted.len()) {
        if let Some(whole) = claim.whole.filter(|whole| whole.cost <= stub_costs[index]) {
            fitted[index] = whole;
        }
    }

    // Those that want least go first, so that what they leave goes to the larger ones.
    let claims = sorted_by_key(claims, |(index, claim)| claim.whole_cost().saturating_sub(granted[*index]));
    for (waiting, (index, claim)) in (1..=claims.len()).rev().zip(claims) {
        fitted[index] = claim.cut_to(granted[index] + spare / waiting);
        spare = (spare + granted[index]).saturating_sub(fitted[index].cost);
    }
    let length = punctuation + fitted.iter().map(|fitted| fitted.cost).sum::<usize>();
    Ok((fitted, length))
}

impl<'a> Claim<'a> {
    fn new(entry: &'a Entry, frame: FileFrame) -> Self {
        let mut claim = Self { entry, frame, whole: None };
        claim.whole = match &entry.page {
            Err(error) => Some(claim.sized(Err(error), 0, None)),
            Ok(page) if page.clipped => None,
            Ok(page) => {
                let mut out = Out::counting();
                frame.lines(&mut out, &page.text, 0..page.text.len(), page.span.first);
                Some(claim.at(page, page.text.len(), page.line_count(), &out))
            }
        };
        claim
    }

    fn whole_cost(&self) -> usize {
        self.whole.as_ref().map_or(usize::MAX, |whole| whole.cost)
    }

    fn is_only_page(&self) -> bool {
        self.entry.page.as_ref().map_or(true, Page::is_whole_file)
    }

    fn need(&self) -> usize {
        self.whole_cost().min(self.worst_need())
    }

    fn worst_need(&self) -> usize {
        self.entry
            .page
            .as_ref()
            .map_or(self.whole_cost(), |page| self.sized(Ok(page.show_at_worst()), OWED_BYTES, None).cost)
    }

    fn sized(&self, body: Result<Shown<'a>, &'a Error>, content_cost: usize, cut: Option<Cut>) -> Fitted<'a> {
        let entry = FileEntry { path: &self.entry.path, git_ref: &self.entry.git_ref, body };
        Fitted { cost: measure(|out| self.frame.envelope(out, &entry)) + content_cost, entry, cut }
    }

    /// The entry with `length` bytes of the page, which `content` has counted.
    fn at(&self, page: &'a Page, length: usize, whole_lines: u64, content: &Out<'_>) -> Fitted<'a> {
        let names = [Some(&self.entry.path), Some(&self.entry.git_ref), page.symlink_target.as_ref()];
        let lossy =
            content.first_lossy.is_some() || names.into_iter().flatten().any(|name| self.frame.loses_from(name));
        let cut = Cut { length, whole_lines, lossy };
        self.sized(Ok(page.show(cut)), content.length(), Some(cut))
    }

    /// The most of the entry that fits `share`, which is at least its need.
    fn cut_to(mut self, share: usize) -> Fitted<'a> {
        match (self.whole.take_if(|whole| whole.cost <= share), &self.entry.page) {
            (Some(whole), _) => whole,
            (None, Ok(page)) => self.cut_at_line_end(page, share).unwrap_or_else(|| self.cut_inside_line(page, share)),
            (None, Err(error)) => self.sized(Err(error), 0, None),
        }
    }

    fn cut_at_line_end(&self, page: &'a Page, share: usize) -> Option<Fitted<'a>> {
        // Lines that fit beside the longest envelope surely fit; past that, each cut is measured.
        let sure_room = share.saturating_sub(self.worst_need() - OWED_BYTES);
        let (mut content, mut length, mut lines) = (Out::counting(), 0, 0);
        let mut best = None;
        while let Some(end) = memchr::memchr(b'\n', &page.text[length..]).map(|newline| length + newline + 1) {
            let mut longer = content.count_so_far();
            self.frame.lines(&mut longer, &page.text, length..end, page.span.first + lines);
            if longer.length() > sure_room {
                let candidate = self.at(page, end, lines + 1, &longer);
                if candidate.cost > share {
                    break;
                }
                best = Some(candidate);
            }
            (content, length, lines) = (longer, end, lines + 1);
        }
        best.or_else(|| (lines > 0).then(|| self.at(page, length, lines, &content)))
    }

    fn cut_inside_line(&self, page: &'a Page, share: usize) -> Fitted<'a> {
        let line = &page.text[..text::line_end(&page.text, 0)];
        // Something of the line must be left for the next page, if only its terminator.
        let most = text::floor_boundary(line, text::without_terminator(line).len().min(line.len().saturating_sub(1)));
        let room = share.saturating_sub(self.worst_need() - OWED_BYTES);
        let mut length = text::floor_boundary(line, 4).min(most);
        let mut content = Out::counting();
        self.frame.lines(&mut content, &page.text, 0..length, page.span.first);
        for step in [4096, 64, 4] {
            while length < most {
                let end = text::floor_boundary(line, length + step).min(most);
                let mut longer = content.count_so_far();
                if longer.escaped_part(self.frame.format.content_escaping(), &page.text, length..end).length() > room {
                    break;
                }
                (content, length) = (longer, end);
            }
        }
        self.at(page, length, 0, &content)
    }
}
