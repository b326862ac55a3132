//! Read ports and bank swizzles (V12, V13).
//!
//! A group reads in three cycles, and each cycle fetches one register for each channel. A slot's bank swizzle says in
//! which cycle it reads each source. Sets of swizzles and of cycles are bit masks here.

use lanec_r600_isa::AluOp;

use crate::group::Read;

/// The index of slot T.
pub(crate) const TRANS: usize = 4;

const ALL_CYCLES: usize = 0b111;
const INTERPOLATION_SWIZZLE: u8 = 5;

/// The swizzles of one kind of slot.
struct Swizzles {
    /// For each swizzle, the cycle of each source.
    cycles: &'static [[usize; 3]],
    /// For each source and set of cycles, the swizzles that read it in one of those.
    within: [[u8; 8]; 3],
    /// For each set of sources, one swizzle for each way of reading those.
    distinct: [u8; 8],
    /// For each source, the swizzles that read the other two in one cycle.
    together: [u8; 3],
}

impl Swizzles {
    const fn new(cycles: &'static [[usize; 3]]) -> Self {
        let mut table = Self { cycles, within: [[0; 8]; 3], distinct: [0; 8], together: [0; 3] };
        let mut entry = 0;
        while entry < 8 * cycles.len() {
            let (set, swizzle) = (entry / cycles.len(), entry % cycles.len());
            let (mut source, mut alike) = (0, (1 << swizzle) - 1);
            while source < 3 {
                let cycle = cycles[swizzle][source];
                table.within[source][set] |= ((set >> cycle & 1) << swizzle) as u8;
                let others = [cycles[swizzle][(source + 1) % 3], cycles[swizzle][(source + 2) % 3]];
                table.together[source] |= ((others[0] == others[1]) as u8) << swizzle;
                alike &= if set >> source & 1 != 0 { reading_in(cycles, source, cycle) } else { u8::MAX };
                source += 1;
            }
            table.distinct[set] |= ((alike == 0) as u8) << swizzle;
            entry += 1;
        }
        table
    }

    #[inline]
    fn of(slot: usize) -> &'static Self {
        static VECTOR: Swizzles = Swizzles::new(&[[0, 1, 2], [0, 2, 1], [1, 2, 0], [1, 0, 2], [2, 0, 1], [2, 1, 0]]);
        static SCALAR: Swizzles = Swizzles::new(&[[2, 1, 0], [1, 2, 2], [2, 1, 2], [2, 2, 1]]);
        if slot == TRANS { &SCALAR } else { &VECTOR }
    }
}

/// The swizzles that read `source` in `cycle`.
const fn reading_in(cycles: &[[usize; 3]], source: usize, cycle: usize) -> u8 {
    match cycles {
        [] => 0,
        [first, rest @ ..] => (first[source] == cycle) as u8 | reading_in(rest, source, cycle) << 1,
    }
}

/// The swizzles of `set`, lowest first.
#[inline]
fn members(mut set: u8) -> impl Iterator<Item = u8> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as u8)?;
        set &= set - 1;
        Some(lowest)
    })
}

/// What an operation needs of the ports.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Needs {
    /// For each source that needs a port, its channel and above that one more than its register; else 0.
    registers: [u32; 3],
    /// The sets of sources that are forwarded and that are LDS queues.
    forwarded: u8,
    queued: u8,
    constants: u8,
    interpolates: bool,
}

impl Needs {
    #[inline]
    pub(crate) fn of(op: AluOp, reads: &[Read; 3]) -> Self {
        let interpolates = matches!(op, AluOp::InterpXy | AluOp::InterpZw);
        let mut needs = Self { registers: [0; 3], forwarded: 0, queued: 0, constants: 0, interpolates };
        for (source, &read) in reads.iter().enumerate() {
            match read {
                Read::Free => {}
                Read::Inline | Read::Literal(_) | Read::Cached(_) => needs.constants += 1,
                Read::Register(number, channel) => needs.registers[source] = (number + 1) << 2 | channel as u32,
                Read::Forwarded => needs.forwarded |= 1 << source,
                Read::Queue => needs.queued |= 1 << source,
            }
        }
        needs
    }

