//! MCP on standard streams. Every request that has been read is answered before the server ends.

use std::io::{self, ErrorKind, IsTerminal};
use std::sync::Arc;

use anyhow::{Result, bail};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::roots::ClientRoots;
use super::server::{Request, Server};
use super::streams::{self, Output};

/// Input is left unread while the requests that have no answer yet take this much memory.
const MAX_PENDING_BYTES: usize = 32 << 20;
/// What a pending request takes besides its text.
const REQUEST_OVERHEAD_BYTES: usize = 4 << 10;

struct Session {
    server: Arc<Server>,
    roots: ClientRoots,
    output: Output,
}

pub async fn serve(server: Arc<Server>) -> Result<()> {
    if io::stdin().is_terminal() {
        tracing::info!("waiting for MCP messages on standard input; an MCP client usually starts this command");
    }
    let (signal, stopping) = (super::signal::stop_signal()?, CancellationToken::new());
    let (output, mut write_errors) = Output::new();
    let roots = ClientRoots::new(server.service.clone());
    let session = Arc::new(Session { server: server.clone(), roots, output });

    let serving = async {
        let mut lines = streams::read_lines(server.router().policy().line_limit());
        let room = Arc::new(Semaphore::new(MAX_PENDING_BYTES));
        while let Some(Some(line)) = stopping.run_until_cancelled(lines.recv()).await {
            let bytes = (line.len() + REQUEST_OVERHEAD_BYTES).min(MAX_PENDING_BYTES);
            let share = room.clone().acquire_many_owned(bytes as u32).await;
            let (session, request) = (session.clone(), server.read(Some(String::new()), None, line));
            request.notices.iter().filter(|_| server.follows_client()).for_each(|notice| session.roots.hear(notice));
            tokio::spawn(async move { drop((session.answer(request).await, share)) });
        }
        _ = room.acquire_many(MAX_PENDING_BYTES as u32).await;
    };
    let giving_up = async {
        signal.await;
        stopping.cancel();
        server.permits.close();
        tokio::time::sleep(server.grace()).await;
    };
    tokio::select! {
        biased;
        Some(error) = write_errors.recv() => {
            // A client that has gone is no failure of the server's.
            if !matches!(error.kind(), ErrorKind::BrokenPipe | ErrorKind::ConnectionReset) {
                bail!("writing to standard output: {error}");
            }
        }
        () = serving => {}
        () = giving_up => {}
    }
    Ok(())
}

impl Session {
    /// A call keeps its permit until its answer is written, so answers cannot pile up behind a slow client.
    async fn answer(&self, request: Request) {
        let permit = if request.calls.is_empty() { None } else { self.server.permits.acquire().await.ok() };
        let service = if permit.is_some() { Some(self.roots.service(&self.output).await) } else { None };
        let response = self.server.answer(request, service.as_ref()).await;
        if response.status >= 400 {
            tracing::warn!("answered a message with a protocol error");
        }
        if !response.body.is_empty() {
            self.output.send(response.body).await;
        }
    }
}
