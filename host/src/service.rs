use std::sync::Arc;
use std::time::Duration;

use repo_reader_source::Source;

use crate::admission::{Admitted, Permits};
use crate::{Answer, Credentials, Deadline, Forges, LocalRoots, Reader};

/// A reader joined to the operator's projects: what every command of the program calls.
#[derive(Clone)]
pub struct Service {
    reader: Arc<Reader>,
    roots: Arc<LocalRoots>,
    forges: Option<Arc<Forges>>,
    /// Reads have permits of their own, so that a small one never waits for long searches.
    reads: Arc<Permits>,
    scans: Arc<Permits>,
}

impl Service {
    /// Serves these local roots.
    pub fn new(reader: Reader, roots: LocalRoots) -> Self {
        let (reads, scans) = (Permits::for_each_core(), Permits::for_each_core());
        Self { reader: Arc::new(reader), roots: Arc::new(roots), forges: None, reads, scans }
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

    /// A sentence for a model on which projects it can read.
    pub fn describe_projects(&self) -> String {
        let sentences = [self.roots.describe()]
            .into_iter()
            .chain(self.forges.iter().filter(|forges| !forges.is_empty()).map(|forges| forges.describe()));
        sentences.collect::<Vec<_>>().join(" ")
    }

    /// Runs a tool. It blocks, so call it off an async runtime's own threads. About as many local calls
    /// run at once as there are cores; the time that one waits for its turn is not counted.
    pub fn call(&self, tool: &str, arguments: &[u8], credentials: &Credentials, deadline: &Deadline) -> Answer {
        let permits = if tool == "read_repository_files" { &self.reads } else { &self.scans };
        let local = Arc::new(Admitted::new(self.roots.clone(), permits.clone(), deadline.clone()));
        self.reader.call(self.source(local, credentials, deadline), tool, arguments, deadline)
    }

    /// As [`Reader::describe`], less the tools that none of these projects can serve.
    pub fn describe(&self, dialect: &str) -> anyhow::Result<String> {
        let deadline = Deadline::after(Duration::MAX);
        self.reader
            .describe_for(Some((self.source(self.roots.clone(), &Credentials::Operator, &deadline), deadline)), dialect)
    }

    fn source(&self, local: Arc<dyn Source>, credentials: &Credentials, deadline: &Deadline) -> Arc<dyn Source> {
        match &self.forges {
            Some(forges) => forges.beside(local, credentials, deadline, self.reader.options().memory_limit),
            None => local,
        }
    }
}
