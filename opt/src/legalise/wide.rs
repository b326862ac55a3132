//! Integers of several words.

use super::{
    lowering::{Lowering, Operands},
    shape::{Extension, WORD},
};
use lanec_ir::{Flags, Head, IntPredicate, Opcode, Operand, Type};
use smallvec::smallvec;

const ZERO: Operand = Operand::i32(0);

impl Lowering<'_> {
    /// An operation on wide integers, if it is done word by word.
    pub fn wide(&mut self, head: Head, sources: &[Operand]) -> Option<Operands> {
        use Opcode as O;
        let (opcode, ty) = (head.opcode, sources[0].ty());
        let words: Operands = match opcode {
            O::AND | O::OR | O::XOR => {
                let (left, right) = self.word_pair(sources);
                left.into_iter().zip(right).map(|(left, right)| self.binary(opcode, left, right)).collect()
            }
            O::ADD | O::SUB => {
                let (left, right) = self.word_pair(sources);
                self.carry_chain(opcode == O::SUB, &left, &right, Operand::FALSE).0
            }
            O::UADD_OVERFLOW | O::USUB_OVERFLOW | O::ADD_CARRY | O::SUB_BORROW => {
                let (left, right) = self.word_pair(sources);
                let carry = sources.get(2).copied().unwrap_or(Operand::FALSE);
                let (sum, carry) =
                    self.carry_chain(matches!(opcode, O::USUB_OVERFLOW | O::SUB_BORROW), &left, &right, carry);
                return Some(smallvec![self.join_words(&sum), carry]);
            }
            O::MUL if ty == Type::I64 && self.is_signed_word_product(sources) => {
                let (left, right) = self.word_pair(sources);
                Operands::from_slice(&self.op2(O::SMUL_WIDE, Type::I32, &[left[0], right[0]]))
            }
            O::MUL => {
                let (left, right) = self.word_pair(sources);
                self.product(&left, &right, left.len())
            }
            O::UMULH | O::UMUL_WIDE => {
                let (left, right) = self.word_pair(sources);
                let product = self.product(&left, &right, left.len() * 2);
                let halves = product.chunks(left.len()).skip(usize::from(opcode == O::UMULH));
                return Some(halves.map(|half| self.join_words(half)).collect());
            }
            O::SHL | O::LSHR | O::ASHR => self.shift_words(opcode, sources[0], sources[1]),
            O::FSHL | O::FSHR => self.funnel_words(opcode, sources)?,
            O::BSWAP | O::BITREVERSE => {
                self.words(sources[0]).iter().rev().map(|&word| self.unary(opcode, word)).collect()
            }
            O::CTPOP | O::CTLZ | O::CTTZ => {
                let count = self.count_bits(head, sources[0]);
                return Some(smallvec![self.resize(count, ty, Extension::Zero)]);
            }
            O::ICMP => return Some(smallvec![self.compare_words(IntPredicate::from_aux(head.aux), sources)]),
            _ => return None,
        };
        Some(smallvec![self.join_words(&words)])
    }

    fn word_pair(&mut self, sources: &[Operand]) -> (Operands, Operands) {
        (self.words(sources[0]), self.words(sources[1]))
    }

    fn is_signed_word_product(&self, factors: &[Operand]) -> bool {
        factors.iter().all(|&factor| self.signed_bits(factor) <= WORD)
            && factors.iter().any(|&factor| self.unsigned_bits(factor) > WORD)
    }

    /// The sum or difference of two numbers and a carry, and the carry out.
    fn carry_chain(
        &mut self,
        subtracts: bool,
        left: &[Operand],
        right: &[Operand],
        mut carry: Operand,
    ) -> (Operands, Operand) {
        let [first, further] = match subtracts {
            true => [Opcode::USUB_OVERFLOW, Opcode::SUB_BORROW],
            false => [Opcode::UADD_OVERFLOW, Opcode::ADD_CARRY],
        };
        let step = |(&left, &right): (&Operand, &Operand)| {
            let sum;
            [sum, carry] = match carry {
                Operand::FALSE => self.op2(first, Type::I1, &[left, right]),
                _ if !subtracts && left == ZERO && right == ZERO => {
                    [self.resize(carry, Type::I32, Extension::Zero), Operand::FALSE]
                }
                _ => self.op2(further, Type::I1, &[left, right, carry]),
            };
            sum
        };
        (left.iter().zip(right).map(step).collect(), carry)
    }

    /// The lowest `count` words of a product.
    fn product(&mut self, left: &[Operand], right: &[Operand], count: usize) -> Operands {
        let mut total: Operands = smallvec![ZERO; count];
        for (row, &factor) in left.iter().enumerate().filter(|&(_, &factor)| factor != ZERO) {
            let mut carried = ZERO;
            for (column, &other) in right.iter().enumerate().take(count - row) {
                let place = row + column;
                if place + 1 == count {
                    let low = self.mul(factor, other);
                    let sum = self.add(total[place], carried);
                    total[place] = self.add(sum, low);
                    break;
                }
                // A product of two words and two more words still fit in two.
                let mut sum = Operands::from_slice(&self.op2(Opcode::UMUL_WIDE, Type::I32, &[factor, other]));
                for addend in [total[place], carried].into_iter().filter(|&addend| addend != ZERO) {
                    sum = self.carry_chain(false, &sum, &[addend, ZERO], Operand::FALSE).0;
                }
                (total[place], carried) = (sum[0], sum[1]);
            }
            if let Some(top) = total.get_mut(row + right.len()) {
                *top = carried;
            }
        }
        total
    }

    fn shift_words(&mut self, opcode: Opcode, shifted: Operand, count: Operand) -> Operands {
        let count = self.resize(count, Type::I32, Extension::Zero);
        let mut words = self.words(shifted);
        let top = words.len() - 1;
        let fill = if opcode == Opcode::ASHR { self.sign_mask(words[top]) } else { ZERO };
        // In this order each word takes bits from the next.
        if opcode == Opcode::SHL {
            words.reverse();
        }
        let within = if self.unsigned_bits(count) > WORD.ilog2() { self.and(count, WORD - 1) } else { count };
        let funnel_count = if count.is_const() { within } else { count };
        for index in 0..top {
            words[index] = match opcode {
                Opcode::SHL => self.ternary(Opcode::FSHL, words[index], words[index + 1], funnel_count),
                _ => self.ternary(Opcode::FSHR, words[index + 1], words[index], funnel_count),
            };
        }
        words[top] = self.binary(opcode, words[top], within);
        for bit in WORD.ilog2()..self.unsigned_bits(count).min((shifted.ty().bits() - 1).ilog2() + 1) {
            let chosen = self.and(count, 1 << bit);
            let (moves, distance) = (self.icmp(IntPredicate::Ne, chosen, 0), (1 << bit) / WORD as usize);
            for index in 0..=top {
                words[index] = self.select(moves, words.get(index + distance).copied().unwrap_or(fill), words[index]);
            }
        }
        if opcode == Opcode::SHL {
            words.reverse();
        }
        words
    }

    /// A funnel shift by a constant.
    fn funnel_words(&mut self, opcode: Opcode, sources: &[Operand]) -> Option<Operands> {
        let bits = sources[0].ty().bits();
        let count = sources[2].as_const().filter(|&count| count < bits.into())? as u32;
        let down = if opcode == Opcode::FSHL { bits - count } else { count };
        let (high, mut words) = self.word_pair(sources);
        words.extend(high.into_iter().chain([ZERO]));
        let pairs = words[(down / WORD) as usize..].windows(2).take((bits / WORD) as usize);
        Some(pairs.map(|pair| self.ternary(Opcode::FSHR, pair[1], pair[0], down % WORD)).collect())
    }

    fn count_bits(&mut self, head: Head, source: Operand) -> Operand {
        let mut words = self.words(source);
        if head.opcode == Opcode::CTPOP {
            return words.into_iter().fold(ZERO, |total, word| {
                let ones = if word == ZERO { ZERO } else { self.unary(head, word) };
                self.add(total, ones)
            });
        }
        // The word that is looked at last comes first.
        if head.opcode == Opcode::CTTZ {
            words.reverse();
        }
        let mut count = self.unary(head, words[0]);
        for &word in &words[1..] {
            let (beyond, is_zero) = (self.add(count, WORD), self.icmp(IntPredicate::Eq, word, 0));
            let within = self.unary(head.with_flags(Flags::NONZERO), word);
            count = self.select(is_zero, beyond, within);
        }
        count
    }

    fn compare_words(&mut self, predicate: IntPredicate, sources: &[Operand]) -> Operand {
        let (left, right) = self.word_pair(sources);
        if predicate.is_equality() {
            let difference = left.into_iter().zip(right).fold(ZERO, |all, (left, right)| {
                let difference = self.xor(left, right);
                self.or(all, difference)
            });
            return self.icmp(predicate, difference, 0);
        }
        // Low words that are at one end of their range decide nothing.
        let idle = match predicate.unsigned() {
            IntPredicate::Ult | IntPredicate::Uge => ZERO,
            _ => Operand::i32(-1),
        };
        let top = left.len() - 1;
        let first = right[..top].iter().take_while(|&&word| word == idle).count();
        let at = |index| if index == top { predicate } else { predicate.unsigned() };
        let lowest = self.icmp(at(first), left[first], right[first]);
        (first + 1..=top).fold(lowest, |lower, index| {
            let same = self.icmp(IntPredicate::Eq, left[index], right[index]);
            let here = self.icmp(at(index), left[index], right[index]);
            self.select(same, lower, here)
        })
    }
}
