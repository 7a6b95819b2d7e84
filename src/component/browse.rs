//! The resources of the `browse` import, as the traits that the core reads through.

use repo_reader_source::{Counter, Fault, File, LeftOut, Sweep, TreeEntry, Verdict, Walk};

use crate::bindings::repo_reader::reader::browse as wit;

repo_reader_source::convert!(browse in wit);

impl Walk for wit::Walk {
    fn next_entries(&mut self) -> Result<Vec<TreeEntry>, Fault> {
        Ok(self.next()?.into_iter().map(Into::into).collect())
    }

    fn size(&self, index: u32) -> Option<u64> {
        self.size(index)
    }

    fn take_left_out(&mut self) -> Vec<LeftOut> {
        Self::take_left_out(self).into_iter().map(Into::into).collect()
    }
}

impl Sweep for wit::Sweep {
    fn open(&mut self, path: &str) -> Result<Box<dyn File>, Fault> {
        Ok(Box::new(Self::open(self, path)?))
    }
}

impl Counter for wit::Counter {
    fn submit(&mut self, paths: Vec<String>) {
        Self::submit(self, &paths);
    }

    fn collect(&mut self) -> Vec<Verdict> {
        Self::collect(self).into_iter().map(Into::into).collect()
    }
}
