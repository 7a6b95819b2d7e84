//! What holds on every forge, run against each.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use repo_reader::{ForgeOptions, Options};
use repo_reader_host_test::conformance::{self, Need, Product, Repositories};
use repo_reader_host_test::gitea::{Gitea, User};
use repo_reader_host_test::loopback_forge::{Git, LoopbackForge, Project, Reply, Server};
use repo_reader_host_test::repository::Repository;
use serde_json::json;

use crate::harness::{Client, PROJECT, Target, Variables, assert_error, outcome, with};
use crate::sample::{LFS_OID, LFS_TEXT, Sample};
use crate::{browsing, reading, round_trips};

/// The sample's path before it was renamed.
pub const FORMER_PROJECT: &str = "team/draft";

/// Makes a test of each scenario for each forge, over git and through the API, such as `pasted_urls_work::gitea_api`.
macro_rules! on_every_forge {
    ($($module:ident::$scenario:ident),+ $(,)?) => {$(
        mod $scenario {
            use super::*;

            #[test]
            fn gitlab() {
                on_stand_in("gitlab", &LoopbackForge::gitlab().serving(Git::WithFilters), $module::$scenario);
            }

            #[test]
            fn gitlab_api() {
                on_stand_in("gitlab", &LoopbackForge::gitlab(), $module::$scenario);
            }

            #[test]
            fn github() {
                on_stand_in("github", &LoopbackForge::github().serving(Git::WithFilters), $module::$scenario);
            }

            #[test]
            fn github_api() {
                on_stand_in("github", &LoopbackForge::github(), $module::$scenario);
            }

            #[test]
            fn gitea() {
                on_gitea(true, $module::$scenario);
            }

            #[test]
            fn gitea_api() {
                on_gitea(false, $module::$scenario);
            }
        }
    )+};
}

on_every_forge! {
    reading::files_read_as_in_a_clone,
    reading::refs_resolve_as_in_a_clone,
    reading::lfs_objects_are_fetched,
    reading::a_missing_project_is_told_from_a_bad_token,
    reading::a_rename_is_followed,
    reading::pasted_urls_work,
    round_trips::a_later_page_costs_at_most_the_ref,
    round_trips::twenty_files_stay_under_fifty_requests,
    browsing::listings_equal_ls_tree,
    browsing::searches_equal_git_grep,
}

fn on_stand_in(name: &'static str, forge: &LoopbackForge, scenario: fn(&Target)) {
    scenario(&serve_sample(name, forge, &Sample::build()));
    assert!(forge.storage.take_requests().iter().all(|request| request.header("authorization").is_none()));
}

/// The sample is pushed once. Its commit ids are the same in every build, and no scenario changes it.
fn on_gitea(serves_git: bool, scenario: fn(&Target)) {
    static OWNER: LazyLock<User> = LazyLock::new(|| {
        let (gitea, sample) = (Gitea::shared(), Sample::build());
        let user = gitea.add_user("team");
        gitea.push(&user, "draft", &sample.repository.path);
        gitea.rename(&user, "draft", "sample");
        gitea.add_lfs_object(&user, "sample", LFS_OID, LFS_TEXT.as_bytes());
        user
    });
    let relay = relay_to_gitea(serves_git);
    let variables = gitea_variables(&relay.url(), &OWNER);
    scenario(&Target {
        name: "gitea",
        serves_git,
        server: &relay,
        url: relay.url(),
        variables,
        sample: &Sample::build(),
    });
}

pub fn relay_to_gitea(serves_git: bool) -> Server {
    let relay = Server::relay_to(Gitea::shared().url());
    relay.spoil("/info/refs", if serves_git { 0 } else { usize::MAX }, |_| Reply::new(403, "text/plain", "Refused"));
    relay
}

pub fn gitea_variables(url: &str, user: &User) -> Variables {
    with(&with(&Vec::new(), "GITEA_TOKEN", &user.read_token), "REPO_READER_GITEA_URL", url)
}

