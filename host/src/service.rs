use std::sync::Arc;

use crate::{Answer, Deadline, LocalRoots, Reader};

/// Whose forge token a call may use.
#[derive(Clone)]
#[non_exhaustive]
pub enum Credentials {
    /// The operator's, for any allowed project.
    Operator,
    /// The operator's, but only for projects listed as public.
    Anonymous,
    /// The caller's own.
    Caller(String),
}

/// A reader joined to the operator's projects: what every command of the program calls.
pub struct Service {
    reader: Reader,
    roots: Arc<LocalRoots>,
}

impl Service {
    /// Serves these local roots.
    pub fn new(reader: Reader, roots: LocalRoots) -> Self {
        Self { reader, roots: Arc::new(roots) }
    }

    /// The sandboxed core.
    pub fn reader(&self) -> &Reader {
        &self.reader
    }

    /// The local projects.
    pub fn roots(&self) -> &LocalRoots {
        &self.roots
    }

    /// A sentence for a model on which projects it can read.
    pub fn describe_projects(&self) -> String {
        self.roots.describe()
    }

    /// Runs a tool. It blocks, so call it off an async runtime's own threads.
    pub fn call(&self, tool: &str, arguments: &[u8], _credentials: &Credentials, deadline: &Deadline) -> Answer {
        self.reader.call(self.roots.clone(), tool, arguments, deadline)
    }
}
