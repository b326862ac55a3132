//! Whether a load is sure to see a store that a barrier put before it (H4, H5).
//!
//! Fences leave no trace in machine code, so a barrier without waits is no fault by itself. It becomes one when
//! another wave then loads what was stored. Stores are known by the address of each of their dwords.

use std::ops::Range;

use hashbrown::HashMap;

use super::{Queue, Tickets};
use crate::error::Fault;

const DWORD: usize = 4;

/// The wave that makes an access.
#[derive(Clone, Copy)]
pub(crate) struct Accessor {
    pub wave: usize,
    /// The barriers that had passed when the wave last emptied its cache; the maximum if this access goes round it.
    pub acquired: u64,
    /// The access's own tickets.
    pub tickets: Tickets,
}

#[derive(Clone, Copy)]
struct Store {
    wave: u8,
    queue: Queue,
    ticket: u64,
    /// The barriers that had passed.
    epoch: u64,
}

/// The stores of one work-group.
pub(crate) struct Visibility {
    /// The barriers that have passed.
    pub epoch: u64,
    /// Whether the waves may sit on two compute units, and so have separate caches.
    separate_caches: bool,
    /// What each wave had waited for at the last barrier.
    released: Vec<Tickets>,
    /// Whether some wave came to the last barrier with an LDS access in flight.
    lds_unreleased: bool,
    lds: Vec<Option<Store>>,
    global: HashMap<u64, Store>,
}

impl Visibility {
    pub fn new(waves: usize, lds_bytes: usize, separate_caches: bool) -> Self {
        let lds = vec![None; if waves > 1 { lds_bytes.div_ceil(DWORD) } else { 0 }];
        Self { epoch: 0, separate_caches, released: Vec::new(), lds_unreleased: false, lds, global: HashMap::new() }
    }

    /// Passes a barrier. For each wave, `arrivals` has what it had issued and what it had waited for.
    pub fn pass_barrier(&mut self, arrivals: impl Iterator<Item = (Tickets, Tickets)>) {
        self.epoch += 1;
        self.released.clear();
        self.lds_unreleased = false;
        for (issued, retired) in arrivals {
            self.lds_unreleased |= issued[Queue::Lds as usize] > retired[Queue::Lds as usize];
            self.released.push(retired);
        }
    }

    fn store(&self, accessor: &Accessor, queue: Queue) -> Store {
        Store { wave: accessor.wave as u8, queue, ticket: accessor.tickets[queue as usize], epoch: self.epoch }
    }

    #[inline]
    pub fn note_lds_store(&mut self, bytes: Range<usize>, accessor: &Accessor) {
        // Waves may share a dword by its bytes without a race.
        let store = (bytes.len() >= DWORD).then(|| self.store(accessor, Queue::Lds));
        if let Some(stores) = self.lds.get_mut(bytes.start / DWORD..bytes.end.div_ceil(DWORD)) {
            stores.fill(store);
        }
    }

    pub fn note_global_store(&mut self, address: u64, size: usize, accessor: &Accessor, queue: Queue) {
        let store = self.store(accessor, queue);
        dwords(address, size).for_each(|address| _ = self.global.insert(address, store));
    }

    /// Whether another wave made the store, before a barrier that both have passed.
    fn is_ordered_before(&self, store: &Store, accessor: &Accessor) -> bool {
        store.epoch < self.epoch && usize::from(store.wave) != accessor.wave
    }

    fn check_released(&self, store: &Store, address: u64) -> Result<(), Fault> {
        if store.ticket <= self.released[usize::from(store.wave)][store.queue as usize] {
            return Ok(());
        }
        Err(Fault::Stale { address, cause: "another wave came to the barrier without waiting for its store (H4)" })
    }

    #[inline]
    pub fn check_lds_load(&self, bytes: Range<usize>, accessor: &Accessor) -> Result<(), Fault> {
        if !self.lds_unreleased {
            return Ok(());
        }
        let stores = self.lds.get(bytes.start / DWORD..bytes.end.div_ceil(DWORD)).into_iter().flatten().flatten();
        let mut stores = stores.filter(|store| self.is_ordered_before(store, accessor));
        stores.try_for_each(|store| self.check_released(store, bytes.start as u64))
    }

    /// Within one compute unit, accesses reach the shared cache in order and need neither wait nor invalidation.
    #[inline]
    pub fn check_global_load(&self, address: u64, size: usize, accessor: &Accessor) -> Result<(), Fault> {
        if self.epoch == 0 || !self.separate_caches {
            return Ok(());
        }
        let stores = dwords(address, size).filter_map(|address| self.global.get(&address));
        for store in stores.filter(|store| self.is_ordered_before(store, accessor)) {
            self.check_released(store, address)?;
            if accessor.acquired <= store.epoch {
                let cause =
                    "another wave stored there, and this one has not invalidated its cache since the barrier (H4)";
                return Err(Fault::Stale { address, cause });
            }
        }
        Ok(())
    }

    pub fn check_scalar_load(&self, address: u64, size: usize, wave: usize) -> Result<(), Fault> {
        let mut stores = dwords(address, size).filter_map(|address| self.global.get(&address));
        if stores.any(|store| store.epoch < self.epoch || usize::from(store.wave) == wave) {
            return Err(Fault::Stale { address, cause: "the scalar cache does not see the kernel's own stores (H5)" });
        }
        Ok(())
    }
}

fn dwords(address: u64, size: usize) -> impl Iterator<Item = u64> {
    (0..size as u64).step_by(DWORD).map(move |offset| address.wrapping_add(offset))
}
