//! Fetch clauses (V19), and the control-flow words that write memory or export.

use lanec_ir::{Inst, Operand, Result};
use lanec_r600_isa::limits::{FETCH_CLAUSE_LENGTH, SCRATCH_ELEMENTS};
use lanec_r600_isa::{
    BufferFetch, Channel, Component, Control, Export, ExportTarget, Fetch, Flow, FlowOp, Format, Gpr, Rat, RatOp,
    Sample, SampleOp, ScratchRead, ScratchWrite, resource,
};

use super::Emission;
use crate::machine::{Op, SWIZZLE, as_constant, fact, width};
use crate::select::OFFSET_BITS;
use crate::swizzle::Swizzle;

/// The open fetch clause.
#[derive(Default)]
pub(super) struct FetchClause {
    length: usize,
    /// A bit for each register that it has written.
    written: u128,
}

impl Emission<'_> {
    /// An immediate that fits in `bits` bits.
    fn immediate<T: TryFrom<u32>>(&self, operand: Operand, bits: u32) -> Result<T> {
        let number =
            as_constant(operand).filter(|number| number >> bits == 0).and_then(|number| number.try_into().ok());
        number.ok_or_else(|| self.invalid("an immediate operand is missing or out of range"))
    }

    /// The row of a table that an immediate names.
    fn choice<T: Copy>(&self, operand: Operand, table: &[T]) -> Result<T> {
        table
            .get(self.immediate::<usize>(operand, 8)?)
            .copied()
            .ok_or_else(|| self.invalid("an immediate names no operation"))
    }

    /// A register whose data starts in channel X.
    fn whole_register(&self, operand: Operand) -> Result<Gpr> {
        match self.register(operand)? {
            (gpr, Channel::X) => Ok(gpr),
            _ => Err(self.invalid("this operand must start in channel X")),
        }
    }

    /// The last element of scratch memory after `base`.
    fn scratch_limit(&self, base: u16) -> u16 {
        let elements = self.func.facts.get(fact::SCRATCH_ELEMENTS).unwrap_or(0).min(SCRATCH_ELEMENTS.into());
        (elements as u16).saturating_sub(base + 1)
    }

    pub(super) fn fetch(&mut self, inst: Inst, op: Op) -> Result<()> {
        self.close_alu_clause();
        let fetch = self.fetch_instruction(inst, op)?;
        let waits = op == Op::ReadScratch && self.is_writing;
        let depends = fetch.source().is_some_and(|(gpr, _)| self.fetch.written >> gpr.0 & 1 != 0);
        if waits || depends || self.fetch.length == FETCH_CLAUSE_LENGTH {
            self.close_fetch_clause();
        }
        if waits {
            self.wait_for_writes();
        }
        self.fetch.length += 1;
        self.fetch.written |= 1 << fetch.destination().0.0;
        self.out.fetch_words.extend(fetch.encode(self.processor));
        Ok(())
    }

    fn fetch_instruction(&self, inst: Inst, op: Op) -> Result<Fetch> {
        let (sources, [result]) =
            (self.func.sources(inst), *self.func.results(inst).first_chunk().unwrap_or(&[Operand::ABSENT]));
        let (gpr, first) = self.register(result)?;
        let relative = Swizzle::of(sources[SWIZZLE]).0;
        let swizzle = std::array::from_fn(|channel| {
            let index = channel.checked_sub(first as usize).filter(|&index| index < width(result.ty()));
            index.map_or(Component::Masked, |index| relative[index])
        });
        Ok(match (op, &sources[SWIZZLE + 1..]) {
            (Op::Fetch, &[buffer, offset, bytes, count]) if self.func.results(inst).len() == 1 => {
                let format = Format { bytes: self.immediate(bytes, 3)?, count: self.immediate(count, 3)? };
                let format = Some(format)
                    .filter(|format| format.exists())
                    .ok_or_else(|| self.invalid("no fetch has this format"))?;
                let (address, address_channel) = self.register(sources[0])?;
                let (buffer, offset) = (self.immediate(buffer, 8)?, self.immediate(offset, 16)?);
                Fetch::Buffer(BufferFetch { buffer, address, address_channel, offset, format, gpr, swizzle })
            }
            (Op::ReadScratch, &[element]) => {
                let index = (!sources[0].is_absent()).then(|| self.register(sources[0])).transpose()?;
                let base = self.immediate(element, SCRATCH_ELEMENTS.ilog2())?;
                Fetch::Scratch(ScratchRead { base, index, limit: self.scratch_limit(base), gpr, swizzle })
            }
            (Op::Sample, &[op, texture, sampler, offsets, normalised, coordinates]) => {
                let offsets: u32 = self.immediate(offsets, 3 * OFFSET_BITS as u32)?;
                Fetch::Sample(Sample {
                    op: self.choice(op, SampleOp::ALL)?,
                    resource: self.immediate(texture, 8)?,
                    sampler: self.immediate(sampler, 5)?,
                    coordinates: self.whole_register(coordinates)?,
                    coordinate_swizzle: Component::IDENTITY,
                    normalised: self.immediate(normalised, 4)?,
                    offsets: std::array::from_fn(|axis| (offsets >> (axis * OFFSET_BITS)) as u8 % (1 << OFFSET_BITS)),
                    gpr,
                    swizzle,
                })
            }
            _ => return Err(self.invalid("a fetch must be scheduled before it is emitted")),
        })
    }

    pub(super) fn close_fetch_clause(&mut self) {
        if self.fetch.length != 0 {
            let length = std::mem::take(&mut self.fetch).length;
            let address = (self.out.fetch_words.len() - 2 * length) as u32;
            self.out.controls.push(Control::Flow(Flow {
                address,
                count: length as u8 - 1,
                ..Flow::new(FlowOp::TextureClause)
            }));
        }
    }

    /// No scratch write is left open across a branch, so that each path knows of its own.
    pub(super) fn wait_for_writes(&mut self) {
        if std::mem::take(&mut self.is_writing) {
            self.push_flow(FlowOp::WaitAck);
        }
    }

    pub(super) fn write(&mut self, inst: Inst, op: Op) -> Result<()> {
        self.close_clauses();
        let control = match (op, self.func.sources(inst)) {
            (Op::Rat, &[index, op, mask, returns, data]) => {
                let (op, returns) = (self.choice(op, RatOp::ALL)?, self.immediate::<u8>(returns, 1)? != 0);
                let cacheless = matches!(op, RatOp::StoreRaw | RatOp::StoreDword) && !returns;
                let (data, index, mask) =
                    (self.whole_register(data)?, self.whole_register(index)?, self.immediate(mask, 4)?);
                Control::Rat(Rat {
                    op,
                    returns,
                    id: resource::GLOBAL_RAT,
                    data,
                    mask,
                    index,
                    cacheless,
                    acknowledged: returns,
                })
            }
            (Op::WriteScratch, &[index, element, mask, data]) => {
                let index = (!index.is_absent()).then(|| self.whole_register(index)).transpose()?;
                let (base, mask) = (self.immediate(element, SCRATCH_ELEMENTS.ilog2())?, self.immediate(mask, 4)?);
                self.is_writing = true;
                Control::Scratch(ScratchWrite {
                    base,
                    index,
                    limit: self.scratch_limit(base),
                    data: self.register(data)?.0,
                    mask,
                })
            }
            (Op::Export, &[target, base, swizzle, data]) => Control::Export(Export {
                target: self.choice(target, &ExportTarget::ALL)?,
                base: self.immediate(base, 13)?,
                gpr: self.whole_register(data)?,
                swizzle: Swizzle::of(swizzle).0,
                done: false,
            }),
            _ => return Err(self.invalid("a write must be scheduled before it is emitted")),
        };
        self.out.controls.push(control);
        if matches!(control, Control::Rat(rat) if rat.returns) {
            self.is_writing = true;
            self.wait_for_writes();
        }
        Ok(())
    }

    /// Marks the last export of each kind.
    pub(super) fn finish_exports(&mut self) {
        let mut seen = [false; ExportTarget::ALL.len()];
        for control in self.out.controls.iter_mut().rev() {
            if let Control::Export(export) = control {
                export.done = !std::mem::replace(&mut seen[export.target as usize], true);
            }
        }
    }
}
