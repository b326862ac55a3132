//! The kernel's instructions, appended one by one. An operation on constants is folded instead.

use lanec_ir::{
    Access, Align, Block, Builder, Flags, FloatPredicate, Function, Head, IntPredicate, Opcode, Operand, Ordering,
    Origin, Scope, Space, Type,
    eval::{Number, evaluate},
};
use smallvec::SmallVec;

#[derive(Debug)]
pub(crate) struct Code {
    pub func: Function,
    pub block: Block,
    pub origin: Origin,
    /// The freedoms of the float arithmetic that is being read.
    pub float_flags: Flags,
}

impl Code {
    pub fn new() -> Self {
        let mut func = Function::default();
        Self { block: func.new_block(), func, origin: Origin::UNKNOWN, float_flags: Flags::empty() }
    }

    #[inline]
    pub fn builder(&mut self) -> Builder<'_> {
        Builder { func: &mut self.func, block: self.block, origin: self.origin }
    }

    #[inline]
    pub fn op(&mut self, head: impl Into<Head>, ty: Type, sources: &[Operand]) -> Operand {
        let head = head.into();
        if sources.iter().all(|source| source.is_const())
            && let Some(folded) = self.fold(head, ty, sources)
        {
            return folded;
        }
        self.builder().op(head, ty, sources)
    }

    fn fold(&self, head: Head, ty: Type, sources: &[Operand]) -> Option<Operand> {
        let numbers: SmallVec<[Number; 3]> = sources.iter().filter_map(|&source| Number::of(source)).collect();
        evaluate(head, &numbers, &[ty], self.func.float_mode).ok()?.0.to_operand(ty)
    }

    /// An operation whose result has the type of its first source.
    #[inline]
    pub fn same<const N: usize>(&mut self, opcode: Opcode, sources: [Operand; N]) -> Operand {
        let ty = sources[0].ty();
        self.op(opcode.with_flags(if ty.is_float() { self.float_flags } else { Flags::empty() }), ty, &sources)
    }

    /// The same, with an integer constant for its second source.
    #[inline]
    pub fn with_int(&mut self, head: impl Into<Head>, left: Operand, right: i64) -> Operand {
        self.op(head, left.ty(), &[left, Operand::int(left.ty(), right)])
    }

    /// The same, with a float constant for its second source.
    pub fn with_float(&mut self, opcode: Opcode, left: Operand, right: f64) -> Operand {
        self.same(opcode, [left, Operand::float(left.ty(), right)])
    }

    /// `a * b + c`, fused if the flags allow.
    pub fn multiply_add(&mut self, a: Operand, b: Operand, c: Operand) -> Operand {
        if self.float_flags.contains(Flags::CONTRACT) {
            return self.same(Opcode::FMULADD, [a, b, c]);
        }
        let product = self.same(Opcode::FMUL, [a, b]);
        self.same(Opcode::FADD, [product, c])
    }

    /// The sum of the products of one or more pairs of floats.
    pub fn dot(&mut self, pairs: impl IntoIterator<Item = (Operand, Operand)>) -> Operand {
        let add = |sum, (a, b)| {
            Some(if let Some(sum) = sum { self.multiply_add(a, b, sum) } else { self.same(Opcode::FMUL, [a, b]) })
        };
        pairs.into_iter().fold(None, add).expect("a vector has lanes")
    }

    #[inline]
    pub fn icmp(&mut self, predicate: IntPredicate, left: Operand, right: Operand) -> Operand {
        self.op(Opcode::ICMP.with_aux(predicate as u32), Type::I1, &[left, right])
    }

    pub fn icmp_with(&mut self, predicate: IntPredicate, left: Operand, right: i64) -> Operand {
        self.icmp(predicate, left, Operand::int(left.ty(), right))
    }

    pub fn fcmp(&mut self, predicate: FloatPredicate, left: Operand, right: Operand) -> Operand {
        self.op(Opcode::FCMP.with_aux(predicate as u32), Type::I1, &[left, right])
    }

    pub fn fcmp_with(&mut self, predicate: FloatPredicate, left: Operand, right: f64) -> Operand {
        self.fcmp(predicate, left, Operand::float(left.ty(), right))
    }

    pub fn select(&mut self, condition: Operand, then: Operand, otherwise: Operand) -> Operand {
        match condition {
            Operand::TRUE => then,
            Operand::FALSE => otherwise,
            _ => self.builder().op(Opcode::SELECT, then.ty(), &[condition, then, otherwise]),
        }
    }

    /// The integer or float `source` as one of another width. An integer is widened with its sign if `signed`.
    #[inline]
    pub fn resize(&mut self, source: Operand, to: Type, signed: bool) -> Operand {
        let opcode = match (to.is_float(), source.ty().bits() > to.bits()) {
            _ if source.ty() == to => return source,
            (true, true) => Opcode::FPTRUNC,
            (true, false) => Opcode::FPEXT,
            (false, true) => Opcode::TRUNC,
            (false, false) if signed => Opcode::SEXT,
            (false, false) => Opcode::ZEXT,
        };
        self.op(opcode, to, &[source])
    }

    /// The same bits under another scalar type.
    pub fn bitcast(&mut self, source: Operand, to: Type) -> Operand {
        if source.is_const() { source.with_ty(to) } else { self.builder().cast(Opcode::BITCAST, to, source) }
    }

    /// The vector of these lanes, or the only one.
    pub fn pack(&mut self, lanes: &[Operand]) -> Operand {
        let [first, _, ..] = lanes else { return lanes[0] };
        self.builder().op(Opcode::BUILD, first.ty().vector(lanes.len() as u32), lanes)
    }

    /// Appends the lanes of a vector, or a scalar itself, to `lanes`.
    #[inline]
    pub fn unpack(&mut self, vector: Operand, lanes: &mut impl Extend<Operand>) {
        let ty = vector.ty();
        let lane = |index| {
            if ty.is_vector() {
                self.builder().op(Opcode::EXTRACT_LANE, ty.lane(), &[vector, Operand::i32(index)])
            } else {
                vector
            }
        };
        lanes.extend((0..ty.lanes().cast_signed()).map(lane));
    }

    pub fn fence(&mut self, space: Space, ordering: Ordering, scope: Scope) {
        let mut builder = self.builder();
        let head = builder.accessing(Opcode::FENCE, Access { ordering, scope, ..Access::new(space, 0, Align::BYTE) });
        builder.emit(head, &[], &[]);
    }
}
