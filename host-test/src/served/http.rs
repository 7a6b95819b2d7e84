//! An HTTP/1.1 client that can send what a well-behaved one would not.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};

use serde_json::Value;

use super::process::PATIENCE;

/// One connection.
pub struct HttpClient {
    stream: BufReader<TcpStream>,
    address: SocketAddr,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    headers: Vec<(String, String)>,
    pub body: String,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(found, _)| found.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|_| panic!("not JSON: {self:?}"))
    }
}

impl HttpClient {
    pub fn connect(address: SocketAddr) -> Self {
        let stream = TcpStream::connect(address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.set_nodelay(true).unwrap();
        Self { stream: BufReader::new(stream), address }
    }

    /// `line` is a method and a path, such as `GET /healthz`.
    pub fn request(&mut self, line: &str, headers: &[(&str, &str)], body: &str) -> Reply {
        self.send(line, headers, body);
        self.receive()
    }

    /// Adds `Host` and `Content-Length`, unless `headers` settle them.
    pub fn send(&mut self, line: &str, headers: &[(&str, &str)], body: &str) {
        let lacks = |name: &str| !headers.iter().any(|(found, _)| *found == name);
        let mut head = vec![format!("{line} HTTP/1.1")];
        head.extend(headers.iter().map(|(name, value)| format!("{name}: {value}")));
        head.extend(lacks("host").then(|| format!("host: {}", self.address)));
        let is_unframed = lacks("content-length") && lacks("transfer-encoding");
        head.extend(is_unframed.then(|| format!("content-length: {}", body.len())));
        // A server may refuse before it has read everything.
        let _ = self.stream.get_mut().write_all(format!("{}\r\n\r\n{body}", head.join("\r\n")).as_bytes());
    }

    pub fn receive(&mut self) -> Reply {
        let status = self.line().split(' ').nth(1).expect("the server hung up").parse().unwrap();
        let header =
            |line: String| line.split_once(':').map(|(name, value)| (name.to_owned(), value.trim().to_owned()));
        let headers = std::iter::from_fn(|| header(self.line())).collect();
        let mut reply = Reply { status, headers, body: String::new() };
        let mut body = Vec::new();
        if reply.header("transfer-encoding").is_some() {
            let mut length = 1;
            while length > 0 {
                length = u64::from_str_radix(&self.line(), 16).unwrap();
                self.stream.by_ref().take(length).read_to_end(&mut body).unwrap();
                self.line();
            }
        } else if let Some(length) = reply.header("content-length") {
            self.stream.by_ref().take(length.parse().unwrap()).read_to_end(&mut body).unwrap();
        }
        reply.body = String::from_utf8(body).unwrap();
        reply
    }

    fn line(&mut self) -> String {
        let mut line = String::new();
        self.stream.read_line(&mut line).unwrap();
        line.trim_end().to_owned()
    }
}
