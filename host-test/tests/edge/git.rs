//! The component in front of `git http-backend`.

use repo_reader_host_test::conformance::{Need, Product, Repositories};
use repo_reader_host_test::edge::EdgeHost;
use repo_reader_host_test::loopback_forge::{Git, LoopbackForge};
use repo_reader_host_test::served::routes::Routes;

#[test]
fn the_table_passes_with_filters_and_without() {
    let repositories = Repositories::build();
    for server in [Git::WithFilters, Git::WithoutFilters].map(LoopbackForge::git) {
        server.add_table(&repositories);
        let host = EdgeHost::start_in_front_of(&server);
        let routes = Routes { address: host.address, credentials: &[], project: "table/sample" };
        routes.check_table(&Product::git_host("table").with(&[Need::RawArguments]).cases());
    }
}
