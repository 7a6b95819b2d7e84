//! A small wasi:http host for the edge component: a new instance for each request, under a memory
//! cap, with no directory granted.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use http::{Request, Response, Uri};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;
use wasmtime::component::{Component, Linker, ResourceTable};
use wasmtime::{ResourceLimiter, Store};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};
use wasmtime_wasi_http::p2::bindings::ProxyPre;
use wasmtime_wasi_http::p2::bindings::http::types::Scheme;
use wasmtime_wasi_http::{Error, RequestOptions, WasiBody, WasiHttpCtx, WasiHttpCtxView, WasiHttpHooks, WasiHttpView};

use crate::loopback_forge::LoopbackForge;

/// For the memories of the facade, the core and the source together.
pub const MEMORY_CAP: usize = 64 << 20;

/// Serves on a free loopback port until dropped.
pub struct EdgeHost {
    pub address: SocketAddr,
    deployment: Arc<Deployment>,
    _runtime: Runtime,
}

struct Deployment {
    component: ProxyPre<Instance>,
    variables: Vec<(String, String)>,
    peak_memory: Arc<AtomicUsize>,
}

pub fn component() -> Component {
    crate::precompiled("edge")
}

impl EdgeHost {
    pub fn start(variables: &[(&str, &str)]) -> Self {
        let mut linker = Linker::new(repo_reader::engine());
        wasmtime_wasi::p2::add_to_linker_async(&mut linker).unwrap();
        wasmtime_wasi_http::p2::add_only_http_to_linker_async(&mut linker).unwrap();
        let deployment = Arc::new(Deployment {
            component: ProxyPre::new(linker.instantiate_pre(&component()).unwrap()).unwrap(),
            variables: variables.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect(),
            peak_memory: Arc::default(),
        });
        let runtime = Runtime::new().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let address = listener.local_addr().unwrap();
        runtime.spawn(accept(listener, deployment.clone()));
        Self { address, deployment, _runtime: runtime }
    }

    /// Serves the projects of `forge` to anyone.
    pub fn start_in_front_of(forge: &LoopbackForge) -> Self {
        let variables = forge.variables();
        let variables = variables.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        Self::start(&Vec::from_iter(variables.chain([("REPO_READER_PUBLIC_PROJECTS", "*")])))
    }

    /// The most bytes of memory that one request's instance has had.
    pub fn peak_memory(&self) -> usize {
        self.deployment.peak_memory.load(Ordering::Relaxed)
    }
}

async fn accept(listener: TcpListener, deployment: Arc<Deployment>) {
    while let Ok((stream, _)) = listener.accept().await {
        let deployment = deployment.clone();
        stream.set_nodelay(true).unwrap();
        let service = service_fn(move |request| handle(deployment.clone(), request));
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    }
}

async fn handle(deployment: Arc<Deployment>, request: Request<Incoming>) -> anyhow::Result<Response<WasiBody>> {
    let instance = Instance {
        wasi: WasiCtx::builder().envs(&deployment.variables).build(),
        http: WasiHttpCtx::new(),
        table: ResourceTable::new(),
        outgoing: PlainHttp,
        memory: 0,
        peak_memory: deployment.peak_memory.clone(),
    };
    let mut store = Store::new(repo_reader::engine(), instance);
    store.limiter(|instance| instance);
    store.set_epoch_deadline(u32::MAX.into());
    let (sender, response) = tokio::sync::oneshot::channel();
    let request = store.data_mut().http().new_incoming_request(Scheme::Http, request)?;
    let out = store.data_mut().http().new_response_outparam(sender)?;
    tokio::spawn(async move {
        let proxy = deployment.component.instantiate_async(&mut store).await.unwrap();
        proxy.wasi_http_incoming_handler().call_handle(store, request, out).await.expect("the component trapped");
    });
    Ok(response.await??)
}

struct Instance {
    wasi: WasiCtx,
    http: WasiHttpCtx,
    table: ResourceTable,
    outgoing: PlainHttp,
    memory: usize,
    peak_memory: Arc<AtomicUsize>,
}

impl WasiView for Instance {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }
    }
}

impl WasiHttpView for Instance {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        WasiHttpCtxView { ctx: &mut self.http, table: &mut self.table, hooks: &mut self.outgoing }
    }
}

impl ResourceLimiter for Instance {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        self.memory += desired - current;
        self.peak_memory.fetch_max(self.memory, Ordering::Relaxed);
        Ok(self.memory <= MEMORY_CAP)
    }

    fn table_growing(&mut self, _: usize, _: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        Ok(true)
    }
}

/// Sends each request on a connection of its own, without TLS.
struct PlainHttp;

type Pending<T> = Box<dyn Future<Output = Result<T, Error>> + Send>;

impl WasiHttpHooks for PlainHttp {
    fn send_request(
        &mut self,
        mut request: Request<WasiBody>,
        _: Option<RequestOptions>,
        _: Pending<()>,
    ) -> Pending<(Response<WasiBody>, Pending<()>)> {
        Box::new(async move {
            let uri = request.uri().clone();
            let stream = TcpStream::connect(uri.authority().unwrap().as_str()).await.map_err(Error::Connect)?;
            let (mut sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(stream)).await?;
            let connection = wasmtime_wasi::runtime::spawn(connection);
            *request.uri_mut() = Uri::from(uri.path_and_query().unwrap().clone());
            let response = sender.send_request(request).await?;
            let rest: Pending<()> = Box::new(async move { Ok(connection.await?) });
            Ok((response.map(|body| body.map_err(Error::from).boxed_unsync()), rest))
        })
    }
}
