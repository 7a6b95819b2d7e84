use std::sync::Arc;

use crate::{Answer, Credentials, Deadline, Forges, LocalRoots, Reader};

/// A reader joined to the operator's projects: what every command of the program calls.
pub struct Service {
    reader: Reader,
    roots: Arc<LocalRoots>,
    forges: Option<Forges>,
}

impl Service {
    /// Serves these local roots.
    pub fn new(reader: Reader, roots: LocalRoots) -> Self {
        Self { reader, roots: Arc::new(roots), forges: None }
    }

    /// Serves these forges' projects too.
    pub fn with_forges(self, forges: Forges) -> Self {
        Self { forges: Some(forges), ..self }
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
        let sentences = [self.roots.describe()]
            .into_iter()
            .chain(self.forges.iter().filter(|forges| !forges.is_empty()).map(Forges::describe));
        sentences.collect::<Vec<_>>().join(" ")
    }

    /// Runs a tool. It blocks, so call it off an async runtime's own threads.
    pub fn call(&self, tool: &str, arguments: &[u8], credentials: &Credentials, deadline: &Deadline) -> Answer {
        let source = match &self.forges {
            Some(forges) => {
                forges.beside(self.roots.clone(), credentials, deadline, self.reader.options().memory_limit)
            }
            None => self.roots.clone(),
        };
        self.reader.call(source, tool, arguments, deadline)
    }
}