    /// The registers that take a port in `slot`. In a vector slot, a second source equal to the first does not.
    #[inline]
    fn registers(&self, slot: usize) -> [u32; 3] {
        let [first, second, third] = self.registers;
        [first, if second == first && slot != TRANS { 0 } else { second }, third]
    }
}

/// For each channel and cycle, the register that it fetches as [`Needs`] names it, or 0.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Ports([[u32; 3]; 4]);

impl Ports {
    /// The swizzles with which `slot` can read, less those that would take the same ports as another.
    #[inline(always)]
    fn candidates(&self, needs: &Needs, slot: usize) -> u8 {
        let swizzles = Swizzles::of(slot);
        if slot == TRANS && (needs.constants > 2 || needs.queued != 0) {
            return 0;
        }
        // In T the constants take the first cycles.
        let late = if slot == TRANS { ALL_CYCLES << needs.constants & ALL_CYCLES } else { ALL_CYCLES };
        let (mut possible, mut mattering) =
            (u8::MAX, needs.queued | if late == ALL_CYCLES { 0 } else { needs.forwarded });
        for (source, register) in needs.registers(slot).into_iter().enumerate() {
            let cycles = if register != 0 {
                mattering |= 1 << source;
                let [a, b, c] = self.0[register as usize % 4].map(|port| usize::from(port == 0 || port == register));
                (a | b << 1 | c << 2) & late
            } else if mattering >> source & 1 == 0 {
                continue;
            } else if needs.queued >> source & 1 != 0 {
                1
            } else {
                late
            };
            possible &= swizzles.within[source][cycles];
        }
        // Only T reads two sources in one cycle. They may then want one port for different registers.
        for source in (0..3).filter(|_| slot == TRANS) {
            let [one, other] = [1, 2].map(|distance| needs.registers[(source + distance) % 3]);
            if one != 0 && other != 0 && one != other && one % 4 == other % 4 {
                possible &= !swizzles.together[source];
            }
        }
        possible
            & if needs.interpolates {
                1 << INTERPOLATION_SWIZZLE
            } else {
                swizzles.distinct[usize::from(mattering % 8)]
            }
    }

    /// Lets `slot` read with a candidate `swizzle`.
    #[inline(always)]
    fn take(&mut self, needs: &Needs, slot: usize, swizzle: u8) {
        let cycles = &Swizzles::of(slot).cycles[usize::from(swizzle)];
        for (register, &cycle) in needs.registers(slot).into_iter().zip(cycles).filter(|&(register, _)| register != 0) {
            self.0[register as usize % 4][cycle] = register;
        }
    }

    /// Takes ports for `slot` among those that are free or shared, and gives its swizzle.
    #[inline(always)]
    pub(crate) fn serve(&mut self, needs: &Needs, slot: usize) -> Option<u8> {
        let swizzle = members(self.candidates(needs, slot)).next()?;
        self.take(needs, slot, swizzle);
        Some(swizzle)
    }

    /// Whether no channel would have to fetch more than three registers. Without that no swizzles help.
    pub(crate) fn may_serve(mut self, needs: &Needs) -> bool {
        needs.registers.into_iter().filter(|&register| register != 0).all(|register| {
            let ports = &mut self.0[register as usize % 4];
            ports.contains(&register) || {
                let spare = (0..3).find(|&cycle| ports[cycle] == 0 || ports[..cycle].contains(&ports[cycle]));
                spare.map(|cycle| ports[cycle] = register).is_some()
            }
        })
    }

    /// Swizzles with which all slots can read, and the ports that they take.
    pub(crate) fn search(slots: &[Option<Needs>; 5]) -> Option<(Self, [u8; 5])> {
        let mut swizzles = [0; 5];
        Some((Self::default().extend(slots, &mut swizzles)?, swizzles))
    }

    /// Searches from the last slot down, since T is the most constrained.
    fn extend(self, slots: &[Option<Needs>], swizzles: &mut [u8; 5]) -> Option<Self> {
        match slots {
            [] => Some(self),
            [rest @ .., None] => self.extend(rest, swizzles),
            [rest @ .., Some(needs)] => members(self.candidates(needs, rest.len())).find_map(|swizzle| {
                let mut taken = self;
                taken.take(needs, rest.len(), swizzle);
                swizzles[rest.len()] = swizzle;
                taken.extend(rest, swizzles)
            }),
        }
    }
}
