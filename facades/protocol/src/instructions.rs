//! What a server tells a model about itself. Until the model loads a tool, this may be all that it knows of it.

/// Claude Code keeps this many characters.
const MAX_CHARS: usize = 2048;

/// What a server can read.
pub struct Projects {
    /// A sentence for a model. It may be empty.
    pub description: String,
    /// Some are on a forge or a git host, so a call may reach the network.
    pub are_remote: bool,
}

const OPENING: &str = "Answers a question about code or its history in one call. Unlike grep and git it ranks results \
    and knows syntax, at any ref, with no index. Answers stay within a byte budget and say how to go on.";

/// Each tool's questions, with the shortest request for each.
const GUIDE: [(&str, &str); 8] = [
    (
        "search_repository",
        r#"
- Where is X handled? {"query":"retry after timeout"} gives the best definitions with their code. A whole error or bug report works too.
- Who calls X? {"symbol":"Cart.add"} gives each use and the function it is in.
- Exact text: {"pattern":"TODO"}"#,
    ),
    (
        "read_repository_files",
        r#"
- A function by name, no path needed: {"files":[{"symbol":"Cart.add"}]}
- Several files or ranges at once: {"files":[{"path":"a.py:40-80"},{"path":"b.py","ref":"v1.0"}]}"#,
    ),
    ("outline_repository", r#" what does it define? {"path":"src/cart.py"}"#),
    ("list_repository_files", r#" {"glob":"*.proto"}"#),
    (
        "log_repository",
        r#"
- Who added or removed this text, and in which release? {"pattern":"old_name","include_release":true}
- How and why did X change? {"symbol":"Cart.add","output":"patch"}
- Commits about X: {"message":"panic","since":"2024-01-01"}
- Who knows this code? {"path":"src","output":"authors"}
- Not pushed: {"base":"@{u}"}"#,
    ),
    (
        "diff_repository",
        r#"
- Uncommitted changes: {}. One commit: {"ref":"1a2b3c4"}
- What changed in the API? {"base":"v1.0","ref":"v2.0","output":"symbols"}"#,
    ),
    ("blame_repository_file", r#" why is this line here? {"path":"a.py:12-14","include_message":true}"#),
    ("list_repository_refs", r#" which tag first had a commit? {"contains":"1a2b3c4","max_results":1}"#),
];

const WORKTREES: &str = "In a linked git worktree, give its path as project_path.";

/// `tools` are the names of those on offer.
pub fn instructions(tools: &[&str], projects: &Projects) -> String {
    let offered = GUIDE.iter().filter(|(name, _)| tools.contains(name));
    let guide: String = offered.map(|(name, questions)| format!("{name}:{questions}\n")).collect();
    let all = format!("{OPENING}\n{guide}{WORKTREES} {}", projects.description.trim());
    match all.char_indices().nth(MAX_CHARS - 1) {
        Some((end, _)) => format!("{}…", &all[..end]),
        None => all.trim_end().to_owned(),
    }
}
