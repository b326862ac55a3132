//! Loads through the constant cache and the fetch buffers (V17, V31).

use lanec_ir::{Error, Flags, Function, Head, Inst, Module, Opcode, Operand, Result, Space, Table, Value};
use lanec_r600_isa::{AluOp, limits, resource};

use super::survey::Survey;
use super::{Context, Dwords};
use crate::group::BUFFER_DWORDS;
use crate::interface::ARGUMENTS;
use crate::legal::FIRST_CONSTANT_BUFFER;
use crate::machine::{CACHED, Modified, Op, as_constant, constant};
use crate::swizzle::Swizzle;

/// The bytes of one constant, which a shader's fetch buffers are indexed by.
const CONSTANT_BYTES: u32 = 16;

/// The source that reads a dword of a constant buffer.
pub(super) fn cached(buffer: u32, dword: u32) -> Operand {
    constant(buffer * BUFFER_DWORDS + dword).with(CACHED)
}

/// Which fetch buffers each pointer may point into, as a bit for each.
///
/// Global memory, the object's constants and the arguments share address spaces but not addresses, so the buffer must
/// be known when compiling. A pointer that comes from other memory is taken to be global.
#[derive(Debug, Default)]
pub(super) struct Provenance {
    /// Empty where all is global.
    buffers: Table<Value, u8>,
}

impl Provenance {
    pub(super) fn compute(&mut self, func: &Function, module: &Module, survey: &Survey) -> Result<()> {
        self.buffers.reset(0, 0);
        if !survey.has_symbols && !survey.has_casts {
            return Ok(());
        }
        let mut is_mixed = survey.has_casts;
        for inst in func.all_insts() {
            for symbol in func.sources(inst).iter().filter_map(|source| source.as_symbol()) {
                let is_data = module[symbol]
                    .as_variable()
                    .is_some_and(|it| it.contents.is_some() && (it.constant || it.space == Space::CONSTANT));
                if !is_data && func.opcode(inst) != Opcode::CALL {
                    let message = format!(
                        "`{}` is not a constant that this module defines, so it has no address",
                        module[symbol].name
                    );
                    return Err(Error::unsupported(func.origin(inst), message));
                }
                is_mixed = true;
            }
        }
        if !is_mixed {
            return Ok(());
        }
        self.buffers.reset(func.value_bound(), 0);
        self.propagate(func);
        self.check_escapes(func)
    }

    /// Updates each instruction in order, and then again those that read a value that has grown.
    fn propagate(&mut self, func: &Function) {
        func.all_insts().for_each(|inst| _ = self.update(func, inst));
        let phis = func.blocks().flat_map(|block| func[block].phis.iter().copied());
        let mut grown: Vec<Inst> = phis.filter(|&phi| self.update(func, phi)).collect();
        if grown.is_empty() {
            return;
        }
        let mut uses: Vec<(Value, Inst)> =
            func.all_insts().flat_map(|user| func.source_values(user).map(move |value| (value, user))).collect();
        uses.sort_unstable();
        uses.dedup();
        while let Some(inst) = grown.pop() {
            for value in func.result_values(inst) {
                let later = &uses[uses.partition_point(|&(used, _)| used < value)..];
                let users = later.iter().take_while(|&&(used, _)| used == value).map(|&(_, user)| user);
                grown.extend(users.filter(|&user| self.update(func, user)));
            }
        }
    }

    /// Adds to the results of `inst` what its sources give them, and says whether that was new.
    fn update(&mut self, func: &Function, inst: Inst) -> bool {
        let sources = func.sources(inst);
        let union = |sources: &[Operand]| sources.iter().fold(0, |buffers, &source| buffers | self.of(source));
        let is_pointer = func.results(inst).first().is_some_and(|result| result.ty().is_pointer());
        let buffers = match func.opcode(inst) {
            Opcode::PTR_ADD => self.of(sources[0]),
            Opcode::SELECT => union(&sources[1..]),
            Opcode::PHI | Opcode::COPY | Opcode::FREEZE | Opcode::SPACE_CAST => union(sources),
            Opcode::BITCAST | Opcode::ADD | Opcode::SUB | Opcode::AND | Opcode::OR if union(sources) != 0 => {
                union(sources)
            }
            _ if !is_pointer => 0,
            // Constants can point only at each other.
            Opcode::LOAD if self.of(sources[0]) == 1 << resource::TEXT_BUFFER => 1 << resource::TEXT_BUFFER,
            _ => 1 << resource::GLOBAL_BUFFER,
        };
        let mut has_grown = false;
        for value in func.result_values(inst) {
            has_grown |= buffers & !self.buffers[value] != 0;
            self.buffers[value] |= buffers;
        }
        has_grown
    }

