//! One repository's server: what it offers, and the requests that ask for it.

use std::sync::OnceLock;

use gix_hash::ObjectId;
use repo_reader_source::Fault;

use super::packets::{self, Packets, ReplyError};
use crate::Address;
use crate::net::{Client, Failure, MaxAge, Purpose, Request, Response, block_on};
use crate::settings::without_git;

const ADVERTISEMENT: &str = "/info/refs";
const MAX_CAPABILITIES: usize = 100;

pub struct Server {
    pub client: Client,
    /// The project's path, after any redirect.
    pub path: String,
    pub hash_kind: gix_hash::Kind,
    /// Set when a command is refused, as by a proxy that lets only GET through.
    pub has_refused: OnceLock<()>,
    url: Address,
    capabilities: Vec<String>,
}

/// Why a repository cannot be read over git.
pub enum Refusal {
    NotFound,
    /// It is private or missing, and the caller has no token.
    NeedsToken,
    /// The token may not use git, or nobody may.
    Denied(Fault),
    /// No other request to this host would fare better.
    Unreachable(Fault),
    Failed(Fault),
}

/// What a server leaves out of a pack, unless it is wanted by its own id. GitHub takes no other filters
/// of use here.
#[derive(Clone, Copy, PartialEq)]
pub enum Without {
    Blobs,
    TreesAndBlobs,
}

/// One `fetch` command.
pub struct Fetch {
    pub wants: Vec<ObjectId>,
    /// How many generations of commits, counting those that are wanted. None where no commit is.
    pub depth: Option<u32>,
    pub without: Without,
}

impl Server {
    pub fn connect(client: Client, path: &str) -> Result<Self, Refusal> {
        let given = client.forge.clone_url(path);
        let mut found = advertisement(&client, &given);
        if matches!(found, Err(Refusal::NotFound)) && client.forge.kind.is_none() && !given.target.is_empty() {
            // Some servers want the `.git`, and some do not know it.
            let target = without_git(&given.target).to_owned();
            let other = if target == given.target { given.join(".git") } else { Address { target, ..given } };
            found = advertisement(&client, &other);
        }
        let (address, capabilities) = found?;
        let path = client.project_advertised_at(&address).unwrap_or(path).to_owned();
        let target = address.path().strip_suffix(ADVERTISEMENT).unwrap_or_default().to_owned();
        let hash_kind = match capabilities.iter().find_map(|line| line.strip_prefix("object-format=")) {
            None | Some("sha1") => gix_hash::Kind::Sha1,
            Some("sha256") => gix_hash::Kind::Sha256,
            Some(_) => return Err(unsupported(&client, "names its objects by an unknown hash function.")),
        };
        Ok(Self {
            client,
            path,
            hash_kind,
            has_refused: OnceLock::new(),
            url: Address { target, ..address },
            capabilities,
        })
    }

    pub fn has_filters(&self) -> bool {
        self.can_fetch("filter")
    }

    fn can_fetch(&self, feature: &str) -> bool {
        let features = self.capabilities.iter().filter_map(|line| line.strip_prefix("fetch="));
        features.flat_map(|features| features.split(' ')).any(|offered| offered == feature)
    }

    /// Asks for the refs whose full names start with any of `prefixes`.
    pub fn ls_refs(&self, prefixes: &[String], max_age: MaxAge) -> Result<Request, Fault> {
        let prefixes = prefixes.iter().map(|prefix| format!("ref-prefix {prefix}"));
        let arguments: Vec<_> = ["symrefs", "peel"].map(str::to_owned).into_iter().chain(prefixes).collect();
        self.command("ls-refs", &arguments, max_age)
    }

    /// The pack is not thin, so it holds the base of each of its deltas.
    pub fn fetch(&self, fetch: &Fetch) -> Result<Request, Fault> {
        let mut arguments: Vec<_> = fetch.wants.iter().map(|id| format!("want {id}")).collect();
        arguments.extend(fetch.depth.filter(|_| self.can_fetch("shallow")).map(|depth| format!("deepen {depth}")));
        let filter = if fetch.without == Without::Blobs { "filter blob:none" } else { "filter tree:0" };
        arguments.extend(self.has_filters().then(|| filter.to_owned()));
        arguments.extend(["ofs-delta", "no-progress", "done"].map(str::to_owned));
        self.command("fetch", &arguments, MaxAge::Forever)
    }

