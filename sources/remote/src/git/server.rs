//! One repository's server: what it offers, and the requests that ask for it.

use std::io;
use std::sync::OnceLock;

use gix_hash::ObjectId;
use gix_object::Kind;
use repo_reader_source::{Fault, FaultKind};

use super::packets::{self, Packets, ReplyError};
use crate::Address;
use crate::net::{Client, Failure, MaxAge, Purpose, Request, Response, block_on};
use crate::settings::without_git;

const ADVERTISEMENT: &str = "/info/refs";
const MAX_CAPABILITIES: usize = 100;
/// What a request in version 0 asks for, as far as it is offered. The first is of no use here, but
/// git's client always sends it, and some servers depend on that.
const VERSION_0_FEATURES: [&str; 5] = ["multi_ack_detailed", "side-band-64k", "ofs-delta", "no-progress", "filter"];

pub struct Server {
    pub client: Client,
    /// The project's path, after any redirect.
    pub path: String,
    pub hash_kind: gix_hash::Kind,
    /// Set when a command is refused, as by a proxy that lets only GET through, or is throttled.
    pub has_refused: OnceLock<()>,
    url: Address,
    offer: Offer,
}

struct Offer {
    is_version_2: bool,
    capabilities: Vec<String>,
}

impl Offer {
    fn has(&self, feature: &str) -> bool {
        let of_fetch =
            |line: &str| line.strip_prefix("fetch=").is_some_and(|all| all.split(' ').any(|it| it == feature));
        self.capabilities.iter().any(|line| line == feature || of_fetch(line))
    }

    fn object_format(&self) -> Option<&String> {
        self.capabilities.iter().find(|line| line.starts_with("object-format="))
    }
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
    Nothing,
    Blobs,
    TreesAndBlobs,
}

/// One `fetch` command.
#[derive(Clone)]
pub struct Fetch {
    pub wants: Vec<ObjectId>,
    /// Objects to leave out, with all that they lead to.
    pub haves: Vec<ObjectId>,
    /// How many generations of commits, counting those that are wanted. JGit refuses it where no commit is.
    pub depth: Option<u32>,
    pub without: Without,
}

impl Fetch {
    /// Asks for as little as can be besides this object.
    pub fn alone(id: ObjectId, kind: Kind) -> Self {
        // JGit would apply the filter for trees to a wanted blob too.
        let without = if kind == Kind::Blob { Without::Blobs } else { Without::TreesAndBlobs };
        Self { wants: vec![id], haves: Vec::new(), depth: (kind == Kind::Commit).then_some(1), without }
    }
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
        let (address, offer) = found?;
        let path = client.project_advertised_at(&address).unwrap_or(path).to_owned();
        let target = address.path().strip_suffix(ADVERTISEMENT).unwrap_or_default().to_owned();
        let hash_kind = match offer.object_format().map(String::as_str) {
            None | Some("object-format=sha1") => gix_hash::Kind::Sha1,
            Some("object-format=sha256") => gix_hash::Kind::Sha256,
            Some(_) => return Err(unsupported(&client, "names its objects by an unknown hash function.")),
        };
        Ok(Self { client, path, hash_kind, has_refused: OnceLock::new(), url: Address { target, ..address }, offer })
    }

    pub fn has_filters(&self) -> bool {
        self.offer.has("filter")
    }

    /// Whether the protocol allows wanting an object that no ref points at. A server may still decline.
    pub fn takes_any_id(&self) -> bool {
        self.offer.is_version_2
            || self.offer.has("allow-reachable-sha1-in-want")
            || self.offer.has("allow-any-sha1-in-want")
    }

    /// Git's own client asks for any id once a server allows hidden tips, so a server may say no more than that.
    pub fn may_take_any_id(&self) -> bool {
        self.takes_any_id() || self.offer.has("allow-tip-sha1-in-want")
    }

    /// Asks for the refs whose full names start with any of `prefixes`. Version 0 can only give them all.
    pub fn ls_refs(&self, prefixes: &[String], max_age: MaxAge) -> Result<Request, Fault> {
        if !self.offer.is_version_2 {
            return Ok(advertisement_request(&self.client, &self.url, max_age));
        }
        let prefixes = prefixes.iter().map(|prefix| format!("ref-prefix {prefix}"));
        let arguments: Vec<_> = ["symrefs", "peel"].map(str::to_owned).into_iter().chain(prefixes).collect();
        self.post(self.command("ls-refs", &arguments), max_age)
    }

    /// The pack is not thin, so it holds the base of each of its deltas.
    pub fn fetch(&self, fetch: &Fetch) -> Result<Request, Fault> {
        let filter = match fetch.without {
            Without::Nothing => None,
            Without::Blobs => Some("filter blob:none"),
            Without::TreesAndBlobs => Some("filter tree:0"),
        };
        let mut wants: Vec<_> = fetch.wants.iter().map(|id| format!("want {id}")).collect();
        wants.extend(fetch.depth.filter(|_| self.offer.has("shallow")).map(|depth| format!("deepen {depth}")));
        wants.extend(filter.filter(|_| self.has_filters()).map(str::to_owned));
        let haves: Vec<_> = fetch.haves.iter().map(|id| format!("have {id}")).chain(["done".to_owned()]).collect();
        let body = if self.offer.is_version_2 {
            self.command("fetch", &[wants, ["ofs-delta", "no-progress"].map(str::to_owned).into(), haves].concat())
        } else {
            let features = VERSION_0_FEATURES.into_iter().filter(|feature| self.offer.has(feature));
            wants[0].extend(features.chain(self.offer.object_format().map(String::as_str)).flat_map(|it| [" ", it]));
            packets::upload_request(&wants, &haves)
        };
        self.post(body, MaxAge::Forever)
    }

    fn command(&self, name: &str, arguments: &[String]) -> io::Result<String> {
        packets::command(name, self.offer.object_format().cloned().as_slice(), arguments)
    }

    fn post(&self, body: io::Result<String>, max_age: MaxAge) -> Result<Request, Fault> {
        let body = body.map_err(|_| Fault::unsupported("That name is too long for git's protocol."))?;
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
        let outcome = block_on(client.fetch(request, async |response: Response| match response.status {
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
        }));
        outcome.inspect_err(|fault| {
            if fault.kind == FaultKind::RateLimited {
                _ = self.has_refused.set(());
            }
        })
    }
}

