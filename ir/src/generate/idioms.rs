//! Expressions that combiners look for, and that chance alone would seldom make.

use super::kernel::Generator;
use crate::{FloatPredicate, IntPredicate, Isa, Opcode, Operand, Type};

// Each is in postfix. `a`, `b` and `c` are values, `k` is any constant, `s` a count of bits, `m` a mask of low bits
// and `i` a float that holds a small integer. Other words are numbers, opcodes and predicates.
const INTEGER_IDIOMS: &[&str] = &[
    "a s lshr m and",
    "a s shl s ashr",
    "a s shl s lshr",
    "a m and s shl",
    "a s shl b add",
    "a b add s shl",
    "a s shl b m and or",
    "a m and b m and mul c add",
    "a s ashr b s ashr mul c add",
    "a s lshr k mul",
    "a m and k udiv",
    "a m and b m and 1 or urem",
    "a s ashr b s ashr 2 or -2 and sdiv",
    "a b and a -1 xor c and or",
    "a b xor c and b xor",
    "a k and b k and or",
    "a b -1 xor and",
    "a b -1 xor or",
    "a b xor -1 xor",
    "a b and c or",
    "a b or c or",
    "a b xor c xor",
    "a b xor c add",
    "a b add c add",
    "a k add k add",
    "a k add k mul",
    "a b sub b add",
    "a k smax k smin",
    "a k umin k umax",
    "a b smin c smin",
    "a b umax c umax",
    "a b umin c umax a b umax umin",
    "a b umax a b umin sub",
    "a ctpop b add",
    "a 0 eq -1 a ctlz select",
    "a b slt a b select",
    "a k ugt k a select",
    "a 0 slt 0 a sub a select",
    "a b ult c 1 add c select",
    "a b eq b c ne and a c select",
    "a k sgt a k slt or k 0 select",
    "a b add a ult -1 a b add select",
    "a m and 0 ne 1 0 select b sub",
    "a a s fshl b xor",
];
const FLOAT_IDIOMS: &[&str] = &[
    "a 0 maxnum 1 minnum 0 fadd",
    "a b fmul 1 minnum 0 maxnum 0 fadd",
    "a k maxnum k minnum 0 fadd",
    "a b minnum c minnum 0 fadd",
    "a fneg b fneg maxnum fneg c maxnum 0 fadd",
    "a fabs fneg b fmul",
    "a b fmul fneg c fadd",
    "a b fadd fneg",
    "a b fsub fabs",
    "a b fadd 2 fmul",
    "a b fmul k fmul",
    "a fneg b fabs c fneg fma",
    "a k c fma",
    "i i i fmuladd",
    "a b olt a b select",
    "a b uge a b select",
    "a 0 ogt a fneg b fabs select",
    "a b ord a b olt and a c select",
    "a fabs k one b c select",
    "a a floor fsub",
];

impl Generator<'_, '_, '_> {
    pub fn idiom(&mut self) {
        let ty = Some(self.choices.ty()).filter(|ty| ty.lane_bits() > 2).unwrap_or(Type::I32);
        let idiom = self.choices.among(if ty.is_float() { FLOAT_IDIOMS } else { INTEGER_IDIOMS });
        let (mut stack, mut named) = (Vec::new(), [None; 3]);
        for word in idiom.split(' ') {
            let value = match word.as_bytes() {
                &[letter @ b'a'..=b'c'] => *named[usize::from(letter - b'a')].get_or_insert_with(|| self.value(ty)),
                _ => self.term(word, ty).unwrap_or_else(|| self.apply(word, &mut stack)),
            };
            stack.push(value);
        }
        self.offer(stack[0]);
    }

    fn term(&mut self, word: &str, ty: Type) -> Option<Operand> {
        let mut count = || {
            let any = self.choices.below(ty.lane_bits());
            u64::from(self.choices.among(&[any, 8, 16, 24, any]) % ty.lane_bits().min(u64::BITS))
        };
        Some(match word {
            "s" => Operand::constant(ty, count()),
            "m" => Operand::constant(ty, (1 << count()) - 1),
            "k" => Some(self.choices.constant(ty)).filter(|it| it.as_const() != Some(0)).unwrap_or(number(ty, 1)),
            "i" => {
                let small = self.value(ty.with_lane(Type::int(3)));
                self.builder.op(Opcode::SITOFP, ty, &[small])
            }
            _ => number(ty, word.parse().ok()?),
        })
    }

    fn apply(&mut self, word: &str, stack: &mut Vec<Operand>) -> Operand {
        let Some(opcode) = Opcode::generic().find(|&opcode| Isa::GENERIC.info(opcode).name == word) else {
            let sources = stack.split_off(stack.len() - 2);
            return match (FloatPredicate::from_name(word), IntPredicate::from_name(word)) {
                (Some(predicate), _) if sources[0].ty().is_float() => {
                    self.builder.fcmp(predicate, sources[0], sources[1])
                }
                (_, predicate) => self.builder.icmp(predicate.expect("it names a predicate"), sources[0], sources[1]),
            };
        };
        let count = opcode.signature().and_then(|signature| signature.find('>')).expect("it has a signature");
        let sources = stack.split_off(stack.len() - count);
        let result = self.builder.op(opcode, sources[count - 1].ty(), &sources);
        if opcode == Opcode::FMA { self.clear_of_underflow(opcode, result) } else { result }
    }
}

fn number(ty: Type, number: i32) -> Operand {
    if ty.is_float() { Operand::float(ty, number.into()) } else { Operand::int(ty, number.into()) }
}
