//! On a large real tree, every page of every file, listing and search against git's own answer.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::Stdio;

use repo_reader::{Credentials, LocalRoots, Options, Reader, Service};
use repo_reader_host_test::repository::{git, git_command};
use serde_json::{Value, json};

use crate::trees;

const PATTERNS: [(&str, &str); 12] = [
    ("-F", "unsafe impl"),
    ("-F", "TODO"),
    ("-F", "Box<dyn Error>"),
    ("-F", "→"),
    ("-F", "\\u{"),
    ("-iF", "copyright (c)"),
    ("-E", "^pub (struct|enum) [A-Z][a-z]+ "),
    ("-E", "[0-9]{4}-[0-9]{2}-[0-9]{2}"),
    ("-E", "\\bmemchr\\b"),
    ("-E", "fn [a-z_]+_mut\\(&mut self"),
    ("-E", "0x[0-9A-F]{16}u64"),
    ("-iE", "https?://[a-z.]*example\\.(com|org)"),
];

/// Follows the hints of `page_of` an answer, merging them into `place_for_hint` of the request.
fn each_page(service: &Service, tool: &str, mut request: Value, pointers: [&str; 2], mut take: impl FnMut(&Value)) {
    let [page_of, place_for_hint] = pointers;
    loop {
        let answer =
            service.call(tool, request.to_string().as_bytes(), &Credentials::Operator, &service.reader().deadline());
        assert!(answer.text.len() <= 30_000);
        let answer: Value = serde_json::from_str(&answer.text).unwrap();
        let page = answer.pointer(page_of).unwrap_or_else(|| panic!("{answer}"));
        take(page);
        let Some(hint) = page["system_instruction"].as_str() else { return };
        let fields: serde_json::Map<_, _> =
            serde_json::from_str(&hint[hint.find('{').unwrap()..=hint.find('}').unwrap()]).unwrap();
        request.pointer_mut(place_for_hint).unwrap().as_object_mut().unwrap().extend(fields);
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn names(root: &Path, flags: &[&str]) -> Vec<String> {
    let output = git(root, &[&["ls-tree", "-z", "--name-only"], flags, &["main"]].concat());
    String::from_utf8(output).unwrap().split_terminator('\0').map(str::to_owned).collect()
}

pub fn run() {
    let root = trees::real();
    let mut options = Options::default();
    options.settings.push(("builtin-exclusions".into(), "false".into()));
    let service = Service::new(Reader::new(options).unwrap(), LocalRoots::open(&[&root]).unwrap());
    let not_utf8 = read_everything(&service, &root);

    let mut listed = Vec::new();
    each_page(&service, "list_repository_files", json!({ "ref": "main", "depth": -1 }), ["", ""], |page| {
        listed.extend(items(&page["entries"]).iter().map(|entry| entry["path"].as_str().unwrap().to_owned()));
    });
    assert!(listed == names(&root, &["-r", "-t"]));
    println!("The listing equals git ls-tree: {} entries.", listed.len());

    // Git matches stored bytes and we match decoded text, so only UTF-8 files can be compared.
    let mut total = 0;
    for (flags, pattern) in PATTERNS {
        let output = git_command(&root)
            .env("LC_ALL", "C.UTF-8")
            .args(["grep", "-znI", flags, "-e", pattern, "main"])
            .output()
            .unwrap();
        let output = String::from_utf8_lossy(&output.stdout);
        let place = |line: &str| {
            line.strip_prefix("main:")?
                .split_once('\0')
                .and_then(|(path, rest)| Some((path.to_owned(), rest.split_once('\0')?.0.parse::<u64>().ok()?)))
        };
        let expected: Vec<_> =
            output.split('\n').filter_map(place).filter(|(path, _)| !not_utf8.contains(path)).collect();
        for git_ref in ["main", ""] {
            let mut found = Vec::new();
            let request = json!({ "ref": git_ref, "pattern": pattern, "regex": flags.ends_with('E'), "ignore_case": flags.contains('i') });
            each_page(&service, "search_repository", request, ["", ""], |page| {
                assert!(page["files"].is_array() && page["skipped"].is_null(), "{page}");
                for (path, file) in items(&page["files"]).iter().map(|file| (file["path"].as_str().unwrap(), file)) {
                    let lines = items(&file["matches"]).iter().filter(|_| !not_utf8.contains(path));
                    found.extend(lines.map(|each| (path.to_owned(), each["line"].as_u64().unwrap())));
                }
            });
            assert!(
                found == expected,
                "{pattern}: {:?}",
                found.iter().zip(&expected).find(|(ours, gits)| ours != gits)
            );
        }
        total += expected.len();
    }
    println!("{} searches, at a ref and in the working tree, equal git grep: {total} lines.", PATTERNS.len());
}

/// Gives the paths that are not UTF-8 text.
fn read_everything(service: &Service, root: &Path) -> BTreeSet<String> {
    let mut cat_file =
        git_command(root).args(["cat-file", "--batch"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut output) = (cat_file.stdin.take().unwrap(), BufReader::new(cat_file.stdout.take().unwrap()));
    let (mut others, mut files, mut pages, mut bytes) = (BTreeSet::new(), 0, 0, 0);
    for path in names(root, &["-r"]) {
        writeln!(input, "main:{path}").unwrap();
        let mut header = String::new();
        output.read_line(&mut header).unwrap();
        let mut stored = vec![0; header.trim().rsplit(' ').next().unwrap().parse::<usize>().unwrap() + 1];
        output.read_exact(&mut stored).unwrap();
        stored.pop();
        let Some(text) = str::from_utf8(&stored).ok().filter(|text| !text.contains('\0')) else {
            others.insert(path);
            continue;
        };
        let mut joined = String::new();
        each_page(
            service,
            "read_repository_files",
            json!({ "files": [{ "path": path, "ref": "main" }] }),
            ["/repository_files/0", "/files/0"],
            |page| {
                joined += page["content"].as_str().unwrap_or_else(|| panic!("{page}"));
                pages += 1;
            },
        );
        assert!(joined == text.strip_prefix('\u{FEFF}').unwrap_or(text), "{path}");
        (files, bytes) = (files + 1, bytes + text.len());
    }
    drop(input);
    cat_file.wait().unwrap();
    println!(
        "{files} UTF-8 files ({} MB), read in {pages} pages, equal git's bytes. {} are not UTF-8 text.",
        bytes / 1_000_000,
        others.len()
    );
    others
}
