//! Reads a gzipped `git archive` forwards, a file at a time.
//!
//! The `tar` crate's own iterator borrows its reader, so it cannot be kept between calls from the
//! core. Its header types do the parsing here.

use std::io::{self, BufRead, BufReader, Read};
use std::time::Duration;

use flate2::bufread::MultiGzDecoder;
use tar::{Header, PaxExtensions};

use crate::net::Response;

const BLOCK: u64 = 512;
const BUFFER_BYTES: usize = 128 << 10;
const MAX_EXTENSION_BYTES: u64 = 1 << 20;

pub struct Archive {
    tar: BufReader<MultiGzDecoder<BufReader<Response>>>,
    /// The path and size of the file whose bytes come next.
    next: Option<(String, u64)>,
    /// Bytes to pass over before the next header.
    to_skip: u64,
    has_ended: bool,
}

impl Archive {
    /// Reading fails as timed out after `deadline`.
    pub fn new(mut response: Response, deadline: Duration) -> Self {
        response.park();
        response.give_up_at(deadline);
        let gzip = MultiGzDecoder::new(BufReader::with_capacity(BUFFER_BYTES, response));
        Self { tar: BufReader::with_capacity(BUFFER_BYTES, gzip), next: None, to_skip: 0, has_ended: false }
    }

    /// The file at `path`, if the archive has it in at most `limit` bytes. Paths must ascend.
    pub fn take(&mut self, path: &str, limit: u64) -> io::Result<Option<Vec<u8>>> {
        while !self.has_ended && self.next.as_ref().is_none_or(|(next, _)| **next < *path) {
            self.read_header()?;
        }
        match self.next.take_if(|(next, size)| next == path && *size <= limit) {
            Some((_, size)) => self.read_data(size).map(Some),
            None => Ok(None),
        }
    }

    fn read_header(&mut self) -> io::Result<()> {
        self.next = None;
        let (mut long_path, mut long_size) = (None, None);
        loop {
            self.skip()?;
            let mut block = [0; BLOCK as usize];
            self.tar.read_exact(&mut block)?;
            if block == [0; BLOCK as usize] {
                self.has_ended = true;
                return Ok(());
            }
            let header = Header::from_byte_slice(&block);
            let size = long_size.take().map_or_else(|| header.entry_size(), Ok)?;
            self.to_skip = size.checked_next_multiple_of(BLOCK).ok_or(io::ErrorKind::InvalidData)?;

            if header.entry_type().is_pax_local_extensions() && size <= MAX_EXTENSION_BYTES {
                for extension in PaxExtensions::new(&self.read_data(size)?).flatten() {
                    match extension.key_bytes() {
                        b"path" => long_path = Some(extension.value_bytes().to_vec()),
                        b"size" => long_size = extension.value().ok().and_then(|size| size.parse().ok()),
                        _ => {}
                    }
                }
                continue;
            }
            let full_path = long_path.take().unwrap_or_else(|| header.path_bytes().into_owned());
            // Every forge puts the files in one directory, named after the project.
            let path = String::from_utf8_lossy(&full_path).split_once('/').map(|(_, path)| path.to_owned());
            if let Some(path) = path.filter(|_| header.entry_type().is_file()) {
                self.next = Some((path, size));
                return Ok(());
            }
        }
    }

    fn read_data(&mut self, size: u64) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; size as usize];
        self.tar.read_exact(&mut bytes)?;
        self.to_skip -= size;
        Ok(bytes)
    }

    fn skip(&mut self) -> io::Result<()> {
        while self.to_skip > 0 {
            let length = self.to_skip.min(self.tar.fill_buf()?.len() as u64);
            if length == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            self.tar.consume(length as usize);
            self.to_skip -= length;
        }
        Ok(())
    }
}
