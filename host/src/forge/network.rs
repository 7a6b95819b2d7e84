//! Sends the guest's requests: to the configured origins only, through the cache and shared connections.

use std::collections::HashMap;
use std::error::Error as _;
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use bytes::Bytes;
use http::header::CACHE_CONTROL;
use http::{Request, Response};
use http_body_util::BodyExt;
use repo_reader_remote::{Address, Origin, Settings};
use reqwest::{Client, redirect};
use wasmtime_wasi_http::{Error, RequestOptions, WasiBody, WasiHttpHooks};

use super::cache::{Cache, CacheControl, Key};
use super::certificates;
use super::progress::{self, Progress};

/// Ends a download that goes on after its call, if the forge stops sending.
const MAX_SILENCE: Duration = Duration::from_secs(300);

pub(super) struct Network {
    settings: Arc<Settings>,
    cache: Arc<Cache>,
    on_progress: Option<fn(Progress)>,
    /// Each is made when first needed, since loading certificates takes a while.
    clients: Mutex<HashMap<ClientKey, Option<Client>>>,
}

/// A route, and git's file of certificates for the address.
type ClientKey = (Route, Option<PathBuf>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Route {
    /// Through the proxy that the environment names, if any.
    Outside,
    /// Never through a proxy, which would see a token sent over plain HTTP.
    Loopback,
    LoopbackTls,
}

impl Network {
    pub fn new(settings: Arc<Settings>, cache: Cache, on_progress: Option<fn(Progress)>) -> Self {
        Self { settings, cache: Arc::new(cache), on_progress, clients: Default::default() }
    }

    async fn send(&self, request: Request<WasiBody>) -> Result<Response<WasiBody>, Error> {
        let is_configured = |origin: &Origin| self.settings.forges().iter().any(|forge| forge.reaches(origin));
        let origin = Origin::of(request.uri()).filter(is_configured).ok_or(Error::HttpRequestDenied)?;
        let (mut head, body) = request.into_parts();
        let control = CacheControl::parse(head.headers.remove(CACHE_CONTROL));
        let request = Request::from_parts(head, body.collect().await?.to_bytes());

        let started = Instant::now();
        let key = Key::of(&request);
        let response = match self.cache.get(&key, control) {
            Some(response) => response,
            None => self.cache.store(key, control, self.fetch(&origin, request).await?),
        };
        Ok(match self.on_progress {
            Some(report) => progress::watch(response, started, report),
            None => response,
        })
    }

    async fn fetch(&self, origin: &Origin, request: Request<Bytes>) -> Result<Response<WasiBody>, Error> {
        let route = match (origin.is_loopback(), origin.secure) {
            (false, _) => Route::Outside,
            (true, false) => Route::Loopback,
            (true, true) => Route::LoopbackTls,
        };
        let address = Address { origin: origin.clone(), target: request.uri().path().to_owned() };
        let key = (route, origin.secure.then(|| certificates::file_for(&address)).flatten());
        let client = self
            .clients
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(key)
            .or_insert_with_key(build_client)
            .clone();
        let client = client.ok_or(Error::TlsCertificateError)?;
        let request = reqwest::Request::try_from(request).map_err(|_| Error::HttpRequestUriInvalid)?;
        let response = Response::from(client.execute(request).await.map_err(|error| classify(&error))?);
        Ok(response.map(|body: reqwest::Body| body.map_err(|_| Error::HttpResponseIncomplete).boxed_unsync()))
    }
}

/// None if there are no certificates to load.
fn build_client((route, file): &ClientKey) -> Option<Client> {
    // An embedder may have chosen a provider already.
    #[expect(deprecated, reason = "the post-quantum provider needs a C toolchain and minutes to build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    // The guest follows redirects itself, so that each hop is checked here.
    let builder = Client::builder().redirect(redirect::Policy::none()).read_timeout(MAX_SILENCE);
    let builder = match route {
        Route::Outside => builder.tls_backend_preconfigured(certificates::tls_config(file.as_deref())?),
        Route::Loopback => builder.no_proxy().tls_certs_only([]),
        Route::LoopbackTls => builder.no_proxy().tls_backend_preconfigured(certificates::tls_config(file.as_deref())?),
    };
    builder.build().ok()
}

/// Gives the guest a kind and no text: reqwest's holds the URL, which may be a signed one.
fn classify(error: &reqwest::Error) -> Error {
    let mut cause = error.source();
    while let Some(current) = cause {
        if current.is::<rustls::Error>() {
            return Error::TlsCertificateError;
        }
        // An I/O error's `source` skips the error that it wraps.
        let wrapped = current.downcast_ref::<io::Error>().and_then(io::Error::get_ref);
        cause = wrapped.map(|inner| inner as _).or_else(|| current.source());
    }
    if error.is_timeout() { Error::ConnectionTimeout } else { Error::ConnectionTerminated }
}

pub(super) struct Hooks(pub Arc<Network>);

type Completion = Box<dyn Future<Output = Result<(), Error>> + Send>;

impl WasiHttpHooks for Hooks {
    fn set_host_header(&mut self) -> bool {
        false
    }

    fn send_request(
        &mut self,
        request: Request<WasiBody>,
        _options: Option<RequestOptions>,
        _handled: Completion,
    ) -> Box<dyn Future<Output = Result<(Response<WasiBody>, Completion), Error>> + Send> {
        let network = self.0.clone();
        Box::new(async move { Ok((network.send(request).await?, Box::new(async { Ok(()) }) as Completion)) })
    }
}