pub fn check_table(product: &Product, variables: &Variables) {
    let product = product.clone().with(&[Need::RawArguments, Need::Settings]);
    let cases = product.cases();
    let mut clients = BTreeMap::new();
    conformance::check(&cases, |case| {
        let client = clients.entry(case.settings.clone()).or_insert_with(|| {
            let mut options = Options::default();
            options.settings.clone_from(&case.settings);
            Client::build(variables, &[], options, ForgeOptions::default())
        });
        Ok(client.text(&case.tool, &case.arguments))
    });
}

/// Gives a stand-in the sample, with its former name and its LFS object.
pub fn serve_sample<'a>(name: &'static str, forge: &'a LoopbackForge, sample: &'a Sample) -> Target<'a> {
    let (former_paths, lfs_objects) = (vec![FORMER_PROJECT.to_owned()], [(LFS_OID.to_owned(), LFS_TEXT.into())].into());
    forge.add(PROJECT, Project { former_paths, lfs_objects, ..Project::at(&sample.repository.path) });
    let serves_git = forge.state().git != Git::Refused;
    Target { name, serves_git, server: &forge.server, url: forge.url(), variables: forge.variables(), sample }
}

/// Over git, and then through the API alone, which has no history.
fn check_table_on_stand_in(forge: &LoopbackForge, product: Product) {
    let repositories = Repositories::build();
    forge.add_table(&repositories);
    for (git, product) in [(Git::WithFilters, product.clone()), (Git::Refused, product.without(&[Need::History]))] {
        forge.state().git = git;
        check_table(&product, &forge.variables());
    }
}

#[test]
fn the_table_passes_on_gitlab() {
    check_table_on_stand_in(&LoopbackForge::gitlab(), Product::forge("table").without(&[Need::Sizes]));
}

#[test]
fn the_table_passes_on_github() {
    check_table_on_stand_in(&LoopbackForge::github(), Product::forge("table"));
}

#[test]
fn the_table_passes_on_gitea() {
    let gitea = Gitea::shared();
    let (owner, repositories) = (gitea.add_user("table"), Repositories::build());
    for name in repositories.names() {
        gitea.push(&owner, name, &repositories.path(name));
    }
    check_table(&Product::forge("table"), &gitea_variables(gitea.url(), &owner));
    let relay = relay_to_gitea(false);
    check_table(&Product::forge("table").without(&[Need::History]), &gitea_variables(&relay.url(), &owner));
    let as_git_host = with(&with(&Vec::new(), "GIT_TOKEN", &owner.read_token), "REPO_READER_GIT_URL", gitea.url());
    check_table(&Product::git_host("table"), &as_git_host);
}

#[test]
fn gitea_serves_a_sha256_repository_whose_listing_has_several_pages() {
    let (gitea, wide) = (Gitea::shared(), Repository::init(&["--object-format=sha256"]));
    for number in 0..2100 {
        wide.write(&format!("all/{number}"), format!("needle {}\n", number % 10));
    }
    wide.commit();
    let user = gitea.add_user("sha256");
    gitea.push(&user, "wide", &wide.path);
    for relay in [true, false].map(relay_to_gitea) {
        let (client, project) = (Client::new(&gitea_variables(&relay.url(), &user)), "sha256/wide");
        assert_eq!(browsing::list(&client, project, json!({ "depth": 9 })), browsing::ls_tree(&wide));
        assert_eq!(browsing::search(&client, project, "needle 3", false), browsing::git_grep(&wide, "needle 3", false));
        assert_eq!(outcome(&client.read_in(project, json!(["all/2099"]))[0]), "needle 9\n");
    }
}

#[test]
fn an_empty_project_on_gitea_says_that_it_has_no_commits() {
    let gitea = Gitea::shared();
    let user = gitea.add_user("newcomer");
    gitea.api(&user, "POST", "/user/repos", &json!({ "name": "unborn" }));
    for relay in [true, false].map(relay_to_gitea) {
        let client = Client::new(&gitea_variables(&relay.url(), &user));
        assert_error(&client.read_in("newcomer/unborn", json!(["a"]))[0], "ref_not_found", "no commits");
    }
}
