//! Writes out a function whose sizes are settled: its bytes and, on request, text that assembles to them.

use std::fmt::{self, Display, Write};

use cranelift_entity::EntityRef;
use lanec_arm_isa::{Encoded, Instruction, Op, reg};
use lanec_ir::{Module, Operand};

use super::assembler::{Assembler, Fixed, Label, Mark, Reference, literal_bytes};
use super::relax::PC_AHEAD;
use super::{Bytes, Referent, Relocation, RelocationKind};
use crate::object::Address;

pub(super) struct Writer<'a> {
    pub assembler: &'a Assembler,
    pub module: &'a Module,
    pub out: &'a mut Bytes,
}

impl Writer<'_> {
    pub fn write(mut self) {
        let assembler = self.assembler;
        let mut relocated = assembler.relocated.iter().copied();
        let mut written = 0;
        for placed in &assembler.marks {
            assembler.fixed[written..placed.after as usize].iter().for_each(|fixed| self.fixed(fixed, &mut relocated));
            written = placed.after as usize;
            self.mark(&placed.mark);
        }
        assembler.fixed[written..].iter().for_each(|fixed| self.fixed(fixed, &mut relocated));
        self.out.labels.extend(assembler.exported.iter().map(|(name, label)| (name.clone(), assembler.labels[*label])));
    }

    fn offset(&self) -> u32 {
        self.out.bytes.len() as u32
    }

    #[inline]
    fn line(&mut self, text: fmt::Arguments) {
        if let Some(assembly) = &mut self.out.assembly {
            writeln!(assembly, "{text}").expect("a string takes any text");
        }
    }

    #[inline]
    fn instruction(&mut self, instruction: &Instruction, encoded: Encoded, symbol: Option<&dyn Display>) {
        self.out.bytes.extend(encoded.bytes());
        self.out.statistics.instructions += 1;
        self.out.statistics.hardware_loops += u32::from(matches!(instruction.op, Op::LE | Op::LETP));
        self.out.statistics.tail_predicated_loops += u32::from(instruction.op == Op::LETP);
        if self.out.assembly.is_some() {
            let text = encoded.text(instruction);
            self.line(format_args!("\t{}", symbol.map_or(text, |symbol| text.with_symbol(symbol))));
        }
    }

    fn plain(&mut self, op: Op, operands: &[i32]) {
        let instruction = Instruction::new(op, operands);
        self.instruction(&instruction, instruction.encode().expect("these operands always fit"), None);
    }

    #[inline]
    fn fixed(&mut self, fixed: &Fixed, relocated: &mut impl Iterator<Item = Operand>) {
        let Some(kind) = fixed.relocation else { return self.instruction(&fixed.instruction, fixed.encoded, None) };
        let address = relocated.next().expect("each relocation has an address");
        let referent = self.relocate(kind, address);
        let address = Address { name: referent.name(self.module), offset: address.offset().into() };
        let part = match kind {
            RelocationKind::LowHalf => "#:lower16:",
            RelocationKind::HighHalf => "#:upper16:",
            _ => "",
        };
        self.instruction(&fixed.instruction, fixed.encoded, Some(&format_args!("{part}{address}")));
    }

    fn relocate(&mut self, kind: RelocationKind, address: Operand) -> Referent {
        let referent = match address.as_external() {
            Some(external) => Referent::External(self.assembler.externals[external.index()].clone()),
            None => Referent::Symbol(address.as_symbol().expect("only symbols are relocated")),
        };
        self.out.relocations.push(Relocation { offset: self.offset(), kind, referent: referent.clone() });
        referent
    }

    fn data(&mut self, bytes: &[u8]) {
        let range = self.offset()..self.offset() + bytes.len() as u32;
        self.out.bytes.extend_from_slice(bytes);
        match self.out.data.last_mut() {
            Some(last) if last.end == range.start => last.end = range.end,
            _ => self.out.data.push(range),
        }
    }

    fn bytes(&mut self, bytes: &[u8], is_code: bool) {
        if is_code {
            self.out.bytes.extend_from_slice(bytes);
        } else if !bytes.is_empty() {
            self.data(bytes);
        }
        for run in bytes.chunk_by(u8::eq) {
            self.line(format_args!("\t.space {}, {}", run.len(), run[0]));
        }
    }

    fn mark(&mut self, mark: &Mark) {
        match *mark {
            Mark::Label(label) => {
                let name = self.assembler.name(label);
                self.line(format_args!("{name}:"));
            }
            Mark::Align { is_code, .. } => {
                let size = mark.size(self.offset()) as usize;
                let zeros = if is_code && self.out.data.last().is_none_or(|last| last.end < self.offset()) {
                    size % 2
                } else {
                    size
                };
                self.bytes(&vec![0; zeros], false);
                (0..(size - zeros) / 2).for_each(|_| self.plain(Op::NOP, &[]));
            }
            Mark::Note(note) => self.out.notes.push((self.offset(), note)),
            Mark::Bytes { ref bytes, is_code } => self.bytes(bytes, is_code),
            Mark::Distance(_) => unreachable!("relaxing has settled it"),
            Mark::Reference(ref reference) => self.reference(reference),
            Mark::Literal(literal) => self.literal(literal),
            Mark::Table { index, ref targets, entry_bytes } => self.table(index, targets, entry_bytes.into()),
        }
    }

    fn reference(&mut self, reference: &Reference) {
        let instruction = reference.aimed(self.offset(), self.assembler.labels[reference.target]);
        if let Some((prefix, encoded)) = &reference.prefix {
            self.instruction(prefix, *encoded, None);
            self.out.reverted_loops.extend(reference.loop_end);
        }
        if let Some(condition) = reference.skipped_if {
            self.plain(Op::B_COND, &[condition as i32, i32::from(reference.size) - 2]);
        }
        let encoded = if reference.size == 4 { instruction.encode_wide() } else { instruction.encode() };
        let (encoded, label) = (encoded.expect("relaxation checked its range"), self.assembler.name(reference.target));
        match reference.addend {
            0 => self.instruction(&instruction, encoded, Some(&label)),
            addend => self.instruction(&instruction, encoded, Some(&format_args!("{label}{addend:+}"))),
        }
    }

    fn literal(&mut self, literal: Operand) {
        if let Some(bits) = literal.as_const() {
            let size = literal_bytes(literal) as usize;
            self.data(&bits.to_le_bytes()[..size]);
            return self.line(format_args!("\t.{size}byte {bits:#x}"));
        }
        let referent = self.relocate(RelocationKind::Word, literal);
        self.data(&literal.offset().to_le_bytes());
        let address = Address { name: referent.name(self.module), offset: literal.offset().into() };
        self.line(format_args!("\t.4byte {address}"));
    }

    fn table(&mut self, index: u8, targets: &[Label], entry_bytes: usize) {
        let start = self.offset() + PC_AHEAD;
        self.plain(if entry_bytes == 1 { Op::TBB } else { Op::TBH }, &[reg::PC.into(), index.into()]);
        let directive = if entry_bytes == 1 { "byte" } else { "short" };
        for &target in targets {
            let (halfwords, name) = ((self.assembler.labels[target] - start) / 2, self.assembler.name(target));
            self.data(&halfwords.to_le_bytes()[..entry_bytes]);
            self.line(format_args!("\t.{directive} {halfwords} @ {name}"));
        }
        if self.offset() % 2 == 1 {
            self.data(&[0]);
            self.line(format_args!("\t.byte 0"));
        }
    }
}
