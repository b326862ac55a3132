//! One work-group: its waves take turns, and meet at barriers.

use crate::check::{Tickets, Visibility};
use crate::error::Fault;
use crate::memory::Global;
use crate::wave::{Machine, Status, Wave};

/// The memory that the waves of a group share.
pub(crate) struct Shared<'a> {
    pub global: Global<'a>,
    pub lds: Vec<u8>,
    pub visibility: Visibility,
}

/// Runs all waves to their end. A fault comes with the number of its wave.
pub(crate) fn run(waves: &mut [Wave], machine: &mut Machine, shared: &mut Shared) -> Result<(), (usize, Fault)> {
    loop {
        for wave in waves.iter_mut() {
            wave.run(machine, shared).map_err(|fault| (wave.index, fault))?;
        }
        if waves.iter().all(|wave| wave.status == Status::Ended) {
            return Ok(());
        }
        if waves.iter().all(|wave| wave.status != Status::Running) {
            pass_barrier(waves, shared);
        }
    }
}

/// A wave that has ended counts as having arrived, with nothing in flight.
fn pass_barrier(waves: &mut [Wave], shared: &mut Shared) {
    const ALL: Tickets = [u64::MAX; _];
    shared.visibility.pass_barrier(waves.iter_mut().map(|wave| wave.arrival.take().unwrap_or((ALL, ALL))));
    for wave in waves.iter_mut().filter(|wave| wave.status == Status::AtBarrier) {
        wave.status = Status::Running;
        wave.barriers += 1;
    }
}
