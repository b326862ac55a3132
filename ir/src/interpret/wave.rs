//! The lanes of a wave, and the operations that they run together.

use super::{
    Datum, Interpreter,
    item::{Item, Stop},
    operation::combine,
};
use crate::{
    Block, Function, Graph, Inst, Opcode, Result, Table,
    analysis::{Dominators, Loops},
    eval,
};

/// A point in a function. Lanes that wait at a lesser one run first.
type Point = (usize, usize);

/// The order in which a wave runs blocks: each loop as a whole, and otherwise as they stand.
pub(super) struct Schedule {
    places: Table<Block, usize>,
    /// For the target of a backward edge, where lanes wait that have taken it.
    loop_ends: Table<Block, Point>,
}

pub(super) fn is_wave_operation(opcode: Opcode) -> bool {
    (Opcode::BALLOT..=Opcode::WAVE_EXCLUSIVE_SCAN).contains(&opcode)
}

pub(super) fn has_wave_operations(func: &Function) -> bool {
    func.all_insts().any(|inst| is_wave_operation(func.opcode(inst)))
}

impl Schedule {
    pub fn of(func: &Function) -> Self {
        let (mut dominators, mut loops) = (Dominators::default(), Loops::default());
        dominators.compute(func, Graph::Linear);
        loops.compute(func, Graph::Linear, &dominators);
        let mut schedule =
            Self { places: Table::filled(func.block_count(), 0), loop_ends: Table::filled(func.block_count(), (0, 0)) };
        for (place, &block) in loops.nested_order().iter().enumerate() {
            let size = loops.headed_by(block).map_or(1, |inner| loops.blocks(inner).len());
            schedule.places[block] = place;
            schedule.loop_ends[block] = (place + size - 1, usize::MAX - loops.depth(block) as usize);
        }
        schedule
    }
}

impl Interpreter<'_> {
    /// Runs the lanes of one wave until each has ended or stands at a barrier.
    pub(super) fn run_wave(&mut self, wave: &mut [Item]) -> Result<()> {
        loop {
            wave.iter_mut().try_for_each(|item| self.run_item(item))?;
            let points: Vec<_> = wave.iter().map(|item| self.waiting_point(item)).collect();
            let Some(first) = points.iter().flatten().min() else { return Ok(()) };
            let active: Vec<usize> = (0..wave.len()).filter(|&lane| points[lane].as_ref() == Some(first)).collect();
            if wave[active[0]].stop == Stop::Wave {
                let (func, inst) = self.next_inst(&wave[active[0]]);
                self.run_together(wave, &active, func, inst).map_err(|error| error.or_at(func.origin(inst)))?;
            }
            active.iter().for_each(|&lane| wave[lane].stop = Stop::Ready);
        }
    }

    /// Where `item` waits for other lanes, in each of its frames.
    fn waiting_point(&self, item: &Item) -> Option<Vec<Point>> {
        matches!(item.stop, Stop::Wave | Stop::Loop).then_some(())?;
        let points = item.frames.iter().enumerate().map(|(depth, frame)| {
            let schedule = self.bodies[frame.body].schedule.as_ref()?;
            let has_looped = item.stop == Stop::Loop && depth + 1 == item.frames.len();
            Some([
                (frame.body, 0),
                if has_looped { schedule.loop_ends[frame.block] } else { (schedule.places[frame.block], frame.next) },
            ])
        });
        Some(points.collect::<Option<Vec<_>>>()?.concat())
    }

    fn run_together(&self, wave: &mut [Item], active: &[usize], func: &Function, inst: Inst) -> Result<()> {
        let source = |index: usize| -> Vec<(usize, Datum)> {
            let operand = func.sources(inst).get(index);
            active.iter().filter_map(|&lane| Some((lane, self.read(&wave[lane], *operand?)))).collect()
        };
        let (values, selectors, ty) = (source(0), source(1), func.result(inst).ty());
        let fold = |takes: &dyn Fn(usize) -> bool| {
            let (head, taken) = (func[inst].combiner().into(), || values.iter().filter(|&&(lane, _)| takes(lane)));
            Datum::from_fn(ty, |index| {
                let lanes = taken().map(|(_, value)| value.lane(index));
                lanes.reduce(|sum, next| combine(func, head, sum?, next?)).unwrap_or(eval::identity(head.opcode, ty))
            })
        };
        for (position, &lane) in active.iter().enumerate() {
            let result = match func.opcode(inst) {
                Opcode::BALLOT => {
                    let bit = |(lane, truth): &(usize, Datum)| Ok(truth.frozen().bits()? << lane);
                    Datum::scalar(ty, values.iter().map(bit).sum::<Result<u64>>()?)
                }
                Opcode::READ_FIRST_LANE => values[0].1.clone(),
                Opcode::READ_LANE | Opcode::SHUFFLE_LANES => {
                    let chosen =
                        selectors[position].1.bits().ok().map(|lane| (lane % u64::from(self.wave_size)) as usize);
                    let value = values.iter().find(|&&(other, _)| Some(other) == chosen);
                    value.map_or(Datum::splat(ty, None), |(_, value)| value.clone())
                }
                Opcode::WAVE_REDUCE => {
                    let cluster = selectors[position].1.bits()? as usize;
                    fold(&|other| other.checked_div(cluster) == lane.checked_div(cluster))
                }
                Opcode::WAVE_SCAN => fold(&|other| other <= lane),
                _ => fold(&|other| other < lane),
            };
            wave[lane].finish(func, inst, [result]);
        }
        Ok(())
    }
}
