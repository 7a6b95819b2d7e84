//! Tool calls on standard streams: limited in number, and cancelled by id.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use repo_reader::{Credentials, Deadline, Service};
use repo_reader_protocol::Catalog;
use repo_reader_protocol::mcp::{Reply, call_result};
use rmcp::model::RequestId;

use super::output::Owed;
use super::relay::Job;
use super::{calls, lock};

pub struct Request {
    pub id: RequestId,
    pub tool: String,
    pub arguments: Vec<u8>,
    pub reply: Reply,
    pub owed: Owed,
}

pub struct Queue {
    service: Arc<Service>,
    pub catalog: Catalog,
    state: Mutex<State>,
}

struct State {
    /// One for each call that may run at once.
    places: Vec<Option<(RequestId, Deadline)>>,
    waiting: VecDeque<Request>,
}

impl Queue {
    pub fn new(service: Arc<Service>, catalog: Catalog, limit: usize) -> Arc<Self> {
        Arc::new(Self {
            service,
            catalog,
            state: Mutex::new(State { places: vec![None; limit], waiting: VecDeque::new() }),
        })
    }

    /// The job that runs `request`. None if it must wait, and then the job before it runs it.
    pub fn admit(self: &Arc<Self>, request: Request) -> Option<Job> {
        let mut state = lock(&self.state);
        state.waiting.push_back(request);
        let place = state.places.iter().position(Option::is_none)?;
        let (queue, mut next) = (self.clone(), self.start_next(&mut state, place));
        Some(Box::new(move || {
            while let Some((request, deadline)) = next {
                queue.run(request, &deadline);
                next = queue.start_next(&mut lock(&queue.state), place);
            }
        }))
    }

    /// A cancelled request gets no answer.
    pub fn cancel(&self, id: &RequestId) {
        let mut state = lock(&self.state);
        state.waiting.retain(|request| request.id != *id);
        state.places.iter().flatten().filter(|(running, _)| running == id).for_each(|(_, deadline)| deadline.cancel());
    }

    /// Answers the calls that have not started, which a stopping server has no time for.
    pub fn refuse_waiting(&self) {
        let waiting = std::mem::take(&mut lock(&self.state).waiting);
        for Request { arguments, reply, owed, .. } in waiting {
            let answer = self.service.reader().refuse("unavailable", "The server is stopping. Try again.", &arguments);
            owed.pay(call_result(&self.catalog, &reply, calls::for_routes(answer)));
        }
    }

    fn start_next(&self, state: &mut State, place: usize) -> Option<(Request, Deadline)> {
        let next = state.waiting.pop_front().map(|request| (request, self.service.reader().deadline()));
        state.places[place] = next.as_ref().map(|(request, deadline)| (request.id.clone(), deadline.clone()));
        next
    }

    fn run(&self, Request { tool, arguments, reply, owed, .. }: Request, deadline: &Deadline) {
        // `owed` outlives the call's line in the log, so that a stopping server waits for both.
        calls::run(&self.service, &tool, &arguments, &Credentials::Operator, deadline, |answer| {
            if !deadline.is_cancelled() {
                owed.clone().pay(call_result(&self.catalog, &reply, answer));
            }
        });
    }
}
