//! MCP on standard streams. Unlike rmcp's own transport, this one tells a client what was wrong
//! with a frame, and answers every request that it has taken before it ends.
//!
//! A tool call goes straight to the [`Queue`], because the way through the async runtime would add
//! a third to a small read. rmcp gets every other message.

use std::collections::HashMap;
use std::io::{self, IsTerminal};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use repo_reader::Service;
use repo_reader_protocol::Catalog;
use repo_reader_protocol::mcp::{Frame, RpcError, call_on_streams};
use rmcp::model::{ClientJsonRpcMessage, ClientNotification, JsonRpcMessage, RequestId, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::{RoleServer, ServiceExt};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::calls::Calls;
use super::handler::{self, Handler};
use super::input::{Line, Lines};
use super::output::{Output, Owed};
use super::queue::{Queue, Request};
use super::relay::{self, Job};

/// Input is left unread while this many messages await their answers, which bounds memory.
const MAX_UNANSWERED: usize = 1024;

/// A request this far over the limit is still parsed, so that its refusal can carry its id.
const TOLERATED_EXCESS_BYTES: usize = 8 << 20;

/// How long the messages after `initialize` wait for its answer to go first.
const HANDSHAKE_TIME: Duration = Duration::from_secs(1);

pub fn serve(service: Service, catalog: Catalog, body_limit: usize, call_limit: usize) -> Result<()> {
    if io::stdin().is_terminal() {
        tracing::info!("waiting for MCP messages on standard input; an MCP client usually starts this command");
    }
    let (service, stop) = (Arc::new(service), CancellationToken::new());
    let (calls, output) = (Arc::new(Calls::new(service.clone(), call_limit)), Output::new());
    let (to_rmcp, messages) = mpsc::unbounded_channel();
    let queue = Queue::new(service, catalog.clone(), call_limit);
    let mut reception = Reception {
        lines: Lines::from_stdin(body_limit.saturating_add(TOLERATED_EXCESS_BYTES)),
        queue: queue.clone(),
        to_rmcp,
        output: output.clone(),
        stop: stop.clone(),
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let served = runtime.block_on(async {
        let (signal, grace) = (super::stop_signal()?, calls.grace());
        let handler = Handler::new(calls, catalog)?;
        // The relay keeps `reception` for good, so rmcp never sees the input end before its answers do.
        relay::start(move || reception.next_job())?;
        let channel = Channel { messages, unanswered: HashMap::new(), output: output.clone() };
        let serving = async { anyhow::Ok(handler.serve(channel).await?.waiting().await?) };
        let finishing = async {
            stop.cancelled().await;
            let output = output.clone();
            tokio::task::spawn_blocking(move || output.wait_until_owing_fewer(1, Duration::MAX)).await
        };
        let giving_up = async {
            signal.await;
            stop.cancel();
            tokio::task::spawn_blocking(move || queue.refuse_waiting());
            tokio::time::sleep(grace).await;
        };
        tokio::select! {
            served = serving => served.map(drop),
            _ = finishing => Ok(()),
            () = giving_up => Ok(()),
            () = output.broken.cancelled() => Ok(()),
        }
    });
    runtime.shutdown_background();
    served.and_then(|()| output.verdict())
}

/// Sends each line where it belongs.
struct Reception {
    lines: Lines,
    queue: Arc<Queue>,
    to_rmcp: mpsc::UnboundedSender<(ClientJsonRpcMessage, Owed)>,
    output: Arc<Output>,
    stop: CancellationToken,
}

impl Reception {
    fn next_job(&mut self) -> Option<Job> {
        loop {
            self.output.wait_until_owing_fewer(MAX_UNANSWERED, Duration::MAX);
            let line = self.lines.next().inspect_err(|error| tracing::warn!(%error, "reading standard input"));
            let Some(line) = line.ok().flatten().filter(|_| !self.stop.is_cancelled()) else {
                self.stop.cancel();
                return None;
            };
            match self.take(&line) {
                Ok(None) => {}
                Ok(job) => return job,
                Err(reply) => {
                    tracing::warn!("answered a message with a protocol error");
                    let owed = self.output.owe();
                    return Some(Box::new(|| owed.pay(reply)));
                }
            }
        }
    }

    /// The error is the message to send back.
    fn take(&self, line: &Line) -> Result<Option<Job>, String> {
        let Line::Whole(line) = line else {
            let message = format!("The message is longer than {} bytes. Send less at once.", self.lines.limit);
            return Err(RpcError::invalid_request(&message).to_json(None));
        };
        if line.trim_ascii().is_empty() {
            return Ok(None);
        }
        let frame = Frame::parse(line)?;
        let refusal = |error: RpcError| error.to_json(frame.id);
        let Some((tool, arguments, reply)) = call_on_streams(&self.queue.catalog, &frame).map_err(refusal)? else {
            return self.pass_on(&frame).map(|()| None).map_err(refusal);
        };
        let id =
            serde_json::from_str(&reply.id).map_err(|error| refusal(RpcError::invalid_request(&error.to_string())))?;
        Ok(self.queue.admit(Request { id, tool, arguments, reply, owed: self.output.owe() }))
    }

    fn pass_on(&self, frame: &Frame) -> Result<(), RpcError> {
        if frame.id.is_some() {
            _ = self.to_rmcp.send((handler::parse_request(frame)?, self.output.owe()));
            if frame.method == "initialize" {
                self.output.wait_until_owing_fewer(1, HANDSHAKE_TIME);
            }
        } else if let Ok(ClientNotification::CancelledNotification(notice)) = serde_json::from_str(frame.text()) {
            // No other notification asks anything of this server, and rmcp answers at once.
            notice.params.request_id.inspect(|id| self.queue.cancel(id));
        }
        Ok(())
    }
}

/// rmcp's end of the streams.
struct Channel {
    messages: mpsc::UnboundedReceiver<(ClientJsonRpcMessage, Owed)>,
    unanswered: HashMap<RequestId, Owed>,
    output: Arc<Output>,
}

impl Transport<RoleServer> for Channel {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let id = match &message {
            JsonRpcMessage::Response(response) => Some(&response.id),
            JsonRpcMessage::Error(error) => error.id.as_ref(),
            _ => None,
        };
        let owed = id.and_then(|id| self.unanswered.remove(id)).unwrap_or_else(|| self.output.owe());
        async move {
            let message = serde_json::to_string(&message)?;
            Ok(tokio::task::spawn_blocking(|| owed.pay(message)).await?)
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        let (message, owed) = self.messages.recv().await?;
        if let JsonRpcMessage::Request(request) = &message {
            self.unanswered.insert(request.id.clone(), owed);
        }
        Some(message)
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
