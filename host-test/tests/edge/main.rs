//! `repo-reader-edge.wasm` under wasmtime, in front of a real Gitea and of `git http-backend`.

mod alone;
mod forge;
mod git;
mod stock;
mod tokens;

use repo_reader_host_test::conformance::Repositories;
use repo_reader_host_test::gitea::{Gitea, User};

const ACCESS_TOKEN: &str = "open-sesame";
const AS_OPERATOR: (&str, &str) = ("authorization", "Bearer open-sesame");
const POST_READ: &str = "POST /v1/tools/read_repository_files";

/// A Gitea in which `alice` holds the conformance table's repositories, all private.
struct Forge {
    gitea: Gitea,
    alice: User,
}

impl Forge {
    fn start() -> Self {
        let (gitea, repositories) = (Gitea::start(), Repositories::build());
        let alice = gitea.add_user("alice");
        for name in repositories.names() {
            gitea.push(&alice, name, &repositories.path(name));
        }
        Self { gitea, alice }
    }

    /// A deployment that holds alice's token.
    fn variables(&self) -> Vec<(&str, &str)> {
        vec![
            ("REPO_READER_GITEA_URL", self.gitea.url()),
            ("GITEA_TOKEN", &self.alice.read_token),
            ("REPO_READER_ACCESS_TOKEN", ACCESS_TOKEN),
            ("REPO_READER_ALLOWED_ORIGINS", repo_reader_host_test::served::routes::ALLOWED_ORIGIN),
        ]
    }
}

/// One test, since a Gitea takes seconds to start and must be dropped to be stopped.
#[test]
fn in_front_of_gitea() {
    let forge = Forge::start();
    std::thread::scope(|scope| {
        scope.spawn(|| forge::the_table_passes(&forge));
        scope.spawn(|| forge::every_language_is_carried(&forge));
        scope.spawn(|| forge::a_100_mb_file_is_read_under_the_memory_cap(&forge));
        scope.spawn(|| tokens::the_deployments_token_serves_only_those_entitled(&forge));
    });
}
