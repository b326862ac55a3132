//! Values that change by the same amount on each pass through a loop.

use crate::{
    analysis::{KnownBits, SimpleLoop},
    edit::folded,
};
use lanec_ir::{Builder, Flags, Function, Inst, Opcode, Operand, Type};
use smallvec::SmallVec;

/// How many operations deep a value is followed.
const MAX_DEPTH: u32 = 7;
const MAX_TERMS: usize = 6;

/// How a narrow value is widened to the width of its sum.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Extension {
    None,
    Signed,
    Unsigned,
}

/// A multiple of a counter, of something invariant, or of a counter times something invariant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Term {
    pub operand: Operand,
    pub extension: Extension,
    /// An invariant that it is multiplied by, or absent.
    pub factor: Operand,
    pub scale: i64,
}

/// A sum of terms and a constant, which wraps at the width of an address.
#[derive(Clone, Debug, Default)]
pub(super) struct Linear {
    pub terms: SmallVec<[Term; 3]>,
    pub constant: i64,
    /// How many operations in the loop compute it.
    pub operations: u32,
}

/// Reads the addresses of one loop as [`Linear`] sums.
pub(super) struct Reader<'a> {
    pub func: &'a Function,
    pub inner: &'a SimpleLoop<'a>,
    pub known: &'a KnownBits,
}

impl Reader<'_> {
    pub fn read(&self, address: Operand) -> Option<Linear> {
        let mut sum = Linear::default();
        let whole = Term { operand: address, extension: Extension::None, factor: Operand::ABSENT, scale: 1 };
        self.add(&mut sum, whole, 0)?;
        sum.terms.retain(|term| term.scale != 0);
        // Equal sums get equal lists, with the pointer first.
        sum.terms.sort_by_key(|term| (!term.operand.ty().is_pointer(), term.operand.as_value()));
        sum.constant = Operand::int(address.ty(), sum.constant).as_signed()?;
        Some(sum)
    }

    fn add(&self, sum: &mut Linear, term: Term, depth: u32) -> Option<()> {
        let Term { operand, extension, scale, .. } = term;
        if let (Some(bits), true) = (operand.as_const(), term.factor.is_absent() && !operand.ty().is_pointer()) {
            let number = if extension == Extension::Unsigned { bits as i64 } else { operand.as_signed()? };
            sum.constant = sum.constant.wrapping_add(number.wrapping_mul(scale));
            return Some(());
        }
        if operand.is_in_object() {
            sum.constant = sum.constant.wrapping_add(i64::from(operand.offset()).wrapping_mul(scale));
            return push(sum, Term { operand: operand.with_offset(0), ..term });
        }
        if self.inner.is_invariant(operand) {
            return push(sum, term);
        }
        if let Some(counter) = self.inner.induction(self.func, operand) {
            self.keeps_range(counter.update, extension).then_some(())?;
            return push(sum, term);
        }
        let inst = self.func.producer(operand).filter(|_| depth < MAX_DEPTH)?;
        let part = |operand, scale| Term { operand, scale, ..term };
        let extended = |operand, extension| Term { operand, extension, ..term };
        let parts: SmallVec<[Term; 2]> = match (self.func.opcode(inst), self.func.sources(inst)) {
            (Opcode::SEXT, &[x]) if extension != Extension::Unsigned => [extended(x, Extension::Signed)][..].into(),
            (Opcode::ZEXT, &[x]) if self.func[inst].flags.contains(Flags::NNEG) && extension != Extension::Unsigned => {
                [extended(x, Extension::Signed)][..].into()
            }
            (Opcode::ZEXT, &[x]) => [extended(x, Extension::Unsigned)][..].into(),
            (_, &[_, _]) if !self.keeps_range(inst, extension) => return None,
            (Opcode::ADD | Opcode::OR | Opcode::PTR_ADD, &[x, y]) => [part(x, scale), part(y, scale)].into(),
            (Opcode::SUB, &[x, y]) => [part(x, scale), part(y, scale.wrapping_neg())].into(),
            (Opcode::SHL, &[x, count]) => [part(x, scale.checked_shl(count.as_const()?.try_into().ok()?)?)][..].into(),
            (Opcode::MUL, &[x, k]) if k.is_const() => {
                let k = if extension == Extension::Unsigned { k.as_const()? as i64 } else { k.as_signed()? };
                [part(x, scale.wrapping_mul(k))][..].into()
            }
            (Opcode::MUL, &[x, y]) if term.factor.is_absent() => {
                let (operand, factor) = if self.inner.is_invariant(y) { (x, y) } else { (y, x) };
                self.inner.is_invariant(factor).then_some(())?;
                // The factor is widened as the term is, so no further extension may lie below.
                let is_extended = |inst| matches!(self.func.opcode(inst), Opcode::ZEXT | Opcode::SEXT);
                (extension == Extension::None || !self.func.producer(operand).is_some_and(is_extended)).then_some(())?;
                [Term { operand, factor, ..term }][..].into()
            }
            _ => return None,
        };
        sum.operations +=
            u32::from(!(self.func.opcode(inst) == Opcode::PTR_ADD && self.func.sources(inst)[1].is_const()));
        let widens_factor =
            |part: &Term| !part.factor.is_absent() && part.extension != extension && extension != Extension::None;
        parts.into_iter().try_for_each(|part| self.add(sum, Some(part).filter(|part| !widens_factor(part))?, depth + 1))
    }

    /// Whether the operation `inst` gives the same when its sources are widened first.
    fn keeps_range(&self, inst: Inst, extension: Extension) -> bool {
        let head = self.func[inst].head();
        (extension == Extension::None && head.opcode != Opcode::OR)
            || self.known.never_wraps(head, self.func.args(inst), extension == Extension::Signed)
    }
}

fn push(sum: &mut Linear, term: Term) -> Option<()> {
    match sum.terms.iter_mut().find(|known| Term { scale: term.scale, ..**known } == term) {
        Some(known) => known.scale = known.scale.wrapping_add(term.scale),
        None => sum.terms.push(term),
    }
    (sum.terms.len() <= MAX_TERMS).then_some(())
}

impl Term {
    /// Emits this term as an integer of type `ty`, with `operand` in place of its own.
    pub fn emit(self, builder: &mut Builder, operand: Operand, ty: Type) -> Operand {
        let widen = if self.extension == Extension::Unsigned { Opcode::ZEXT } else { Opcode::SEXT };
        let mut product = folded(builder, widen, ty, &[operand]);
        if !self.factor.is_absent() {
            let factor = folded(builder, widen, ty, &[self.factor]);
            product = folded(builder, Opcode::MUL, ty, &[product, factor]);
        }
        match u64::try_from(self.scale).ok().filter(|scale| scale.is_power_of_two()) {
            Some(scale) => folded(builder, Opcode::SHL, ty, &[product, Operand::int(ty, scale.ilog2().into())]),
            None => folded(builder, Opcode::MUL, ty, &[product, Operand::int(ty, self.scale)]),
        }
    }
}
