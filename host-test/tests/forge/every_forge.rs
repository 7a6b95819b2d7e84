//! What holds on every forge, run against each.

use std::collections::BTreeMap;

use repo_reader::{ForgeOptions, Options};
use repo_reader_host_test::conformance::{self, Case, Need, Product, Repositories};
use repo_reader_host_test::gitea::Gitea;
use repo_reader_host_test::loopback_forge::{LoopbackForge, Project, Server};
use repo_reader_host_test::repository::Repository;
use serde_json::json;

use crate::harness::{Client, PROJECT, Target, Variables, assert_error, outcome, with};
use crate::sample::{LFS_OID, LFS_TEXT, Sample};
use crate::{browsing, reading, round_trips};

/// The sample's path before it was renamed.
pub const FORMER_PROJECT: &str = "team/draft";

fn check_sample(target: &Target) {
    reading::files_read_as_in_a_clone(target);
    reading::refs_resolve_as_in_a_clone(target);
    reading::lfs_objects_are_fetched(target);
    reading::a_missing_project_is_told_from_a_bad_token(target);
    reading::a_rename_is_followed(target);
    reading::pasted_urls_work(target);
    round_trips::a_later_page_costs_at_most_the_ref(target);
    round_trips::twenty_files_stay_under_fifty_requests(target);
    browsing::listings_equal_ls_tree(target);
    browsing::searches_equal_git_grep(target);
}

fn check_table(product: &Product, variables: &Variables) {
    let product = product.clone().with(&[Need::RawArguments, Need::Settings]);
    // A listing of one file opens it, so it has a size even where trees give none.
    let is_of_one_file = |case: &Case| case.name == "listing a file";
    let mut cases: Vec<_> = product.cases().into_iter().filter(|case| !is_of_one_file(case)).collect();
    cases.extend(product.with(&[Need::Sizes]).cases().into_iter().filter(is_of_one_file));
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
    Target { name, server: &forge.server, url: forge.url(), variables: forge.variables(), sample }
}

fn check_stand_in(name: &'static str, forge: &LoopbackForge, product: &Product) {
    check_sample(&serve_sample(name, forge, &Sample::build()));
    let repositories = Repositories::build();
    for name in repositories.names() {
        forge.add(&format!("table/{name}"), Project::at(&repositories.path(name)));
    }
    check_table(product, &forge.variables());
    assert!(forge.storage.take_requests().iter().all(|request| request.header("authorization").is_none()));
}

#[test]
fn gitlab_stand_in() {
    check_stand_in("gitlab", &LoopbackForge::gitlab(), &Product::forge("table").without(&[Need::Sizes]));
}

#[test]
fn github_stand_in() {
    check_stand_in("github", &LoopbackForge::github(), &Product::forge("table"));
}

#[test]
fn real_gitea() {
    let (gitea, sample) = (Gitea::start(), Sample::build());
    let user = gitea.add_user("team");
    gitea.push(&user, "draft", &sample.repository.path);
    gitea.rename(&user, "draft", "sample");
    gitea.add_lfs_object(&user, "sample", LFS_OID, LFS_TEXT.as_bytes());
    let relay = Server::relay_to(gitea.url());
    let token = vec![("GITEA_TOKEN".to_owned(), user.read_token.clone())];
    let variables = with(&token, "REPO_READER_GITEA_URL", &relay.url());
    check_sample(&Target { name: "gitea", server: &relay, url: relay.url(), variables, sample: &sample });

    let variables = with(&token, "REPO_READER_GITEA_URL", gitea.url());
    let (owner, repositories) = (gitea.add_user("table"), Repositories::build());
    for name in repositories.names() {
        gitea.push(&owner, name, &repositories.path(name));
    }
    check_table(&Product::forge("table"), &with(&variables, "GITEA_TOKEN", &owner.read_token));

    // Gitea's listings come in pages of a thousand, and it can hold SHA-256 repositories.
    let wide = Repository::init(&["--object-format=sha256"]);
    for number in 0..2100 {
        wide.write(&format!("all/{number}"), format!("needle {}\n", number % 10));
    }
    wide.commit();
    gitea.push(&user, "wide", &wide.path);
    let client = Client::new(&variables);
    assert_eq!(browsing::list(&client, "team/wide", json!({ "depth": 9 })), browsing::ls_tree(&wide));
    assert_eq!(browsing::search(&client, "team/wide", "needle 3", false), browsing::git_grep(&wide, "needle 3", false));
    assert_eq!(outcome(&client.read_in("team/wide", json!(["all/2099"]))[0]), "needle 9\n");

    gitea.api(&user, "POST", "/user/repos", &json!({ "name": "unborn" }));
    assert_error(&client.read_in("team/unborn", json!(["a"]))[0], "ref_not_found", "no commits");
}
