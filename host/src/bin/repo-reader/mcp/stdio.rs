//! rmcp's transport on standard streams. Unlike the stock one, it tells a client what was wrong
//! with a frame, and every request that it has taken is answered before it ends.

use std::io::{self, ErrorKind, IsTerminal};
use std::sync::Arc;

use anyhow::{Result, bail};
use repo_reader_protocol::mcp::{Frame, RpcError};
use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, GetExtensions, JsonRpcMessage, ServerJsonRpcMessage};
use rmcp::service::serve_directly;
use rmcp::transport::Transport;
use tokio::sync::{Semaphore, mpsc};
use tokio_util::sync::CancellationToken;

use super::calls::Calls;
use super::handler::Handler;
use super::message;
use super::streams::{self, Line, Output};

/// Input is left unread while this many requests are pending, which bounds memory. A long request
/// counts once for each `PENDING_UNIT_BYTES` in it.
const MAX_PENDING: u32 = 1024;
const PENDING_UNIT_BYTES: usize = 64 << 10;

/// Input is also left unread while the client has this much to read. Calls stop far sooner, so
/// only a flood of other messages gets here.
const MAX_UNWRITTEN_BYTES: usize = 64 << 20;

/// A request this far over the limit is still parsed, so that its refusal can carry its id.
const TOLERATED_EXCESS_BYTES: usize = 8 << 20;

pub async fn serve(handler: Handler, calls: Arc<Calls>, body_limit: usize) -> Result<()> {
    if io::stdin().is_terminal() {
        tracing::info!("waiting for MCP messages on standard input; an MCP client usually starts this command");
    }
    let (signal, stopping) = (super::signal::stop_signal()?, CancellationToken::new());
    let line_limit = body_limit.saturating_add(TOLERATED_EXCESS_BYTES);
    let (output, written) = Output::start(calls.unwritten.clone());
    let room = Arc::new(Semaphore::new(MAX_PENDING as usize));
    let transport =
        Stdio { input: streams::read_lines(line_limit), line_limit, output, room, stopping: stopping.clone() };
    // Directly, so that a call is served with or without a handshake, as it is over HTTP.
    let _running = serve_directly(handler, transport, None);
    let giving_up = async {
        signal.await;
        stopping.cancel();
        calls.stop();
        tokio::time::sleep(calls.grace()).await;
    };
    tokio::select! {
        written = written => match written? {
            // A client that has gone is no failure of the server's.
            Err(error) if !matches!(error.kind(), ErrorKind::BrokenPipe | ErrorKind::ConnectionReset) => {
                bail!("writing to standard output: {error}")
            }
            _ => Ok(()),
        },
        () = giving_up => Ok(()),
    }
}

struct Stdio {
    input: mpsc::Receiver<Line>,
    line_limit: usize,
    output: Output,
    /// Each request carries a permit of this until its handler returns.
    room: Arc<Semaphore>,
    stopping: CancellationToken,
}

impl Stdio {
    /// None for a line that asks nothing. The error is the message to send back.
    fn parse(&self, line: &Line) -> Result<Option<ClientJsonRpcMessage>, String> {
        let Line::Whole(line) = line else {
            let message = format!("The message is longer than {} bytes. Send less at once.", self.line_limit);
            return Err(RpcError::invalid_request(&message).to_json(None));
        };
        if line.trim_ascii().is_empty() {
            return Ok(None);
        }
        let frame = Frame::parse(line)?;
        match message::parse(&frame) {
            Err(error) if frame.id.is_some() => Err(error.to_json(frame.id)),
            parsed => Ok(parsed.ok()),
        }
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let sent = serde_json::to_string(&message).map(|text| self.output.send(text));
        std::future::ready(sent.map_err(io::Error::from))
    }

    /// rmcp drops this future whenever it has something else to do, so nothing is awaited between
    /// taking a line and returning its message.
    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            self.output.drained_to(MAX_UNWRITTEN_BYTES).await;
            let mut permit = self.room.clone().acquire_owned().await.ok()?;
            let Some(line) = self.stopping.run_until_cancelled(self.input.recv()).await.flatten() else { break };
            match self.parse(&line) {
                Ok(None) => {}
                Ok(Some(mut message)) => {
                    if let JsonRpcMessage::Request(request) = &mut message {
                        let length = if let Line::Whole(line) = &line { line.len() } else { 0 };
                        let more = (length / PENDING_UNIT_BYTES).min(self.room.available_permits());
                        permit.merge(self.room.clone().try_acquire_many_owned(more as u32).ok()?);
                        request.request.extensions_mut().insert(Arc::new(permit));
                    }
                    return Some(message);
                }
                Err(reply) => {
                    tracing::warn!("answered a message with a protocol error");
                    self.output.send(reply);
                }
            }
        }
        // Once rmcp hears that the input has ended, it gives pending requests only a few seconds.
        _ = self.room.acquire_many(MAX_PENDING).await;
        None
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