    /// A constant's address must not go where it would come back as a global one.
    fn check_escapes(&self, func: &Function) -> Result<()> {
        let stores = func.all_insts().filter(|&inst| func.opcode(inst) == Opcode::STORE);
        let mut stored = stores.map(|inst| (inst, func.sources(inst)[1])).filter(|(_, value)| value.ty().is_pointer());
        match stored.find(|&(_, value)| self.of(value) & 1 << resource::TEXT_BUFFER != 0) {
            Some((inst, _)) => {
                Err(Error::unsupported(func.origin(inst), "on R600 the address of a constant cannot be stored"))
            }
            None => Ok(()),
        }
    }

    fn of(&self, operand: Operand) -> u8 {
        match operand.as_value() {
            _ if operand.ty().is_pointer() && operand.ty().space() == ARGUMENTS => 1 << resource::ARGUMENT_BUFFER,
            Some(value) => self.buffers.get(value).copied().unwrap_or(1 << resource::GLOBAL_BUFFER),
            None if operand.as_symbol().is_some() => 1 << resource::TEXT_BUFFER,
            None => 0,
        }
    }

    /// The one buffer that `address` points into.
    fn buffer(&self, address: Operand) -> Option<u8> {
        match self.of(address) {
            0 => Some(resource::GLOBAL_BUFFER),
            buffers => buffers.is_power_of_two().then(|| buffers.ilog2() as u8),
        }
    }
}

impl Context<'_> {
    pub(super) fn load(&mut self, inst: Inst, space: Space) -> Result<()> {
        let [address] = self.input.args(inst);
        let (base, offset) = self.split_offset(address);
        let bank = u32::from(space.0.wrapping_sub(FIRST_CONSTANT_BUFFER));
        let (bank, buffer) = match space {
            Space::FLAT | Space::GLOBAL | Space::CONSTANT | ARGUMENTS => {
                let unknown =
                    || self.unsupported("a pointer that may be to a constant of the module or to other memory");
                let buffer = self.state.provenance.buffer(address).ok_or_else(unknown)?;
                ((buffer == resource::ARGUMENT_BUFFER).then_some(0), buffer)
            }
            _ if bank < limits::CONSTANT_BUFFERS => {
                (Some(bank), if self.is_kernel { resource::ARGUMENT_BUFFER } else { bank as u8 })
            }
            _ => return Err(self.unsupported(&format!("a load from address space {}", space.0))),
        };
        let mut index = self.get(base);
        if let (Some(bank), Some(start)) = (bank, as_constant(index)) {
            return self.load_cached(inst, bank, start.wrapping_add(offset));
        }
        match bank {
            Some(1..) if self.is_kernel => {
                return Err(self.unsupported("a kernel's indexed load from a constant buffer"));
            }
            _ if self.is_kernel => {}
            None => return Err(self.unsupported("a shader's load from global memory")),
            Some(_) if self.state.known.of(base).trailing_zeros() < CONSTANT_BYTES.ilog2() => {
                return Err(self.unsupported("an index into a constant buffer that is not in whole constants"));
            }
            Some(_) => index = self.alu(AluOp::Lshr, &[index, constant(CONSTANT_BYTES.ilog2())]),
        }
        let (head, result) = (self.input[inst].head(), self.input.result(inst));
        let results = self.new_dwords(result);
        self.fetch(Op::Fetch.opcode().with_aux(head.aux), &results, index, buffer, offset, result.ty().bytes().min(4));
        Ok(())
    }

    /// Reads `bytes` into each of `results`.
    pub(super) fn fetch(
        &mut self,
        head: Head,
        results: &[Operand],
        address: Operand,
        buffer: u8,
        offset: u32,
        bytes: u32,
    ) {
        let [buffer, offset, bytes, count] = [buffer.into(), offset, bytes, results.len() as u32].map(constant);
        let (address, swizzle) = (self.in_register(address), Swizzle::first(results.len()).operand());
        self.builder.emit(head, results, &[address, Operand::ABSENT, swizzle, buffer, offset, bytes, count]);
    }

    /// An address as a base and an offset that a fetch can add.
    fn split_offset(&self, address: Operand) -> (Operand, u32) {
        let split = self.made_by(address, Opcode::PTR_ADD).and_then(|([base, offset], flags)| {
            let offset = u16::try_from(offset.as_const()?).ok()?;
            (base.is_const() || flags.intersects(Flags::NUW | Flags::NSW | Flags::INBOUNDS))
                .then_some((base, offset.into()))
        });
        split.unwrap_or((address, 0))
    }

    fn load_cached(&mut self, inst: Inst, bank: u32, address: u32) -> Result<()> {
        let result = self.input.result(inst);
        let bytes = result.ty().bytes();
        if address.saturating_add(bytes) > limits::CONSTANT_BUFFER_BYTES {
            return Err(Error::limit(self.builder.origin, "the load lies outside its constant buffer"));
        }
        let mut dwords: Dwords = (0..bytes.div_ceil(4)).map(|index| cached(bank, address / 4 + index)).collect();
        if bytes < 4 {
            dwords[0] = self.alu(AluOp::BfeUint, &[dwords[0], constant(address % 4 * 8), constant(bytes * 8)]);
        }
        self.define(result, &dwords);
        Ok(())
    }
}