    fn command(&self, name: &str, arguments: &[String], max_age: MaxAge) -> Result<Request, Fault> {
        let format = self.capabilities.iter().find(|line| line.starts_with("object-format="));
        let body = packets::command(name, format.map(std::slice::from_ref).unwrap_or_default(), arguments)
            .map_err(|_| Fault::unsupported("That name is too long for git's protocol."))?;
        let request = Request::get(self.url.join("/git-upload-pack"), "application/x-git-upload-pack-result", max_age);
        Ok(Request { body: Some(("application/x-git-upload-pack-request", body)), ..for_git(&self.client, request) })
    }

    /// Sends a command, and has `read` take in its reply, which it is told may have come from a cache.
    pub fn send<T>(
        &self,
        request: &Request,
        mut read: impl FnMut(Packets, bool) -> Result<T, Failure>,
    ) -> Result<T, Fault> {
        let client = &self.client;
        block_on(client.fetch(request, async |response: Response| match response.status {
            200 if response.is_web_page() => Err(client.unexpected_body(&response)),
            200 => {
                let was_cached = response.was_cached();
                read(Packets::new(response), was_cached)
            }
            status @ (401 | 403 | 405) => {
                _ = self.has_refused.set(());
                Err(Failure::Permanent(client.unauthorized(status)))
            }
            status => {
                Err(Failure::Permanent(client.unavailable(&format!("turned down git's request (HTTP {status})."))))
            }
        }))
    }
}

fn for_git(client: &Client, request: Request) -> Request {
    Request { credentials: Some(client.git_credentials()), ..request.for_purpose(Purpose::Git) }
}

fn unsupported(client: &Client, predicate: &str) -> Refusal {
    Refusal::Failed(Fault::unsupported(format!("{} {predicate} Read a clone instead.", client.forge.web)))
}

/// Where the repository turned out to be, and its capabilities. The request also shows that the caller
/// may read it, so no object in the host's cache is served more than a minute after one has succeeded.
fn advertisement(client: &Client, url: &Address) -> Result<(Address, Vec<String>), Refusal> {
    let address = url.join(&format!("{ADVERTISEMENT}?service=git-upload-pack"));
    let request = for_git(client, Request::get(address, "*/*", MaxAge::Recent));
    let read = async |response: Response| {
        let is_smart =
            response.header("content-type").is_some_and(|it| it.starts_with("application/x-git-upload-pack"));
        let refusal = match response.status {
            200 if response.is_web_page() => return Err(client.unexpected_body(&response)),
            200 if is_smart => {
                let address = response.address.clone();
                let found = capabilities(Packets::new(response)).map_err(|error| error.into_failure(client))?;
                let too_old = || {
                    unsupported(
                        client,
                        "does not speak version 2 of git's protocol, which came with git 2.18. A proxy must pass the Git-Protocol header on.",
                    )
                };
                return Ok(found.map(|found| (address, found)).ok_or_else(too_old));
            }
            200 => unsupported(client, "does not speak git's smart HTTP protocol at that address."),
            401 if client.token.is_none() => Refusal::NeedsToken,
            status @ (401 | 403) => Refusal::Denied(client.unauthorized(status)),
            _ => Refusal::NotFound,
        };
        response.discard().await;
        Ok(Err(refusal))
    };
    block_on(client.try_fetch(&request, read)).unwrap_or_else(|failure| {
        let is_unreachable = matches!(failure, Failure::Transient(_));
        let fault = failure.into_fault(client);
        Err(if is_unreachable || fault.is_out_of_time() { Refusal::Unreachable(fault) } else { Refusal::Failed(fault) })
    })
}

/// None if the server speaks an older version.
fn capabilities(mut packets: Packets) -> Result<Option<Vec<String>>, ReplyError> {
    let mut first = packets.line()?.map(<[u8]>::to_vec);
    // Some servers begin as older versions do, with a message that names the service.
    if first.as_ref().is_some_and(|line| line.starts_with(b"# service=")) {
        packets.line()?;
        first = packets.line()?.map(<[u8]>::to_vec);
    }
    if first.as_deref() != Some(b"version 2") {
        return Ok(None);
    }
    let mut capabilities = Vec::new();
    while let Some(line) = packets.line()? {
        if capabilities.len() == MAX_CAPABILITIES {
            return Err(ReplyError::Malformed);
        }
        capabilities.push(String::from_utf8_lossy(line).into_owned());
    }
    packets.finish().map(|()| Some(capabilities))
}
