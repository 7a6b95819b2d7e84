//! The paging and budget laws, on seeded random files, against a model that holds the whole text.

use std::sync::Arc;

use fastrand::Rng;
use serde_json::{Value, json};

use super::answer::{bullets, entries};
use super::files;
use super::sources::Wrapped;

const FORMATS: [&str; 3] = ["json", "xml", "text"];

/// The file's lines, with their terminators.
struct Model {
    lines: Vec<String>,
    stored: Vec<u8>,
}

impl Model {
    fn random(rng: &mut Rng, length: usize) -> Self {
        let words = [
            "a",
            "word ",
            "é",
            "€",
            "😀",
            "\t",
            "\"",
            "\\",
            "<&>",
            "]]>",
            "12|",
            "==> ",
            "\u{FFFD}",
            "- ",
            "0123456789abcdef",
        ];
        let endings: &[&str] = [&["\n"][..], &["\r\n"], &["\r"], &["\n", "\r\n"]][rng.usize(..4)];
        let longest = [1, 8, 40, 600].map(|words| words * (1 + length / 20_000))[rng.usize(..4)];
        let (mut lines, mut size) = (Vec::<String>::new(), 0);
        while size < length {
            let (count, ending) = (rng.usize(..=longest), endings[rng.usize(..endings.len())]);
            lines.push((0..count).map(|_| words[rng.usize(..words.len())]).chain([ending]).collect());
            size += lines[lines.len() - 1].len();
        }
        if rng.bool() {
            lines.push("unended".into());
        }
        let text = lines.concat();
        let utf16 = |order: fn(u16) -> [u8; 2]| format!("\u{FEFF}{text}").encode_utf16().flat_map(order).collect();
        let stored = match rng.usize(..8) {
            0 => format!("\u{FEFF}{text}").into_bytes(),
            1 => utf16(u16::to_le_bytes),
            2 => utf16(u16::to_be_bytes),
            3 => format!("\u{FEFF}{text}").chars().flat_map(|character| u32::from(character).to_be_bytes()).collect(),
            _ => text.into_bytes(),
        };
        Self { lines, stored }
    }

    /// Checks a page that was to start at `line` and `column`, and says where the next one starts.
    fn check(&self, entry: &Value, numbered: bool, (line, column): (usize, usize)) -> (usize, usize) {
        let (metadata, mut content) =
            (&entry["metadata"], entry["content"].as_str().unwrap_or_else(|| panic!("{entry}")));
        assert_eq!(metadata["total_lines"], self.lines.len());
        let (mut next, mut last) = ((line, column), 0);
        while !content.is_empty() {
            last = next.0;
            if numbered {
                content = content.strip_prefix(&format!("{last}|")).expect(content);
            }
            let rest: String = self.lines[last - 1].chars().skip(next.1 - 1).collect();
            if let Some(after) = content.strip_prefix(&rest) {
                (content, next) = (after, (last + 1, 1));
            } else {
                assert!(last == line && !content.is_empty(), "only the first line is cut");
                assert_ne!(rest.strip_prefix(content).expect(content), if rest.ends_with("\r\n") { "\n" } else { "" });
                (content, next) = ("", (last, next.1 + content.chars().count()));
            }
        }
        assert_eq!(metadata["returned_lines"], json!({ "start": line.min(self.lines.len()), "end": last }));
        let truncated = next.0 <= self.lines.len();
        assert_eq!(metadata["truncated"], truncated);
        assert_eq!(metadata["size_bytes"], json!((truncated || (line, column) != (1, 1)).then_some(self.stored.len())));
        assert_eq!(metadata["lossy"], Value::Null);
        assert_eq!(entry["system_instruction"].is_string(), truncated);
        if truncated {
            let remaining = format!("Remaining lines: {} lines available", self.lines.len() + 1 - next.0);
            assert!(entry["system_instruction"].as_str().unwrap().ends_with(&remaining));
            let hint = &bullets(entry)[0];
            assert_eq!(
                (&hint["line_start"], hint["column_start"].as_u64().unwrap_or(1)),
                (&json!(next.0), next.1 as u64)
            );
        }
        next
    }
}

/// The budget that a refusal names.
pub fn budget_that_would_do(refusal: &str) -> usize {
    assert!(refusal.contains("limit_exceeded"), "{refusal}");
    refusal.split_once("Raise it to ").expect(refusal).1.split(' ').next().unwrap().parse().unwrap()
}

