//! Splitting stack slots into pieces, and keeping the pieces in SSA values.

mod rewrite;
mod survey;

use crate::{
    DeadCode, Tuning,
    ssa::{SsaBuilder, Variable},
};
use lanec_ir::{Function, Renames, Result, Slot, SlotKind, Stage, Type};
use std::ops::Range;
use survey::{Survey, Touch};

/// Bytes that only block copies and fills touch are kept in pieces of at most this size.
const WORD_BYTES: i64 = 4;

/// Bytes of a slot that every access takes whole or not at all.
#[derive(Clone, Copy, Debug)]
struct Piece {
    slot: Slot,
    start: i64,
    ty: Type,
    variable: Variable,
}

/// Promotes each slot whose address is used only to access it.
#[derive(Debug, Default)]
pub struct Promote {
    survey: Survey,
    /// The edges of all accesses. Each says whether the bytes up to the next are accessed, and as which type.
    cuts: Vec<Cut>,
    /// In order of slot and offset.
    pieces: Vec<Piece>,
    ssa: SsaBuilder,
    renames: Renames,
    dead_code: DeadCode,
}

#[derive(Clone, Copy, Debug)]
struct Cut {
    place: (Slot, i64),
    is_accessed: bool,
    ty: Option<Type>,
}

impl Promote {
    /// Promotes what it can, and says whether that was anything.
    ///
    /// An array with a varying index is promoted within [`Tuning::indexed_elements`], and read and written by selects.
    pub fn run(&mut self, func: &mut Function, tuning: &Tuning) -> Result<bool> {
        func.expect_stage(Stage::Generic, "promote")?;
        if !Self::has_work(func) {
            return Ok(false);
        }
        self.survey.run(func, tuning);
        let changed = func.slots.keys().any(|slot| self.survey.is_promoted(slot) && func[slot].size > 0);
        if !changed {
            return Ok(false);
        }
        self.ssa.start(func);
        self.cut();
        self.make_pieces();
        for touch in &self.survey.touches {
            for piece in &self.pieces[covered(&self.pieces, touch.slot, &touch.bytes)] {
                if touch.reads {
                    self.ssa.note_read(piece.variable, touch.block);
                }
                if touch.writes {
                    self.ssa.note_write(piece.variable, touch.block);
                }
            }
        }
        let has_phis = self.ssa.place_phis(func);
        self.rewrite(func);
        func.slots.iter_mut().filter(|&(slot, _)| self.survey.is_promoted(slot)).for_each(|(_, data)| data.size = 0);
        if has_phis {
            self.dead_code.run(func)?;
        }
        Ok(true)
    }

    /// Whether any slot still holds a variable.
    fn has_work(func: &Function) -> bool {
        func.slots.values().any(|slot| slot.size > 0 && slot.kind == SlotKind::Variable)
    }

    fn cut(&mut self) {
        let accesses = || self.survey.touches.iter().filter(|touch| !touch.is_marker);
        let edges = |touch: &Touch| [(touch.slot, touch.bytes.start), (touch.slot, touch.bytes.end)];
        self.cuts.clear();
        let unused = |place| Cut { place, is_accessed: false, ty: None };
        self.cuts.extend(accesses().flat_map(edges).map(unused));
        self.cuts.sort_unstable_by_key(|cut| cut.place);
        self.cuts.dedup_by_key(|cut| cut.place);
        for touch in accesses() {
            let [first, end] = edges(touch).map(|edge| self.cuts.partition_point(|cut| cut.place < edge));
            for cut in &mut self.cuts[first..end] {
                cut.is_accessed = true;
                let lane = touch.ty.map(Type::lane).filter(|&lane| !has_padding(lane));
                cut.ty = if end == first + 1 { touch.ty.or(cut.ty) } else { cut.ty.or(lane) };
            }
        }
        // A piece with padding would lose the bits that accesses of other types keep there.
        if self.cuts.iter().any(|cut| cut.ty.is_some_and(has_padding)) {
            for touch in accesses() {
                let [first, end] = edges(touch).map(|edge| self.cuts.partition_point(|cut| cut.place < edge));
                for cut in &mut self.cuts[first..end] {
                    cut.ty.take_if(|ty| has_padding(*ty) && touch.ty != Some(*ty));
                }
            }
        }
    }

    fn make_pieces(&mut self) {
        self.pieces.clear();
        for [cut, next] in self.cuts.array_windows().filter(|[cut, _]| cut.is_accessed) {
            let ((slot, mut start), end) = (cut.place, next.place.1);
            while start < end {
                let left = end - start;
                let ty = match cut.ty {
                    Some(ty) if (end - cut.place.1) % i64::from(ty.bytes()) == 0 => ty,
                    _ => Type::int(left.min(WORD_BYTES - start.rem_euclid(WORD_BYTES)) as u32 * u8::BITS),
                };
                self.pieces.push(Piece { slot, start, ty, variable: self.ssa.declare(ty) });
                start += i64::from(ty.bytes());
            }
        }
    }
}

/// Whether a value of type `ty` leaves part of its last byte unused.
fn has_padding(ty: Type) -> bool {
    !ty.bits().is_multiple_of(u8::BITS)
}

/// The places of the pieces that start within `bytes` of `slot`.
fn covered(pieces: &[Piece], slot: Slot, bytes: &Range<i64>) -> Range<usize> {
    let place = |offset| pieces.partition_point(|piece| (piece.slot, piece.start) < (slot, offset));
    place(bytes.start)..place(bytes.end)
}
