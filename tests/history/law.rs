//! The diff law, on seeded files that are hard to patch.

use fastrand::Rng;
use repo_reader_fixtures::history as oracle;
use serde_json::json;

use crate::Project;

const NAMES: [&str; 7] = ["a.txt", "b c.txt", "d/é.txt", "d/\"q\".txt", "d-e", "d.txt", "z/y/x"];
const LINES: [&str; 12] = [
    "",
    "}",
    "  same",
    "@@ -1 +1 @@",
    "-- a",
    "++ b",
    "\\ No newline at end of file",
    "\t\"é語\"<&>",
    "\u{1b}[0m",
    "a\rb",
    "\u{2028}",
    "😀",
];

fn line(random: &mut Rng) -> String {
    match random.u8(..40) {
        0 => LINES[random.usize(1..LINES.len())].repeat(random.usize(300..1500)),
        1..20 => LINES[random.usize(..LINES.len())].to_owned(),
        _ => format!("line {}", random.u16(..)),
    }
}

fn content(lines: &[String], random: &mut Rng) -> String {
    let ending = ["\n", "\n", "\n", "\r\n", "\r"][random.usize(..5)];
    let mark = if random.u8(..10) == 0 { "\u{FEFF}" } else { "" };
    [mark, &lines.join(ending), if lines.is_empty() || random.u8(..3) == 0 { "" } else { ending }].concat()
}

#[test]
fn the_pieces_of_every_patch_apply_at_any_budget() {
    let (project, mut random) = (Project::new(), Rng::with_seed(15));
    let (mut files, mut lawful, mut renames) = (NAMES.map(|_| Vec::<String>::new()), 0, 0);
    let (tools, mut old) = (project.tools(), project.save("Start"));
    let mut names = NAMES.map(String::from);
    for round in 0..25 {
        let moved = random.usize(..NAMES.len());
        _ = std::fs::remove_file(project.path.join(&names[moved]));
        names[moved] = format!("{}{round}", NAMES[moved]);
        for (name, lines) in names.iter().zip(&mut files) {
            for _ in 0..random.usize(..4) {
                let start = random.usize(..=lines.len());
                let end = lines.len().min(start + random.usize(..5));
                lines.splice(start..end, Vec::from_iter((0..random.usize(..12)).map(|_| line(&mut random))));
            }
            if random.u8(..12) == 0 {
                lines.clear();
            }
            if lines.is_empty() && random.bool() {
                _ = std::fs::remove_file(project.path.join(name));
            } else {
                // Most rounds keep a file's line endings, or every line would differ.
                let seed = if random.u8(..4) == 0 { random.u64(..) } else { name.len() as u64 };
                project.write(name, content(lines, &mut Rng::with_seed(seed)));
            }
        }
        let context_lines = [0, 1, 3, 3, 50][round % 5];
        let request = |max_bytes| json!({ "base": old, "context_lines": context_lines, "max_bytes": max_bytes });
        let uncommitted = tools.files(request(random.usize(700..3000)));
        let new = project.save("Change");
        let mut whole = request(1 << 20);
        whole["ref"] = json!(new);
        let whole = tools.files(whole);

        assert_eq!(uncommitted, whole, "round {round}");
        let statuses = oracle::statuses(&whole);
        assert_eq!(statuses, oracle::statuses_by_git(&project.path, &[&old, &new]), "round {round}");
        assert_eq!(oracle::check_diff_law(&project.path, &old, &new, &uncommitted).unwrap(), whole.len());
        lawful += whole.len();
        renames += statuses.iter().filter(|status| status.0 == 'R').count();
        old = new;
    }
    assert!(lawful > 100 && renames > 0, "the seed gives {lawful} files and {renames} renames");
}

#[test]
fn the_check_of_the_law_can_fail() {
    let project = Project::new();
    let old = project.write("a", "one\n").commit();
    let new = project.write("a", "two\n").commit();
    let wrong = json!({ "path": "a", "status": "modified", "patch": "@@ -1 +1 @@\n-one\n+three\n" });
    assert!(oracle::check_diff_law(&project.path, &old, &new, &[wrong]).is_err());
}
