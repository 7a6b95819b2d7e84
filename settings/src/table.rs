//! Every setting, grouped by the part that uses it.

use crate::setting::Kind::{
    Address, Capacity, Choice, Count, Directories, Forge, Hosts, List, Patterns, Seconds, Secret, Switch, Token,
};
use crate::setting::{Flag, Setting};

macro_rules! groups {
    ($($(#[$doc:meta])+ $group:ident { $($constant:ident: $name:literal, $kind:expr, $flag:ident, $help:literal;)+ })+) => {
        $(
            $(#[$doc])+
            pub const $group: &[&Setting] = &[$(&$constant),+];
            $(
                #[doc = $help]
                pub const $constant: Setting = Setting { name: $name, kind: $kind, flag: Flag::$flag, help: $help };
            )+
        )+
        /// Every setting.
        pub const ALL: &[&Setting] = &[$($(&$constant),+),+];
    };
}

groups! {
    /// What a host passes to the core by name.
    CORE {
        BUILTIN_EXCLUSIONS: "builtin-exclusions", Switch(true), Rare, "Whether secrets such as .env and *.pem are excluded";
        DEFAULT_LINES: "default-lines", Count(100), Rare, "Lines in a window when the request sets no end";
        EXCLUDE: "exclude", Patterns, Common, "Never serve paths that match this gitignore pattern, besides those in ~/.config/repo-reader/exclude. `!PATTERN` lifts a built-in rule";
        EXCLUSION_FILES: "exclusion-files", List, Rare, "More files to take exclusion rules from, such as .geminiignore";
        FORMAT: "format", Choice(&["json", "xml", "text"]), Common, "Print the tool's own answer as json, xml or text; for a server, the default format";
        HINT_STYLE: "hint-style", Choice(&["fields", "entry"]), None, "Whether a hint holds the fields that change, or a whole file entry";
        LIMIT_ANSWER_BYTES: "limit-answer-bytes", Count(8 << 20), Rare, "The largest budget that a request may ask for";
        LIMIT_FILE_BYTES: "limit-file-bytes", Count(2 << 30), Rare, "The largest file";
        LIMIT_FILES: "limit-files", Count(100), Rare, "The most files in a request";
        LIMIT_PARSE_BYTES: "limit-parse-bytes", Count(1 << 20), Rare, "The largest file that is parsed for symbols, up to 4 MiB";
        LIMIT_PATH_BYTES: "limit-path-bytes", Count(4096), Rare, "The longest path or ref";
        LIMIT_REQUEST_BYTES: "limit-request-bytes", Count(1 << 20), Rare, "The largest request";
        LIMIT_REQUEST_DEPTH: "limit-request-depth", Count(32), Rare, "The deepest nesting in a request";
        MAX_BYTES: "max-bytes", Count(30_000), Common, "The budget of an answer when the request sets none";
        TOOLS: "tools", List, Rare, "Offer only these tools, by their names or as read, list, search, outline, diff, log, blame and refs [default: all]";
    }

    /// For whatever runs a call, and its local projects.
    HOST {
        ROOT: "root", Directories, Common, "A repository or directory to serve [default: the repository around the current directory]";
        LIMIT_SECONDS: "limit-seconds", Seconds(30), Rare, "The time of one call";
        LIMIT_MEMORY_BYTES: "limit-memory-bytes", Count(64 << 20), Rare, "The memory of one call's sandbox";
        LIMIT_HELD_BYTES: "limit-held-bytes", Capacity(256 << 20), Rare, "The largest git object that is held whole because it cannot be streamed";
        CACHE_BYTES: "cache-bytes", Capacity(512 << 20), Rare, "How much of forges' answers to keep; 0 keeps nothing";
    }

    /// For the forge source.
    FORGES {
        GITLAB: "gitlab", Forge("https://gitlab.com"), Common, "Read projects on GitLab, with the token in GITLAB_TOKEN";
        GITLAB_TOKEN: "gitlab-token", Token, None, "The operator's token for GitLab";
        GITHUB: "github", Forge("https://github.com"), Common, "Read projects on GitHub, with the token in GITHUB_TOKEN";
        GITHUB_TOKEN: "github-token", Token, None, "The operator's token for GitHub";
        GITEA: "gitea", Forge("https://gitea.com"), Common, "Read projects on Gitea or Forgejo, with the token in GITEA_TOKEN";
        GITEA_TOKEN: "gitea-token", Token, None, "The operator's token for Gitea or Forgejo";
        GIT: "git", Hosts, Common, "Read the repositories below this address over git's protocol, with the token in GIT_TOKEN";
        GIT_TOKEN: "git-token", Token, None, "The operator's token for the first address of --git";
        GIT_USERNAME: "git-username", Token, None, "The user name that goes with a token to the first address of --git";
        ALLOWED_PROJECTS: "allowed-projects", List, Rare, "Read only these projects on forges, such as group/project or group/*";
        PUBLIC_PROJECTS: "public-projects", List, Server, "Projects that the operator's token may read for any HTTP caller";
        DOWNLOAD_ORIGINS: "download-origins", List, Rare, "Other origins that a forge may send downloads on to";
        DUO_EXCLUSIONS: "duo-exclusions", Switch(true), Rare, "Whether GitLab's Duo context exclusions apply";
        LIMIT_FORGE_FILES: "limit-forge-files", Count(20), Rare, "The most distinct files that one call reads from a forge";
        LIMIT_FORGE_REQUESTS: "limit-forge-requests", Count(50), Rare, "The requests to a forge after which a call sends only what it must";
    }

    /// For the MCP server and the HTTP routes.
    SERVER {
        HTTP: "http", Address("8080"), Server, "Serve Streamable HTTP at /mcp, and the plain routes, on PORT or HOST:PORT";
        ACCESS_TOKEN: "access-token", Secret, None, "What HTTP callers must send as their bearer token";
        REQUIRE_ACCESS_TOKEN: "require-access-token", Switch(false), None, "Refuse callers without the access token, even if they bring a forge token";
        ALLOWED_ORIGINS: "allowed-origins", List, Server, "Web origins that may call";
        ALLOWED_HOSTS: "allowed-hosts", List, Server, "Names that callers may reach this server by";
        STRUCTURED_CONTENT: "structured-content", Switch(false), Server, "Repeat each result as structuredContent, and list output schemas";
        LIMIT_CALLS: "limit-calls", Count(64), Server, "The most calls at once. More wait on standard streams, and get 429 over HTTP";
        LOG: "log", Choice(&["info", "off", "error", "warn", "debug", "trace"]), Server, "What to log to standard error: off, error, warn, or info for every call";
    }
}
