//! Packet lines: a command as a request's body, and a reply as lines or as the bytes of a pack.

use std::io::{self, BufReader, Read};

use gix_packetline::blocking_io::encode;
use gix_packetline::decode::{PacketLineOrWantedSize, hex_prefix};
use gix_packetline::{BandRef, PacketLineRef};

use crate::net::{Client, Failure, Response, UNSTATED_WAIT};

const BUFFER_BYTES: usize = 64 << 10;
const MAX_DISCARDED_BYTES: u64 = 256 << 10;
const FLUSH: &str = "0000";
const DELIMITER: &str = "0001";

/// The protocol has no error codes. This is how git and JGit word a want or a filter that they do not serve.
const DECLINING: [&str; 4] = ["not our ref", "not valid", "filter", "No commits selected"];
/// GitHub limits requests with an error in a 200 reply, which names no time to wait.
const THROTTLING: [&str; 2] = ["limiting", "rate limit"];

/// Why a reply is of no use. A server's own words are never passed on, since they could be anything.
pub enum ReplyError {
    Broken(io::ErrorKind),
    Malformed,
    /// The server lacks an object, does not serve it by its id, or does not take the filter.
    Declined,
    Throttled,
    /// Any other error that it reports. It says nothing of what the repository holds.
    GaveUp,
}

impl ReplyError {
    pub fn into_failure(self, client: &Client) -> Failure {
        match self {
            Self::Broken(kind) => client.broken(kind),
            Self::Malformed => client.garbled(),
            Self::Throttled => Failure::Permanent(client.rate_limited(UNSTATED_WAIT)),
            Self::Declined | Self::GaveUp => Failure::Transient(client.unavailable(
                "refused or gave up on the request. Check the project and the token, or try again later.",
            )),
        }
    }
}

/// A request in version 2.
pub fn command(name: &str, capabilities: &[String], arguments: &[String]) -> io::Result<String> {
    let head = lines([format!("command={name}")].iter().chain(capabilities))?;
    Ok([&head, DELIMITER, &lines(arguments)?, FLUSH].concat())
}

/// A request in version 0, which has only the one command.
pub fn upload_request(wants: &[String], haves: &[String]) -> io::Result<String> {
    Ok([&lines(wants)?, FLUSH, &lines(haves)?].concat())
}

fn lines<'a>(lines: impl IntoIterator<Item = &'a String>) -> io::Result<String> {
    let mut body = Vec::new();
    for line in lines {
        encode::text_to_write(line.as_bytes(), &mut body)?;
    }
    String::from_utf8(body).map_err(io::Error::other)
}

pub struct Packets {
    input: BufReader<Response>,
    data: Vec<u8>,
}

impl Packets {
    pub fn new(response: Response) -> Self {
        Self { input: BufReader::with_capacity(BUFFER_BYTES, response), data: Vec::new() }
    }

    /// The next line without its newline. None at the flush that ends a message.
    pub fn line(&mut self) -> Result<Option<&[u8]>, ReplyError> {
        Ok(match self.next()? {
            PacketLineRef::Flush => None,
            // The parts of a reply are known by their first lines, so a delimiter counts as an empty one.
            line => Some(line.as_text().map_or(&[], |text| text.0)),
        })
    }

    /// As [`line`](Self::line), past the message that names the service, which an advertisement may begin with.
    pub fn first_line(&mut self) -> Result<Option<&[u8]>, ReplyError> {
        match self.line()? {
            Some(line) if line.starts_with(b"# service=") => self.line().map(drop).and_then(|()| self.line()),
            None => Ok(None),
            Some(_) => Ok(Some(self.data.trim_ascii_end())),
        }
    }

    /// As [`pack_bytes`](Self::pack_bytes), past the lines of text that come before a pack in either version.
    pub fn first_pack_bytes(&mut self) -> Result<&[u8], ReplyError> {
        while !matches!(self.next()?, PacketLineRef::Data([1..=3, ..])) {}
        band(PacketLineRef::Data(&self.data))
    }

    /// The next bytes of a pack, which may be none. None at its end.
    pub fn pack_bytes(&mut self) -> Result<Option<&[u8]>, ReplyError> {
        match self.next()? {
            PacketLineRef::Flush => Ok(None),
            line => band(line).map(Some),
        }
    }

    /// Reads on to the end of the body, so that the host keeps the reply and its connection.
    pub fn finish(mut self) -> Result<(), ReplyError> {
        match self.input.read(&mut [0]) {
            Ok(0) => Ok(()),
            Ok(_) => Err(ReplyError::Malformed),
            Err(error) => Err(ReplyError::Broken(error.kind())),
        }
    }

    /// As [`finish`](Self::finish), for a reply whose rest is of no use now. A long one is dropped.
    pub fn discard(self) {
        _ = io::copy(&mut self.input.take(MAX_DISCARDED_BYTES), &mut io::sink());
    }

    /// Call it when the reply is left for the core to read at its own pace.
    pub fn park(&mut self) {
        self.input.get_mut().park();
    }

    fn next(&mut self) -> Result<PacketLineRef<'_>, ReplyError> {
        let broken = |error: io::Error| ReplyError::Broken(error.kind());
        let mut prefix = [0; 4];
        self.input.read_exact(&mut prefix).map_err(broken)?;
        let length = match hex_prefix(&prefix).map_err(|_| ReplyError::Malformed)? {
            PacketLineOrWantedSize::Line(PacketLineRef::Flush) => return Ok(PacketLineRef::Flush),
            PacketLineOrWantedSize::Line(_) => return Ok(PacketLineRef::Delimiter),
            PacketLineOrWantedSize::Wanted(length) => length,
        };
        self.data.resize(length.into(), 0);
        self.input.read_exact(&mut self.data).map_err(broken)?;
        let line = PacketLineRef::Data(&self.data);
        let Some(error) = line.check_error() else { return Ok(line) };
        let words = String::from_utf8_lossy(error.0);
        let says = |parts: &[&str]| parts.iter().any(|part| words.contains(part));
        Err(match self.input.get_ref().was_cached() {
            false if says(&THROTTLING) => ReplyError::Throttled,
            false if says(&DECLINING) => ReplyError::Declined,
            // An error from the host's cache may no longer hold, and this one has the request sent again.
            _ => ReplyError::GaveUp,
        })
    }
}

fn band(line: PacketLineRef<'_>) -> Result<&[u8], ReplyError> {
    match line.decode_band().map_err(|_| ReplyError::Malformed)? {
        BandRef::Data(bytes) => Ok(bytes),
        BandRef::Progress(_) => Ok(&[]),
        BandRef::Error(_) => Err(ReplyError::GaveUp),
    }
}
