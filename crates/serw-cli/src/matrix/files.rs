//! A collection of files, with a journal of results and a progress bar.

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, OnceLock};

use indicatif::ProgressBar;
use serde::Serialize;
use serw::matrix::{Collection, Entry, Pair};
use serw::ot::require;
use serw::{Data, Metric};
use sha2::{Digest, Sha256};

use super::journal::Journal;
use crate::input::Input;
use crate::terminal;

pub struct Files<'a> {
    paths: &'a [PathBuf],
    metric: Option<Metric>,
    fingerprints: Vec<OnceLock<String>>,
    journal: Journal,
    notices: Mutex<BTreeSet<String>>,
    recalled: AtomicU64,
    bar: ProgressBar,
}

/// How the pairs of a run came by their results.
#[derive(Serialize)]
pub struct Counts {
    solved: u64,
    reused: u64,
    /// For reading the files and solving.
    seconds: f64,
}

impl fmt::Display for Counts {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "pairs: {} solved, {} reused from the journal", self.solved, self.reused)
    }
}

impl<'a> Files<'a> {
    pub fn new(paths: &'a [PathBuf], metric: Option<Metric>, journal: Journal) -> Self {
        let bar = terminal::progress("{wide_bar} {pos}/{len} pairs, {elapsed}, about {eta} left");
        bar.set_length(0);
        let fingerprints = vec![OnceLock::new(); paths.len()];
        Self {
            paths,
            metric,
            fingerprints,
            journal,
            notices: Mutex::default(),
            recalled: 0.into(),
            bar,
        }
    }

    /// The fingerprint of each file that could be read, the counts, and the readers' notices.
    pub fn finish(self) -> (Vec<Option<String>>, Counts, BTreeSet<String>) {
        let (solved, reused) = (self.bar.position(), self.recalled.into_inner());
        let counts = Counts { solved, reused, seconds: self.bar.elapsed().as_secs_f64() };
        let notices = self.notices.into_inner().expect("no panic holds the lock");
        (self.fingerprints.into_iter().map(OnceLock::into_inner).collect(), counts, notices)
    }

    fn fingerprints(&self, (x, y): Pair) -> [&str; 2] {
        [x, y].map(|item| self.fingerprints[item].get().expect("the item was loaded").as_str())
    }
}

impl Collection for Files<'_> {
    fn load(&self, item: usize) -> serw::Result<Data> {
        let Input { data, notices, .. } = Input::read_quietly(&self.paths[item], self.metric)
            .map_err(|error| serw::Error::Invalid(error.to_string()))?;
        let now = fingerprint(&data);
        let first = self.fingerprints[item].get_or_init(|| now.clone());
        require!(*first == now, "{}: the file changed during the run", data.name);
        self.notices.lock().expect("no panic holds the lock").extend(notices);
        Ok(data)
    }

    fn recall(&self, pair: Pair) -> Option<Entry> {
        let entry = self.journal.recall(self.fingerprints(pair))?;
        self.recalled.fetch_add(1, Ordering::Relaxed);
        Some(entry)
    }

    fn record(&self, pair: Pair, entry: Entry) {
        if let Err(notice) = self.journal.record(self.fingerprints(pair), entry) {
            self.bar.suspend(|| terminal::notices([notice]));
        }
        self.bar.inc(1);
    }

    fn plan(&self, pairs: usize) {
        self.bar.inc_length(pairs as u64);
    }
}

/// A hash of all that a result depends on. A file's name, date and layout are no part of it.
fn fingerprint(data: &Data) -> String {
    let mut hash = Sha256::new();
    let mut add = |word: u64| hash.update(word.to_le_bytes());
    data.values.shape().iter().for_each(|&length| add(length as u64));
    data.values.iter().for_each(|value| add(value.to_bits()));
    for face in data.faces.iter().flatten() {
        add(face.len() as u64);
        face.iter().for_each(|&vertex| add(vertex as u64));
    }
    format!("{:x}", hash.finalize())
}
