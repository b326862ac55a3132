//! Appending instructions to blocks.

use crate::{
    Access, Block, CallSite, Flags, FloatPredicate, Function, Graph, Head, Inst, IntPredicate, Opcode, Operand, Origin,
    Type,
};
use smallvec::SmallVec;

/// Appends instructions to a block, exactly as asked.
///
/// It also serves to rebuild a block in one sweep: take the block's list, then [`keep`](Self::keep) each
/// instruction or emit others in its place.
#[derive(Debug)]
pub struct Builder<'a> {
    /// The function that is being built.
    pub func: &'a mut Function,
    /// The block that instructions go to.
    pub block: Block,
    /// The origin that they get.
    pub origin: Origin,
}

impl<'a> Builder<'a> {
    /// A builder that appends to `block`.
    #[inline]
    pub fn new(func: &'a mut Function, block: Block) -> Self {
        Self { func, block, origin: Origin::UNKNOWN }
    }

    /// Gives an empty function its entry block and parameters, which [`Function::params`] then returns.
    pub fn entry(func: &'a mut Function, params: &[Type]) -> Self {
        let block = func.new_block();
        let mut builder = Self::new(func, block);
        builder.inst(Opcode::PARAMS, params, &[]);
        builder
    }

    /// Lets `emit` append to `block`, ahead of its terminators and with their origin.
    pub fn before_end<T>(func: &mut Function, block: Block, emit: impl FnOnce(&mut Builder) -> T) -> T {
        let (origin, end) = (func.origin(func.terminator(block)), func.terminators_start(block));
        let terminators: SmallVec<[Inst; 2]> = func[block].insts.drain(end..).collect();
        let result = emit(&mut Builder { func, block, origin });
        func[block].insts.extend(terminators);
        result
    }

    /// Appends an instruction that exists already.
    #[inline]
    pub fn keep(&mut self, inst: Inst) {
        self.func[self.block].insts.push(inst);
    }

    /// Appends an instruction that defines `results`. Edges do not change, even if it is a terminator.
    #[inline]
    pub fn emit(&mut self, head: impl Into<Head>, results: &[Operand], sources: &[Operand]) -> Inst {
        let inst = self.func.new_inst(head, results, sources, self.origin);
        self.keep(inst);
        inst
    }

    /// Appends an instruction with a new value for each of `types`.
    pub fn inst(&mut self, head: impl Into<Head>, types: &[Type], sources: &[Operand]) -> Inst {
        let results: SmallVec<[Operand; 4]> = types.iter().map(|&ty| self.func.new_value(ty)).collect();
        self.emit(head, &results, sources)
    }

    /// Appends an instruction with one result of type `ty`, and gives that result.
    #[inline]
    pub fn op(&mut self, head: impl Into<Head>, ty: Type, sources: &[Operand]) -> Operand {
        let result = self.func.new_value(ty);
        self.emit(head, &[result], sources);
        result
    }

    /// Appends an instruction with two results, and gives them.
    #[inline]
    pub fn op2(&mut self, head: impl Into<Head>, types: [Type; 2], sources: &[Operand]) -> [Operand; 2] {
        let results = types.map(|ty| self.func.new_value(ty));
        self.emit(head, &results, sources);
        results
    }

    /// An operation whose result has the type of its one source.
    #[inline]
    pub fn unary(&mut self, head: impl Into<Head>, source: Operand) -> Operand {
        self.op(head, source.ty(), &[source])
    }

    /// An operation whose result has the type of the first of its two sources.
    #[inline]
    pub fn binary(&mut self, head: impl Into<Head>, left: Operand, right: Operand) -> Operand {
        self.op(head, left.ty(), &[left, right])
    }

    /// A [`binary`](Self::binary) operation whose second source is an integer constant.
    #[inline]
    pub fn binary_imm(&mut self, head: impl Into<Head>, left: Operand, right: i64) -> Operand {
        self.binary(head, left, Operand::int(left.ty().as_int(), right))
    }

    /// The conversion of `source` to `ty`, or `source` itself if it has that type.
    #[inline]
    pub fn cast(&mut self, head: impl Into<Head>, ty: Type, source: Operand) -> Operand {
        if source.ty() == ty { source } else { self.op(head, ty, &[source]) }
    }

