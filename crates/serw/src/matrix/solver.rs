//! Solving pairs in batches whose prepared items fit in memory.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicUsize, Ordering};

use serw_ot::{Error, GwSpace, Result, checkpoint};

use super::{Collection, Entry, Job, Pair, Table};
use crate::{Method, Metric, Prepared, compare};

const GIB: f64 = (1u64 << 30) as f64;

pub(super) struct Solver<'a, C: ?Sized> {
    pub job: &'a Job,
    pub table: Table,
    collection: &'a C,
    /// The rows and columns of each item, or zeros if it cannot be used.
    shapes: Vec<(usize, usize)>,
    held: BTreeMap<usize, Prepared<'a>>,
}

impl<'a, C: Collection + ?Sized> Solver<'a, C> {
    /// Loads and checks every item, and keeps those that fit.
    pub fn new(job: &'a Job, collection: &'a C) -> Result<Self> {
        let (table, shapes) = (Table::new(job.layout), vec![(0, 0); job.layout.items()]);
        let mut solver = Self { job, table, collection, shapes, held: BTreeMap::new() };
        let (items, mut bytes) = ((0..job.layout.items()).collect::<Vec<_>>(), 0.0);
        for items in items.chunks(rayon::current_num_threads()) {
            let surveyed = in_parallel(items, items.len(), |&item| {
                let prepared = solver.load(item)?;
                Ok((prepared.scale()?, prepared))
            })?;
            for (&item, outcome) in items.iter().zip(surveyed) {
                let Some((scale, prepared)) = solver.accept(item, outcome) else { continue };
                solver.shapes[item] = prepared.data().values.dim();
                solver.table.scales.insert(item, scale.min(f64::MAX));
                bytes += solver.bytes(item);
                if bytes <= solver.budget() {
                    solver.held.insert(item, prepared);
                }
            }
        }
        Ok(solver)
    }

    /// Applies `visit` to each usable item. An item on which it fails becomes unusable.
    pub fn map_items<R: Send>(
        &mut self,
        visit: impl Fn(&Prepared) -> Result<R> + Sync,
    ) -> Result<Vec<Option<R>>> {
        let usable: Vec<usize> = self.usable().collect();
        let visited =
            in_parallel(&usable, self.workers(&usable), |item| match self.held.get(item) {
                Some(prepared) => visit(prepared),
                None => visit(&self.load(*item)?),
            })?;
        let mut results: Vec<_> = self.shapes.iter().map(|_| None).collect();
        for (item, outcome) in usable.into_iter().zip(visited) {
            results[item] = self.accept(item, outcome);
        }
        Ok(results)
    }

    /// Settles each of `pairs`, from the collection's memory if it can.
    pub fn solve(&mut self, mut pairs: Vec<Pair>) -> Result<()> {
        pairs.retain(|&pair| {
            let is_open = !self.table.is_settled(pair);
            let recalled = is_open.then(|| self.collection.recall(pair)).flatten();
            self.table.entries.extend(recalled.map(|entry| (pair, entry)));
            is_open && recalled.is_none()
        });
        // A band of rows takes half the room and stays, while the columns pass through the rest.
        let largest = self.usable().map(|item| self.bytes(item)).fold(1.0, f64::max);
        let band = ((self.budget() / 2.0 / largest) as usize).max(1);
        pairs.sort_unstable_by_key(|&(x, y)| (x / band, y, x));
        pairs.dedup();
        self.collection.plan(pairs.len());
        let mut rest = &pairs[..];
        while !rest.is_empty() {
            let batch;
            (batch, rest) = rest.split_at(self.fitting(rest));
            self.prepare(batch)?;
            self.solve_prepared(batch)?;
        }
        Ok(())
    }

    /// How many of the first `pairs` have items that fit together; at least one.
    fn fitting(&self, pairs: &[Pair]) -> usize {
        let (mut items, mut bytes) = (BTreeSet::new(), 0.0);
        let fits = |&&(x, y): &&Pair| {
            let new = [x, y].into_iter().filter(|&item| items.insert(item));
            bytes += new.map(|item| self.bytes(item)).sum::<f64>();
            bytes <= self.budget()
        };
        pairs.iter().take_while(fits).count().max(1)
    }

    /// Holds the items of `batch`, each with what its pairs need, so that no two threads build it.
    fn prepare(&mut self, batch: &[Pair]) -> Result<()> {
        let mut dims = BTreeMap::<usize, BTreeSet<usize>>::new();
        for &(x, y) in batch.iter().filter(|&&pair| !self.table.is_settled(pair)) {
            let dim = self.job.options.dim_for(&[self.shapes[x], self.shapes[y]]);
            for item in [x, y] {
                dims.entry(item).or_default().insert(dim);
            }
        }
        let items: Vec<usize> = dims.keys().copied().collect();
        let mut bytes: f64 = items.iter().map(|&item| self.bytes(item)).sum();
        let mut held = std::mem::take(&mut self.held);
        held.retain(|item, _| {
            dims.contains_key(item) || {
                bytes += self.bytes(*item);
                bytes <= self.budget()
            }
        });
        let prepared = in_parallel(&items, self.workers(&items), |item| {
            let loaded = (!held.contains_key(item)).then(|| self.load(*item)).transpose()?;
            let prepared = loaded.as_ref().unwrap_or_else(|| &held[item]);
            prepare(prepared, self.job.method, &dims[item])?;
            Ok((prepared.notices(), loaded))
        })?;
        for (item, outcome) in items.into_iter().zip(prepared) {
            if let Some((notices, loaded)) = self.accept(item, outcome) {
                self.table.notices.extend(notices);
                held.extend(loaded.map(|prepared| (item, prepared)));
            }
        }
        self.held = held;
        Ok(())
    }

