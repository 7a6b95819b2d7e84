//! What a request needs its server to do before it can be answered.

use crate::{Answer, Credentials};

/// The work that one HTTP request, or one line on standard streams, asks for.
#[derive(Default)]
pub struct Plan {
    /// Only a batch has more than one.
    pub calls: Vec<Call>,
    /// A server that keeps nothing between requests ignores these.
    pub notices: Vec<Notice>,
}

/// A call of a tool that is in the catalog.
pub struct Call {
    /// The tool's name.
    pub tool: String,
    /// The caller's bytes, untouched.
    pub arguments: Vec<u8>,
    /// Whose forge token it may use.
    pub credentials: Credentials,
    /// The id of its MCP request, as JSON. A plain route has none.
    pub id: Option<String>,
}

/// What an MCP client said that bears on its other messages. Ids are JSON.
#[derive(Debug, PartialEq)]
pub enum Notice {
    /// It sent `initialize`. True if it can be asked for its roots.
    Initialized(bool),
    /// It no longer wants an answer to the request with this id.
    Cancelled(String),
    /// Its roots have changed.
    RootsChanged,
    /// It answered the `roots/list` request of this id with these URIs. An error counts as none.
    Roots((String, Vec<String>)),
}

/// One pass over a request. Planning and responding run the same code: the first pass has no
/// answers and is read for its plan, and the second is read for its response.
pub(crate) struct Pass {
    pub plan: Plan,
    pub answers: std::vec::IntoIter<Option<Answer>>,
}

impl Pass {
    pub fn with(answers: Vec<Option<Answer>>) -> Self {
        Self { plan: Plan::default(), answers: answers.into_iter() }
    }

    /// Records a call, and gives its answer if there is one.
    pub fn call(&mut self, call: Call) -> Option<Answer> {
        self.plan.calls.push(call);
        self.answers.next().flatten()
    }
}