#[test]
fn pages_joined_are_the_file() {
    for seed in 0..240 {
        let rng = &mut Rng::with_seed(seed);
        let length = if seed % 40 == 0 { 150_000 } else { [0, 30, 700, 5000][rng.usize(..4)] };
        let model = Model::random(rng, length);
        let source = Wrapped {
            most_per_read: [None, Some(7), Some(4099)][rng.usize(..3)],
            content_id: rng.bool().then(|| format!("paging {seed}")),
            ..Wrapped::new(files(&[("f", &model.stored)]))
        };
        let mut call = crate::connect(Arc::new(source), &[]);
        let (format, numbers, merges) = (FORMATS[rng.usize(..3)], rng.bool(), rng.bool());
        let mut entry =
            json!({ "path": "f", "max_lines": rng.bool().then(|| rng.usize(1..300) * (1 + length / 5000)) });
        let mut ask = |entry: &Value, budget: usize| {
            call(
                json!({ "files": [entry], "format": format, "line_numbers": numbers, "max_bytes": budget })
                    .to_string()
                    .as_bytes(),
            )
        };
        // From the very least that the first page accepts.
        let budget = budget_that_would_do(&ask(&entry, 1))
            + [0, rng.usize(..50), rng.usize(..3000)][rng.usize(..3)]
            + length / 8;
        let mut place = (1, 1);
        loop {
            let answer = ask(&entry, budget);
            assert!(answer.len() <= budget, "seed {seed}");
            let page = &entries(format, &answer)[0];
            let next = model.check(page, numbers || format == "text", place);
            let Some(Value::Object(hint)) = bullets(page).into_iter().next() else { break };
            assert!(next > place, "seed {seed} does not advance");
            if !merges {
                entry = json!({ "path": "f" });
            }
            entry.as_object_mut().unwrap().extend(hint);
            place = next;
        }
    }
}

#[test]
fn any_batch_fits_its_budget_and_every_window_is_right() {
    for seed in 0..240 {
        let rng = &mut Rng::with_seed(seed);
        let models: Vec<_> = [20, 900, 9000].map(|length| Model::random(rng, length)).into();
        let source = files(&[("0", &models[0].stored), ("1", &models[1].stored), ("2", &models[2].stored)]);
        let mut windows = Vec::new();
        for _ in 0..rng.usize(1..9) {
            let file = rng.usize(..3);
            let total = models[file].lines.len();
            let first = rng.usize(1..=total);
            let (last, cap) = (rng.usize(first..=total), rng.bool().then(|| rng.usize(1..50)));
            let either_way =
                |line: usize, from_end: bool| if from_end { line as i64 - total as i64 - 1 } else { line as i64 };
            let (start, end) = (either_way(first, rng.bool()), either_way(last, rng.bool()));
            let entry = json!({ "path": file.to_string(), "line_start": start, "line_end": end, "max_lines": cap });
            windows.push((entry, file, first, cap.map_or(last, |cap| last.min(first + cap - 1))));
        }
        let (format, numbers) = (FORMATS[rng.usize(..3)], rng.bool());
        let mut call = crate::connect(Arc::new(source), &[]);
        let mut ask = |budget: usize| {
            let files: Vec<_> = windows.iter().map(|(entry, ..)| entry).collect();
            call(
                json!({ "files": files, "format": format, "line_numbers": numbers, "max_bytes": budget })
                    .to_string()
                    .as_bytes(),
            )
        };
        let (least, unbounded) = (budget_that_would_do(&ask(1)), ask(1 << 20));
        assert_eq!(budget_that_would_do(&ask(least - 1)), least);
        for budget in [least, least + rng.usize(..1000), least + rng.usize(..12_000), unbounded.len().max(least) + 1000]
        {
            let answer = ask(budget);
            assert!(answer.len() <= budget, "seed {seed}");
            let pages = entries(format, &answer);
            assert_eq!(pages.len(), windows.len());
            let served = pages.iter().take_while(|page| page["error"].is_null()).count();
            assert!(
                served > 0 && pages[served..].iter().all(|page| page["error"]["code"] == "deferred"),
                "seed {seed}"
            );
            for (page, &(_, file, first, last)) in pages[..served].iter().zip(&windows) {
                let next = models[file].check(page, numbers || format == "text", (first, 1));
                assert!(next <= (last + 1, 1), "seed {seed}");
                assert!(
                    next == (last + 1, 1) || budget < unbounded.len() + 1000,
                    "seed {seed} cuts with room to spare"
                );
            }
        }
    }
}
