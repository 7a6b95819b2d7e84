use std::sync::Arc;
use std::time::Duration;

use repo_reader_source::Source;

use crate::{Answer, Credentials, Deadline, Forges, LocalRoots, Reader};

/// A reader joined to the operator's projects: what every command of the program calls.
#[derive(Clone)]
pub struct Service {
    reader: Arc<Reader>,
    roots: Arc<LocalRoots>,
    forges: Option<Arc<Forges>>,
}

impl Service {
    /// Serves these local roots.
    pub fn new(reader: Reader, roots: LocalRoots) -> Self {
        Self { reader: Arc::new(reader), roots: Arc::new(roots), forges: None }
    }

    /// Serves these forges' projects too.
    pub fn with_forges(self, forges: Forges) -> Self {
        Self { forges: Some(Arc::new(forges)), ..self }
    }

    /// A service of other local roots, which shares this one's reader and forges.
    pub fn with_roots(&self, roots: LocalRoots) -> Self {
        Self { roots: Arc::new(roots), ..self.clone() }
    }

    /// The sandboxed core.
    pub fn reader(&self) -> &Reader {
        &self.reader
    }

    /// The local projects.
    pub fn roots(&self) -> &LocalRoots {
        &self.roots
    }

    /// Whether a call may reach a forge or a git host.
    pub fn reads_forges(&self) -> bool {
        self.forges.as_ref().is_some_and(|forges| !forges.is_empty())
    }

    /// A sentence for a model on which projects it can read.
    pub fn describe_projects(&self) -> String {
        let sentences = [self.roots.describe()]
            .into_iter()
            .chain(self.forges.iter().filter(|forges| !forges.is_empty()).map(|forges| forges.describe()));
        sentences.collect::<Vec<_>>().join(" ")
    }

    /// Runs a tool. It blocks, so call it off an async runtime's own threads. Every call starts at once.
    /// Local calls that run long take turns at the processors, and the wait is not counted as their time.
    pub fn call(&self, tool: &str, arguments: &[u8], credentials: &Credentials, deadline: &Deadline) -> Answer {
        // The forge source takes this back if the project turns out to be remote.
        deadline.set_cpu_bound(true);
        self.reader.call(self.source(credentials, deadline), tool, arguments, deadline)
    }

    /// As [`Reader::describe`], less the tools that none of these projects can serve.
    pub fn describe(&self, dialect: &str) -> anyhow::Result<String> {
        let deadline = Deadline::after(Duration::MAX);
        self.reader.describe_for(Some((self.source(&Credentials::Operator, &deadline), deadline)), dialect)
    }

    fn source(&self, credentials: &Credentials, deadline: &Deadline) -> Arc<dyn Source> {
        let local = self.roots.clone();
        match &self.forges {
            Some(forges) => forges.beside(local, credentials, deadline, self.reader.options().memory_limit),
            None => local,
        }
    }
}
