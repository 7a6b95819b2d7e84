//! Reports the progress of long downloads.

use std::time::{Duration, Instant};

use http::Response;
use http::header::CONTENT_LENGTH;
use http_body_util::BodyExt;
use wasmtime_wasi_http::WasiBody;

const QUIET_START: Duration = Duration::from_secs(1);
const INTERVAL: Duration = Duration::from_millis(100);

/// How a download from a forge stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// It is under way.
    Received {
        /// The bytes so far.
        bytes: u64,
        /// Its length, if the forge has said.
        total: Option<u64>,
    },
    /// It has finished or failed.
    Ended,
}

struct Meter {
    report: fn(Progress),
    bytes: u64,
    total: Option<u64>,
    next_report: Instant,
    has_reported: bool,
}

impl Meter {
    fn add(&mut self, bytes: usize) {
        self.bytes += bytes as u64;
        if Instant::now() >= self.next_report {
            (self.next_report, self.has_reported) = (Instant::now() + INTERVAL, true);
            (self.report)(Progress::Received { bytes: self.bytes, total: self.total });
        }
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        if self.has_reported {
            (self.report)(Progress::Ended);
        }
    }
}

/// Reports on the body as it is read, once a second has passed since `started`.
pub(super) fn watch(response: Response<WasiBody>, started: Instant, report: fn(Progress)) -> Response<WasiBody> {
    let total = response.headers().get(CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse().ok());
    let mut meter = Meter { report, bytes: 0, total, next_report: started + QUIET_START, has_reported: false };
    response.map(|body| {
        body.inspect_frame(move |frame| meter.add(frame.data_ref().map_or(0, |bytes| bytes.len()))).boxed_unsync()
    })
}