    fn solve_prepared(&mut self, batch: &[Pair]) -> Result<()> {
        let open: Vec<_> = batch.iter().copied().filter(|&p| !self.table.is_settled(p)).collect();
        let items: Vec<usize> = open.iter().flat_map(|&(x, y)| [x, y]).collect();
        let method = self.job.method;
        let solved = in_parallel(&open, self.workers(&items), |&(x, y)| {
            let entry = Entry::new(&compare(&self.held[&x], &self.held[&y], method)?, method);
            self.collection.record((x, y), entry);
            Ok(entry)
        })?;
        for (pair, outcome) in open.into_iter().zip(solved) {
            match outcome {
                Ok(entry) => drop(self.table.entries.insert(pair, entry)),
                Err(error) => drop(self.table.bad_pairs.insert(pair, error.to_string())),
            }
        }
        Ok(())
    }

    fn load(&self, item: usize) -> Result<Prepared<'a>> {
        Ok(Prepared::holding(Cow::Owned(self.collection.load(item)?), &self.job.options))
    }

    /// Notes a failure against its item.
    fn accept<T>(&mut self, item: usize, outcome: Result<T>) -> Option<T> {
        outcome.map_err(|error| self.table.bad_items.insert(item, error.to_string())).ok()
    }

    fn usable(&self) -> impl Iterator<Item = usize> {
        (0..self.shapes.len()).filter(|item| !self.table.bad_items.contains_key(item))
    }

    /// The bytes for prepared items, and as many again for the work in progress.
    fn budget(&self) -> f64 {
        self.job.memory * GIB / 2.0
    }

    /// An estimate for a prepared item: a few copies of its values, and its distances if it may
    /// keep them.
    fn bytes(&self, item: usize) -> f64 {
        let (rows, columns) = self.shapes[item];
        let options = &self.job.options;
        let keeps_distances =
            options.metric == Some(Metric::Geodesic) || columns > 8 && rows <= 8192;
        let width = 4 * columns + options.dim_for(&[(rows, columns)]).min(rows) + 8;
        let uses_gw = matches!(self.job.method, Method::Gw | Method::EntropicGw);
        let derived = if uses_gw { GwSpace::bytes(rows) } else { 0 };
        8.0 * rows as f64 * (width + if keeps_distances { rows } else { 0 }) as f64 + derived as f64
    }

    /// How many tasks on these items may run at once. A solver holds a few matrices of costs, but
    /// only up to a size beyond which it computes them as it goes.
    fn workers(&self, items: &[usize]) -> usize {
        let working = |&item: &usize| match self.job.method {
            Method::Sgw => self.bytes(item),
            Method::EntropicGw => self.bytes(item) + 48.0 * (self.shapes[item].0 as f64).powi(2),
            _ => self.bytes(item) + (16.0 * (self.shapes[item].0 as f64).powi(2)).min(2.0 * GIB),
        };
        ((self.budget() / items.iter().map(working).fold(1.0, f64::max)) as usize).max(1)
    }
}

fn prepare(item: &Prepared, method: Method, dims: &BTreeSet<usize>) -> Result<()> {
    match method {
        Method::Ot | Method::Sinkhorn | Method::Srw => item.ground().map(drop),
        Method::Sgw => item.space().map(drop),
        Method::Gw | Method::EntropicGw => item.space().map(|space| _ = space.stored_distances()),
        Method::Fserw | Method::Serw | Method::Erw => {
            dims.iter().try_for_each(|&dim| item.embedding(dim).map(drop))
        }
    }
}

/// Runs `task` on each of `jobs`, at most `workers` at a time, and fails only if cancelled.
///
/// A parallel iterator would let a waiting thread start more jobs than that. Here the threads
/// without a job only help with the loops inside the others' jobs.
fn in_parallel<J: Sync, R: Send>(
    jobs: &[J],
    workers: usize,
    task: impl Fn(&J) -> Result<R> + Sync,
) -> Result<Vec<Result<R>>> {
    let next = AtomicUsize::new(0);
    let lists = rayon::broadcast(|thread| {
        let mut done = Vec::new();
        while thread.index() < workers {
            checkpoint()?;
            let index = next.fetch_add(1, Ordering::Relaxed);
            match jobs.get(index).map(&task) {
                None => break,
                Some(Err(Error::Cancelled)) => return Err(Error::Cancelled),
                Some(outcome) => done.push((index, outcome)),
            }
        }
        Ok(done)
    });
    let mut done: Vec<_> =
        lists.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
    done.sort_unstable_by_key(|job| job.0);
    Ok(done.into_iter().map(|job| job.1).collect())
}
