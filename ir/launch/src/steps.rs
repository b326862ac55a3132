//! The budget that ends a kernel which would never end itself.

/// A run used up its [`Steps`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the kernel did not end within {limit} steps")]
pub struct StepLimitReached {
    /// The budget that the run started with.
    pub limit: u64,
}

/// Counts a run's steps against a limit.
#[derive(Clone, Copy, Debug)]
pub struct Steps {
    limit: u64,
    taken: u64,
}

impl Steps {
    /// The limit of [`Steps::default`].
    pub const DEFAULT_LIMIT: u64 = 200_000_000;

    /// A budget of `limit` steps.
    pub fn new(limit: u64) -> Self {
        Self { limit, taken: 0 }
    }

    /// Counts `count` more steps.
    #[inline]
    pub fn take(&mut self, count: u64) -> Result<(), StepLimitReached> {
        self.taken = self.taken.saturating_add(count);
        if self.taken > self.limit { Err(StepLimitReached { limit: self.limit }) } else { Ok(()) }
    }

    /// The steps counted so far.
    pub fn taken(&self) -> u64 {
        self.taken
    }
}

impl Default for Steps {
    fn default() -> Self {
        Self::new(Self::DEFAULT_LIMIT)
    }
}
