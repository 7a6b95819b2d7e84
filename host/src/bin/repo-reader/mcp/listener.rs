//! Listens for HTTP connections, and stops gracefully.

use std::convert::Infallible;
use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::server::Server;

/// Half of a common limit on descriptors. Further connections wait in the listen queue.
const MAX_CONNECTIONS: usize = 512;
const MAX_HEAD_BYTES: usize = 64 << 10;
/// Also how long an idle connection is kept.
const HEAD_TIME: Duration = Duration::from_secs(30);

/// A bare port means loopback.
pub fn resolve(address: &str) -> Result<SocketAddr> {
    if let Ok(port) = address.strip_prefix(':').unwrap_or(address).parse() {
        return Ok((Ipv4Addr::LOCALHOST, port).into());
    }
    let found = address.to_socket_addrs().ok().and_then(|found| found.min_by_key(SocketAddr::is_ipv6));
    found.with_context(|| format!("--http takes PORT or HOST:PORT, such as 8080 or 127.0.0.1:8080, not {address:?}"))
}

pub async fn serve(address: SocketAddr, server: Arc<Server>) -> Result<()> {
    let mut signal = pin!(super::signal::stop_signal()?);
    let listener = TcpListener::bind(address).await.with_context(|| format!("listening on {address}"))?;
    tracing::info!("listening on http://{}/mcp", listener.local_addr()?);

    let mut protocol = http1::Builder::new();
    protocol.timer(TokioTimer::new()).header_read_timeout(HEAD_TIME).max_buf_size(MAX_HEAD_BYTES);
    let (open, room) = (GracefulShutdown::new(), Arc::new(Semaphore::new(MAX_CONNECTIONS)));
    loop {
        let (stream, permit) = tokio::select! {
            accepted = accept(&listener, &room) => accepted?,
            () = &mut signal => break,
        };
        let server = server.clone();
        let answer = service_fn(move |request| {
            let server = server.clone();
            async move { Ok::<_, Infallible>(super::http::answer(&server, request).await) }
        });
        let connection = open.watch(protocol.serve_connection(TokioIo::new(stream), answer));
        // A broken connection concerns only its own client, so its error is dropped.
        tokio::spawn(async move { drop((connection.await, permit)) });
    }
    drop(listener);
    let _ = tokio::time::timeout(server.grace(), open.shutdown()).await;
    Ok(())
}

async fn accept(listener: &TcpListener, room: &Arc<Semaphore>) -> Result<(TcpStream, OwnedSemaphorePermit)> {
    let permit = room.clone().acquire_owned().await?;
    loop {
        match listener.accept().await.and_then(|(stream, _)| stream.set_nodelay(true).map(|()| stream)) {
            Ok(stream) => return Ok((stream, permit)),
            Err(error) => {
                tracing::warn!(%error, "accepting a connection");
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
        }
    }
}
