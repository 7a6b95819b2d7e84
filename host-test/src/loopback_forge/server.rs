//! An HTTP/1.1 server that keeps a log and can misbehave on request. It writes to the socket
//! itself, since a correct HTTP library refuses to send half of what these tests need.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use serde_json::Value;

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// The path and query, as sent.
    pub target: String,
    /// Names are in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Request {
    pub fn header(&self, wanted: &str) -> Option<&str> {
        self.headers.iter().find(|(name, _)| name == wanted).map(|(_, value)| value.as_str())
    }

    pub fn path(&self) -> &str {
        self.target.split('?').next().unwrap()
    }

    /// The path, split and then decoded.
    pub fn segments(&self) -> Vec<String> {
        self.path().split('/').skip(1).map(decode).collect()
    }

    pub fn query(&self, wanted: &str) -> Option<String> {
        let pairs = self.target.split_once('?')?.1.split('&').filter_map(|pair| pair.split_once('='));
        pairs.into_iter().find(|(name, _)| *name == wanted).map(|(_, value)| decode(&value.replace('+', " ")))
    }
}

fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

#[derive(Clone, Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Arc<[u8]>,
    pub delivery: Delivery,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Delivery {
    Whole,
    /// With no `Content-Length`.
    Chunked,
    /// In a hundred pieces, with this pause after each.
    Trickled(Duration),
    /// The connection closes halfway through the promised length.
    CutShort,
    /// The same with no length promised, so that HTTP sees nothing wrong.
    CutShortUnframed,
    /// Half of the body, then silence.
    Stalled,
    /// The connection closes with no reply.
    HangUp,
    Silence,
}

impl Reply {
    pub fn new(status: u16, media_type: &str, body: impl AsRef<[u8]>) -> Self {
        let headers = vec![("content-type".to_owned(), media_type.to_owned())];
        Self { status, headers, body: body.as_ref().into(), delivery: Delivery::Whole }
    }

    pub fn json(status: u16, body: &Value) -> Self {
        Self::new(status, "application/json; charset=utf-8", body.to_string())
    }

    pub fn redirect(status: u16, location: &str) -> Self {
        Self::new(status, "text/html; charset=utf-8", "").with("location", location)
    }

    pub fn with(mut self, name: &str, value: impl ToString) -> Self {
        self.headers.push((name.to_owned(), value.to_string()));
        self
    }

    pub fn delivered(self, delivery: Delivery) -> Self {
        Self { delivery, ..self }
    }
}

type Handler = dyn Fn(&Request) -> Reply + Send + Sync;
type Interference = dyn Fn(&Request, Reply) -> Reply + Send + Sync;

/// It stops accepting connections when dropped.
pub struct Server {
    address: SocketAddr,
    shared: Arc<Shared>,
}

struct Shared {
    handler: Box<Handler>,
    interference: Mutex<Option<Arc<Interference>>>,
    latency: Mutex<Duration>,
    log: Mutex<Vec<(Request, Reply)>>,
    connections: AtomicUsize,
    open: AtomicUsize,
    most_open: AtomicUsize,
    stopped: AtomicBool,
}

impl Server {
    pub fn start(handler: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let shared = Arc::new(Shared {
            handler: Box::new(handler),
            interference: Mutex::default(),
            latency: Mutex::default(),
            log: Mutex::default(),
            connections: 0.into(),
            open: 0.into(),
            most_open: 0.into(),
            stopped: false.into(),
        });
        let server = Self { address: listener.local_addr().unwrap(), shared: shared.clone() };
        thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !shared.stopped.load(SeqCst)) {
                shared.connections.fetch_add(1, SeqCst);
                let shared = shared.clone();
                thread::spawn(move || shared.converse(&stream));
            }
        });
        server
    }

    /// Passes each request on to another server on loopback, to watch or slow what goes there.
    pub fn relay_to(url: &str) -> Self {
        let address: SocketAddr = url.strip_prefix("http://").unwrap().parse().unwrap();
        Self::start(move |request| relay(address, request))
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// From now on, replies pass through `change`.
    pub fn interfere(&self, change: impl Fn(&Request, Reply) -> Reply + Send + Sync + 'static) {
        *self.shared.interference.lock().unwrap() = Some(Arc::new(change));
    }

    /// Changes the replies to the next `times` requests whose target holds `part`.
    pub fn spoil(&self, part: &str, times: usize, change: impl Fn(Reply) -> Reply + Send + Sync + 'static) {
        let (part, seen) = (part.to_owned(), AtomicUsize::new(0));
        self.interfere(move |request, reply| {
            if request.target.contains(&part) && seen.fetch_add(1, SeqCst) < times { change(reply) } else { reply }
        });
    }

    pub fn behave(&self) {
        *self.shared.interference.lock().unwrap() = None;
    }

    /// Holds back every reply for this long.
    pub fn set_latency(&self, latency: Duration) {
        *self.shared.latency.lock().unwrap() = latency;
    }

    /// What has been asked and answered since the last look.
    pub fn take_exchanges(&self) -> Vec<(Request, Reply)> {
        std::mem::take(&mut self.shared.log.lock().unwrap())
    }

    pub fn take_requests(&self) -> Vec<Request> {
        self.take_exchanges().into_iter().map(|(request, _)| request).collect()
    }

    /// As [`take_requests`](Self::take_requests), less those of git's protocol.
    pub fn take_api_requests(&self) -> Vec<Request> {
        self.take_requests().into_iter().filter(|request| request.git_route().is_none()).collect()
    }

    pub fn connections(&self) -> usize {
        self.shared.connections.load(SeqCst)
    }

    /// The most requests that have awaited a reply at one time.
    pub fn most_at_once(&self) -> usize {
        self.shared.most_open.load(SeqCst)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.shared.stopped.store(true, SeqCst);
        let _ = TcpStream::connect(self.address);
    }
}