fn for_git(client: &Client, request: Request) -> Request {
    Request { credentials: Some(client.git_credentials()), ..request.for_purpose(Purpose::Git) }
}

fn advertisement_request(client: &Client, url: &Address, max_age: MaxAge) -> Request {
    for_git(client, Request::get(url.join(&format!("{ADVERTISEMENT}?service=git-upload-pack")), "*/*", max_age))
}

fn unsupported(client: &Client, predicate: &str) -> Refusal {
    Refusal::Failed(Fault::unsupported(format!("{} {predicate} Read a clone instead.", client.forge.web)))
}

/// Where the repository turned out to be, and its capabilities. The request also shows that the caller
/// may read it, so no object in the host's cache is served more than a minute after one has succeeded.
fn advertisement(client: &Client, url: &Address) -> Result<(Address, Offer), Refusal> {
    let request = advertisement_request(client, url, MaxAge::Recent);
    let read = async |response: Response| {
        let is_smart =
            response.header("content-type").is_some_and(|it| it.starts_with("application/x-git-upload-pack"));
        let refusal = match response.status {
            200 if response.is_web_page() => return Err(client.unexpected_body(&response)),
            200 if is_smart => {
                let address = response.address.clone();
                let offer = read_offer(Packets::new(response)).map_err(|error| error.into_failure(client))?;
                return Ok(Ok((address, offer)));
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

fn read_offer(mut packets: Packets) -> Result<Offer, ReplyError> {
    let first = String::from_utf8_lossy(packets.first_line()?.unwrap_or_default()).into_owned();
    if first != "version 2" {
        // Version 0 has its capabilities behind its first ref. An empty repository may have neither.
        let (_, words) =
            first.split_once('\0').or(first.is_empty().then_some(("", ""))).ok_or(ReplyError::Malformed)?;
        packets.discard();
        return Ok(Offer { is_version_2: false, capabilities: words.split(' ').map(str::to_owned).collect() });
    }
    let mut capabilities = Vec::new();
    while let Some(line) = packets.line()? {
        if capabilities.len() == MAX_CAPABILITIES {
            return Err(ReplyError::Malformed);
        }
        capabilities.push(String::from_utf8_lossy(line).into_owned());
    }
    packets.finish().map(|()| Offer { is_version_2: true, capabilities })
}
