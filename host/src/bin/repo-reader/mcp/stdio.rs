//! MCP on standard streams. Unlike rmcp's own transport, this one tells a client what was wrong
//! with a frame, and answers every request that it has taken before it ends.

use std::collections::HashMap;
use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use anyhow::Result;
use repo_reader::{Credentials, Service};
use repo_reader_routes::Catalog;
use repo_reader_routes::mcp::{Frame, RpcError};
use rmcp::model::{
    CallToolRequest, ClientJsonRpcMessage, ClientNotification, ClientRequest, JsonRpcMessage, JsonRpcRequest,
    RequestId, ServerJsonRpcMessage,
};
use rmcp::service::ServerInitializeError;
use rmcp::transport::Transport;
use rmcp::{RoleServer, ServiceExt};
use tokio::sync::{Mutex, OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;

use super::calls::{Calls, Threads};
use super::handler::{CallInput, Handler};
use super::input::{Line, Lines};
use super::relay::{self, Relay};

/// Input is left unread while this many requests await their answers, which bounds memory.
const MAX_UNANSWERED: u32 = 1024;

/// A request this far over the limit is still parsed, so that its refusal can carry its id.
const TOLERATED_EXCESS_BYTES: usize = 8 << 20;

pub fn serve(service: Service, catalog: Catalog, body_limit: usize, call_limit: usize) -> Result<()> {
    if io::stdin().is_terminal() {
        tracing::info!("waiting for MCP messages on standard input; an MCP client usually starts this command");
    }
    relay::block_on(move |relay| async move {
        let calls = Arc::new(Calls::new(service, Threads::Relay(relay.clone()), call_limit));
        let (signal, grace, stop) = (super::stop_signal()?, calls.grace(), CancellationToken::new());
        let line_limit = body_limit.saturating_add(TOLERATED_EXCESS_BYTES);
        let streams = Streams {
            lines: Lines::from_stdin(line_limit),
            line_limit,
            output: Output { relay, turn: Arc::default(), stop: stop.clone() },
            room: Arc::new(Semaphore::new(MAX_UNANSWERED as usize)),
            unanswered: HashMap::new(),
            stop: stop.clone(),
        };
        let serving = async {
            match Handler::new(calls, catalog)?.serve(streams).await {
                Ok(running) => drop(running.waiting().await?),
                Err(ServerInitializeError::ConnectionClosed(_) | ServerInitializeError::TransportError { .. }) => {}
                Err(error) => return Err(error.into()),
            }
            Ok(())
        };
        let giving_up = async {
            signal.await;
            stop.cancel();
            tokio::time::sleep(grace).await;
        };
        tokio::select! {
            served = serving => served,
            () = giving_up => Ok(()),
        }
    })
}

struct Streams {
    lines: Lines,
    line_limit: usize,
    output: Output,
    /// A permit is held from a request's arrival until its answer is written.
    room: Arc<Semaphore>,
    unanswered: HashMap<RequestId, OwnedSemaphorePermit>,
    stop: CancellationToken,
}

impl Transport<RoleServer> for Streams {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let id = match &message {
            JsonRpcMessage::Response(response) => Some(&response.id),
            JsonRpcMessage::Error(error) => error.id.as_ref(),
            _ => None,
        };
        let (permit, output) = (id.and_then(|id| self.unanswered.remove(id)), self.output.clone());
        async move { output.write(serde_json::to_vec(&message)?, permit).await }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        while let Some((line, permit)) = self.next_line().await {
            match self.decode(&line) {
                Ok(None) => {}
                Ok(Some(message)) => {
                    self.track(&message, permit);
                    return Some(message);
                }
                Err(reply) => {
                    tracing::warn!("refused a malformed or oversized message");
                    tokio::spawn(self.output.clone().write(reply.into_bytes(), Some(permit)));
                }
            }
        }
        self.stop.cancel();
        drop(self.room.acquire_many(MAX_UNANSWERED).await);
        None
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Streams {
    async fn next_line(&mut self) -> Option<(Line, OwnedSemaphorePermit)> {
        let reading = async {
            let permit = self.room.clone().acquire_owned().await.ok()?;
            let line = self.lines.next().await.inspect_err(|error| tracing::warn!(%error, "reading standard input"));
            Some((line.ok()??, permit))
        };
        self.stop.run_until_cancelled(reading).await.flatten()
    }

    /// The error is the message to send back.
    fn decode(&self, line: &Line) -> Result<Option<ClientJsonRpcMessage>, String> {
        let Line::Whole(line) = line else {
            let message = format!("The message is longer than {} bytes. Send less at once.", self.line_limit);
            return Err(RpcError::invalid_request(&message).to_json(None));
        };
        if line.trim_ascii().is_empty() {
            return Ok(None);
        }
        let frame = Frame::parse(line)?;
        let decoded = match frame.split_call().map_err(|error| error.to_json(frame.id))? {
            // This server asks nothing, so it has no use for a response.
            None if frame.method.is_empty() && frame.id.is_none() => return Ok(None),
            None => serde_json::from_str(frame.text()),
            Some((hollow, arguments)) => {
                serde_json::from_str(&hollow).map(|mut call: JsonRpcRequest<CallToolRequest>| {
                    call.request.extensions.insert(CallInput { arguments, credentials: Credentials::Operator });
                    JsonRpcMessage::request(ClientRequest::CallToolRequest(call.request), call.id)
                })
            }
        };
        match (decoded, frame.id) {
            (Ok(message), _) => Ok(Some(message)),
            (Err(_), None) => Ok(None),
            (Err(error), id) => Err(RpcError::invalid_params(&format!("The params are wrong: {error}.")).to_json(id)),
        }
    }

    fn track(&mut self, message: &ClientJsonRpcMessage, permit: OwnedSemaphorePermit) {
        match message {
            JsonRpcMessage::Request(request) => drop(self.unanswered.insert(request.id.clone(), permit)),
            // A cancelled request gets no answer.
            JsonRpcMessage::Notification(notice) => {
                if let ClientNotification::CancelledNotification(cancelled) = &notice.notification
                    && let Some(id) = &cancelled.params.request_id
                {
                    self.unanswered.remove(id);
                }
            }
            _ => {}
        }
    }
}

#[derive(Clone)]
struct Output {
    relay: Relay,
    /// Lets one write block at a time, so that a client that does not read ties up one thread.
    turn: Arc<Mutex<()>>,
    stop: CancellationToken,
}

impl Output {
    async fn write(self, mut message: Vec<u8>, permit: Option<OwnedSemaphorePermit>) -> io::Result<()> {
        message.push(b'\n');
        let held = (self.turn.lock_owned().await, permit);
        let work = move || {
            let _held = held;
            write_whole(&message)
        };
        let written = self.relay.run(work).await.unwrap_or_else(|| Err(io::ErrorKind::Other.into()));
        written.inspect_err(|_| self.stop.cancel())
    }
}

/// Also copes with a parent that left the stream in non-blocking mode.
fn write_whole(mut bytes: &[u8]) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    loop {
        let step = if bytes.is_empty() { stdout.flush().map(|()| 0) } else { stdout.write(bytes) };
        match step {
            Ok(0) if bytes.is_empty() => return Ok(()),
            Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
            Ok(written) => bytes = &bytes[written..],
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => thread::sleep(Duration::from_millis(1)),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
}