impl Shared {
    fn converse(&self, stream: &TcpStream) -> Option<()> {
        stream.set_nodelay(true).ok()?;
        let mut reader = BufReader::new(stream);
        loop {
            let request = read_request(&mut reader)?;
            self.most_open.fetch_max(self.open.fetch_add(1, SeqCst) + 1, SeqCst);
            let mut reply = (self.handler)(&request);
            let (interference, latency) = (self.interference.lock().unwrap().clone(), *self.latency.lock().unwrap());
            if let Some(change) = interference {
                reply = change(&request, reply);
            }
            thread::sleep(latency);
            self.log.lock().unwrap().push((request, reply.clone()));
            self.open.fetch_sub(1, SeqCst);
            write_reply(stream, &reply).ok()?;
        }
    }
}

pub(super) fn relay(address: SocketAddr, request: &Request) -> Reply {
    let mut stream = TcpStream::connect(address).unwrap();
    let headers: String = request.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    let head = format!("{} {} HTTP/1.0\r\n{headers}\r\n", request.method, request.target);
    stream.write_all(&[head.as_bytes(), &request.body].concat()).unwrap();
    let mut reader = BufReader::new(stream);
    let (status_line, mut headers) = read_head(&mut reader).unwrap();
    headers.retain(|(name, _)| !matches!(name.as_str(), "content-length" | "connection"));
    let mut body = Vec::new();
    reader.read_to_end(&mut body).unwrap();
    let status = status_line.split(' ').nth(1).unwrap().parse().unwrap();
    Reply { status, headers, body: body.into(), delivery: Delivery::Whole }
}

pub(super) fn read_head(reader: &mut impl BufRead) -> Option<(String, Vec<(String, String)>)> {
    let mut lines = reader.lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let first = lines.next()?;
    let header =
        |line: String| line.split_once(':').map(|(name, value)| (name.to_lowercase(), value.trim().to_owned()));
    Some((first, lines.filter_map(header).collect()))
}

fn read_request(reader: &mut impl BufRead) -> Option<Request> {
    let (first, headers) = read_head(reader)?;
    let mut words = first.split(' ').map(str::to_owned);
    let mut request = Request { method: words.next()?, target: words.next()?, headers, body: Vec::new() };
    request.body = vec![0; request.header("content-length").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut request.body).ok()?;
    Some(request)
}

fn write_reply(mut stream: &TcpStream, Reply { status, headers, body, delivery }: &Reply) -> std::io::Result<()> {
    let framing = match delivery {
        Delivery::Chunked => "transfer-encoding: chunked".to_owned(),
        Delivery::CutShortUnframed => "connection: close".to_owned(),
        _ => format!("content-length: {}", body.len()),
    };
    let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    if !matches!(delivery, Delivery::HangUp | Delivery::Silence) {
        stream.write_all(format!("HTTP/1.1 {status} Status\r\n{headers}{framing}\r\n\r\n").as_bytes())?;
    }
    match delivery {
        Delivery::Whole => return stream.write_all(body),
        Delivery::Chunked => {
            let frame = |chunk: &[u8]| [format!("{:x}\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat();
            return body.chunks(32 << 10).chain([&[][..]]).try_for_each(|chunk| stream.write_all(&frame(chunk)));
        }
        Delivery::Trickled(pause) => {
            let mut pieces = body.chunks(body.len().div_ceil(100).max(1));
            return pieces.try_for_each(|piece| stream.write_all(piece).map(|()| thread::sleep(*pause)));
        }
        Delivery::CutShort | Delivery::CutShortUnframed | Delivery::Stalled => {
            stream.write_all(&body[..body.len() / 2])?
        }
        Delivery::HangUp | Delivery::Silence => {}
    }
    if matches!(delivery, Delivery::Stalled | Delivery::Silence) {
        // Until the client gives up.
        std::io::copy(&mut stream, &mut std::io::sink())?;
    }
    stream.shutdown(Shutdown::Both)
}
