//! Packet lines: a command as a request's body, and a reply as lines or as the bytes of a pack.

use std::io::{self, BufReader, Read};

use gix_packetline::blocking_io::encode;
use gix_packetline::decode::{PacketLineOrWantedSize, hex_prefix};
use gix_packetline::{BandRef, PacketLineRef};

use crate::net::{Client, Failure, Response};

const BUFFER_BYTES: usize = 64 << 10;

/// The protocol has no error codes. This is how git and JGit word a want or a filter that they do not serve.
const DECLINING: [&str; 3] = ["not our ref", "not valid", "filter"];

/// Why a reply is of no use. A server's own words are never passed on, since they could be anything.
pub enum ReplyError {
    Broken(io::ErrorKind),
    Malformed,
    /// The server lacks an object, or does not take the filter.
    Declined,
    /// Any other error that it reports. It says nothing of what the repository holds.
    GaveUp,
}

impl ReplyError {
    pub fn into_failure(self, client: &Client) -> Failure {
        match self {
            Self::Broken(kind) => client.broken(kind),
            Self::Malformed => client.garbled(),
            Self::Declined | Self::GaveUp => {
                Failure::Transient(client.unavailable("gave up on the request. Try again later."))
            }
        }
    }
}

pub fn command(name: &str, capabilities: &[String], arguments: &[String]) -> io::Result<String> {
    let mut body = Vec::new();
    for line in [format!("command={name}")].iter().chain(capabilities) {
        encode::text_to_write(line.as_bytes(), &mut body)?;
    }
    encode::delim_to_write(&mut body)?;
    for line in arguments {
        encode::text_to_write(line.as_bytes(), &mut body)?;
    }
    encode::flush_to_write(&mut body)?;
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

    /// The next bytes of a pack, which may be none. None at its end.
    pub fn pack_bytes(&mut self) -> Result<Option<&[u8]>, ReplyError> {
        match self.next()? {
            PacketLineRef::Flush => Ok(None),
            line => match line.decode_band().map_err(|_| ReplyError::Malformed)? {
                BandRef::Data(bytes) => Ok(Some(bytes)),
                BandRef::Progress(_) => Ok(Some(&[])),
                BandRef::Error(_) => Err(ReplyError::GaveUp),
            },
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
        Err(if DECLINING.iter().any(|part| words.contains(part)) { ReplyError::Declined } else { ReplyError::GaveUp })
    }
}
