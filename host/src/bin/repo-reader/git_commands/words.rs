//! Tells the refs on a command line from the paths, as git does.

use std::path::Path;

use clap::Args;

#[derive(Args)]
pub struct Words {
    /// Refs, then paths. A word is a path if it exists, or if a flag gives the refs
    #[arg(value_name = "REF|PATH", allow_negative_numbers = true)]
    words: Vec<String>,

    /// Paths, which need not exist any more
    #[arg(last = true, value_name = "PATH")]
    paths: Vec<String>,
}

impl Words {
    /// Takes out git's `-3`, and gives that count.
    pub fn take_count(&mut self) -> Option<u32> {
        let count = |word: &String| word.strip_prefix('-')?.parse::<u32>().ok().filter(|&count| count > 0);
        let last = self.words.iter().rev().find_map(count);
        self.words.retain(|word| count(word).is_none());
        last
    }

    /// Takes this word out, if it is among them, is no file here and passes `test`.
    pub fn take_if(&mut self, word: &str, test: impl FnOnce(&str) -> bool) -> Option<String> {
        let index = self.words.iter().position(|other| other == word)?;
        (Path::new(word).symlink_metadata().is_err() && test(word)).then(|| self.words.remove(index))
    }

    /// The refs and the paths. There are at most `most_refs` refs.
    pub fn split(&self, most_refs: usize) -> (&[String], Vec<&String>) {
        // Before a `--`, every word is a ref.
        let is_ref = |word: &&String| !self.paths.is_empty() || Path::new(word).symlink_metadata().is_err();
        let (refs, paths) = self.words.split_at(self.words.iter().take(most_refs).take_while(is_ref).count());
        (refs, paths.iter().chain(&self.paths).collect())
    }

    /// A word after the first, and before any `--`, that names no file. It may be meant as another ref.
    pub fn doubtful_path(&self) -> Option<&String> {
        self.words.iter().skip(1).find(|word| Path::new(word).symlink_metadata().is_err())
    }
}
