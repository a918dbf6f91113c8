//! Storage for [`Wide`](crate::simd::Wide) kernels.

use std::ops::{Deref, DerefMut};

use crate::wide::WIDE;

const CACHE_LINE: usize = 64;

/// Vectors that start on a cache line. Any other start makes each load read two lines.
#[derive(Debug)]
pub struct Vectors<T> {
    storage: Vec<T>,
    first: usize,
}

impl<T: Copy> Vectors<T> {
    /// `count` vectors with `value` in every lane.
    pub fn filled(count: usize, value: T) -> Self {
        let spare = CACHE_LINE / size_of::<T>() - 1;
        let storage = vec![value; count * WIDE + spare];
        Self { first: storage.as_ptr().align_offset(CACHE_LINE).min(spare), storage }
    }
}

impl<T> Deref for Vectors<T> {
    type Target = [[T; WIDE]];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        self.storage[self.first..].as_chunks().0
    }
}

impl<T> DerefMut for Vectors<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.storage[self.first..].as_chunks_mut().0
    }
}