    /// An integer comparison.
    #[inline]
    pub fn icmp(&mut self, predicate: IntPredicate, left: Operand, right: Operand) -> Operand {
        self.op(Opcode::ICMP.with_aux(predicate as u32), left.ty().with_lane(Type::I1), &[left, right])
    }

    /// A float comparison.
    #[inline]
    pub fn fcmp(&mut self, predicate: FloatPredicate, left: Operand, right: Operand) -> Operand {
        self.op(Opcode::FCMP.with_aux(predicate as u32), left.ty().with_lane(Type::I1), &[left, right])
    }

    /// `then` if `condition` holds, else `otherwise`.
    #[inline]
    pub fn select(&mut self, condition: Operand, then: Operand, otherwise: Operand) -> Operand {
        self.op(Opcode::SELECT, then.ty(), &[condition, then, otherwise])
    }

    /// The address `bytes` further on in the same object.
    pub fn offset_address(&mut self, address: Operand, bytes: u32) -> Operand {
        if bytes == 0 {
            return address;
        }
        if address.is_in_object() {
            return address.with_offset(address.offset().wrapping_add_unsigned(bytes));
        }
        let flags = Flags::INBOUNDS | Flags::NUW | Flags::NSW;
        self.binary_imm(Opcode::PTR_ADD.with_flags(flags), address, bytes.into())
    }

    /// The head of a memory instruction that makes `access`.
    #[inline]
    pub fn accessing(&mut self, opcode: impl Into<Head>, access: Access) -> Head {
        opcode.into().with_aux(self.func.accesses.push(access).as_u32())
    }

    /// A load of type `ty`.
    pub fn load(&mut self, ty: Type, address: Operand, access: Access) -> Operand {
        let head = self.accessing(Opcode::LOAD, access);
        self.op(head, ty, &[address])
    }

    /// A store.
    pub fn store(&mut self, address: Operand, value: Operand, access: Access) -> Inst {
        let head = self.accessing(Opcode::STORE, access);
        self.emit(head, &[], &[address, value])
    }

    /// A call, with the results that its signature gives.
    pub fn call(&mut self, site: CallSite, callee: Operand, arguments: &[Operand]) -> Inst {
        let types: SmallVec<[Type; 4]> = site.signature.results.iter().map(|result| result.ty).collect();
        let sources: SmallVec<[Operand; 8]> = [callee].iter().chain(arguments).copied().collect();
        let site = self.func.calls.push(site);
        self.inst(Opcode::CALL.with_aux(site.as_u32()), &types, &sources)
    }

    /// Adds a phi to `block` that takes undef from every predecessor so far. Edges that come later add
    /// sources, and [`set_phi_source`](Self::set_phi_source) sets them.
    pub fn phi(&mut self, block: Block, ty: Type) -> Inst {
        let result = self.func.new_value(ty);
        let phi = self.func.new_inst(Opcode::PHI, &[result], &[], self.origin);
        self.func.resize_sources(phi, self.func.preds_in(self.func.phi_graph(phi), block).len());
        self.func.sources_mut(phi).fill(Operand::undef(ty));
        self.func[block].phis.push(phi);
        phi
    }

    /// Makes `phi`, which is in `block`, take `source` when control comes from `from`.
    pub fn set_phi_source(&mut self, block: Block, phi: Inst, from: Block, source: Operand) {
        let index = self.func.pred_index(self.func.phi_graph(phi), from, block).expect("`from` is a predecessor");
        self.func.sources_mut(phi)[index] = source;
    }

    /// Appends a terminator, and adds a linear edge to each block that it names.
    pub fn terminate(&mut self, head: impl Into<Head>, sources: &[Operand]) -> Inst {
        for target in sources.iter().filter_map(|source| source.as_block()) {
            self.func.add_edge(Graph::Linear, self.block, target);
        }
        self.emit(head, &[], sources)
    }

    /// Ends the block with a jump.
    pub fn jump(&mut self, target: Block) -> Inst {
        self.terminate(Opcode::JUMP, &[Operand::block(target)])
    }

    /// Ends the block with a two-way branch.
    pub fn branch(&mut self, condition: Operand, then: Block, otherwise: Block) -> Inst {
        self.terminate(Opcode::BRANCH, &[condition, Operand::block(then), Operand::block(otherwise)])
    }

    /// Ends the block by returning `results`.
    pub fn ret(&mut self, results: &[Operand]) -> Inst {
        self.terminate(Opcode::RETURN, results)
    }
}
