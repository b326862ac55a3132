//! Assembly text.

use std::fmt::{self, Display, Formatter};

use crate::limits::LINE_CONSTANTS;
use crate::{
    Alu, AluFlags, AluOp, Channel, Component, Control, Fetch, Flow, FlowOp, Gpr, Group, Object, ObjectError, Predicate,
    Program, RatOp, Select, Source,
};

/// The text of every function and constant in an object. Each clause is listed under the word that runs it, and a
/// literal that holds a constant's address shows as its offset in `.text`.
pub fn disassemble(object: &Object) -> Result<String, ObjectError> {
    let text = object.linked_text()?;
    let mut listing = format!(".processor {}\n", object.processor);
    for kernel in &object.kernels {
        let program = kernel.decode(&text)?;
        let config = kernel.config;
        listing += &format!(
            "\n.{} \"{}\" gprs={} stack={} lds={} scratch={}{}\n{program}",
            config.kind.name(),
            kernel.name.escape_default(),
            config.gprs,
            config.stack,
            u64::from(config.lds_dwords) * 4,
            u64::from(config.scratch_dwords) * 4,
            if config.kills { " kills" } else { "" },
        );
    }
    for data in &object.data {
        listing += &format!("\n.data \"{}\" offset={:#x}\n", data.name.escape_default(), data.offset);
        let bytes = text.iter().skip(data.offset as usize).take(data.size as usize);
        for row in bytes.map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().chunks(16) {
            listing += &format!("      {}\n", row.join(" "));
        }
    }
    Ok(listing)
}

impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (address, statement) in self.statements.iter().enumerate() {
            writeln!(f, "{address:4}  {}{}", statement.control, flag(statement.ends_program, " END_OF_PROGRAM"))?;
            statement.fetches.iter().try_for_each(|fetch| writeln!(f, "          {fetch}"))?;
            statement.groups.iter().try_for_each(|group| group.fmt(f))?;
        }
        Ok(())
    }
}

impl Display for Group {
    /// An operation to a line, the first marked with the group's address.
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.operations.iter().enumerate().try_for_each(|(index, alu)| {
            let address = if index == 0 { format!("@{}", self.address) } else { String::new() };
            writeln!(f, "{address:>12}  {}", alu.display(&self.literals))
        })
    }
}

fn flag(set: bool, text: &str) -> &str {
    if set { text } else { "" }
}

fn swizzle(components: [Component; 4]) -> String {
    components.iter().map(|component| char::from(b"XYZW01__"[usize::from(component.code())])).collect()
}

fn mask(bits: u8) -> String {
    swizzle(Channel::ALL.map(|channel| match bits >> channel as u8 & 1 {
        0 => Component::Masked,
        _ => Component::Channel(channel),
    }))
}

impl Display for Gpr {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "T{}", self.0)
    }
}

impl Display for Channel {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{self:?}")
    }
}

fn source_text(source: &Source, literals: &[u32]) -> String {
    let channel = source.channel;
    let plain = match source.select {
        Select::Gpr(gpr) => format!("{gpr}.{channel}"),
        Select::Indexed(gpr) => format!("{gpr}[AR].{channel}"),
        Select::Constant { window, index } => format!("KC{window}[{index}].{channel}"),
        Select::Parameter(index) => format!("PARAM{index}.{channel}"),
        Select::Literal => match literals.get(channel as usize) {
            Some(bits) => format!("{bits:#x}"),
            None => format!("LITERAL.{channel}"),
        },
        Select::PreviousVector => format!("PV.{channel}"),
        Select::PreviousScalar => "PS".into(),
        Select::PopA => "OQAP".into(),
        Select::PopB => "OQBP".into(),
        Select::WaveId => "HW_WAVE_ID".into(),
        Select::EngineId => "SE_ID".into(),
        Select::Zero => "0".into(),
        Select::One => "1.0".into(),
        Select::OneInt => "1".into(),
        Select::MinusOneInt => "-1".into(),
        Select::Half => "0.5".into(),
    };
    format!("{}{1}{plain}{1}", flag(source.neg, "-"), flag(source.abs, "|"))
}

impl Alu {
    /// The operation's text, given the literals of its group. A masked slot writes to `_`.
    pub fn display<'a>(&'a self, literals: &'a [u32]) -> impl Display + 'a {
        fmt::from_fn(move |f| {
            let destination = match self.write {
                true => format!("{}{}.{}", self.gpr, flag(self.indexed, "[AR]"), self.channel),
                false => format!("_.{}", self.channel),
            };
            write!(f, "{} {destination}", self.op.name())?;
            self.used_sources().iter().try_for_each(|source| write!(f, ", {}", source_text(source, literals)))?;
            if self.op == AluOp::LdsWriteRel {
                write!(f, " OFFSET:{}", self.lds_offset)?;
            }
            let modifiers = match self.op.is(AluFlags::PREDICATE) {
                true => ["", " BREAK", " CONTINUE", " KILL"],
                false => ["", " *2", " *4", " /2"],
            };
            let flags = [
                flag(self.update_mask, " UPDATE_MASK"),
                flag(self.update_predicate, " UPDATE_PRED"),
                modifiers[usize::from(self.output_modifier & 3)],
                flag(self.clamp, " CLAMP"),
                flag(self.predicate == Predicate::IfSet, " IF_SET"),
                flag(self.predicate == Predicate::IfClear, " IF_CLEAR"),
            ];
            f.write_str(&flags.concat())?;
            if self.bank_swizzle != 0 {
                write!(f, " BS:{}", self.bank_swizzle)?;
            }
            Ok(())
        })
    }
}

impl Display for Fetch {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (gpr, components) = self.destination();
        let destination = format!("{gpr}.{}", swizzle(components));
        match *self {
            Self::Buffer(fetch) => write!(
                f,
                "VFETCH {destination}, BUFFER{}[{}.{} + {}] {}x{}",
                fetch.buffer,
                fetch.address,
                fetch.address_channel,
                fetch.offset,
                fetch.format.count,
                fetch.format.bytes * 8,
            ),
            Self::Scratch(read) => {
                let index = read.index.map(|(gpr, channel)| format!("{gpr}.{channel} + ")).unwrap_or_default();
                write!(f, "READ_SCRATCH {destination}, [{index}{}]", read.base)
            }
            Self::Sample(sample) => write!(
                f,
                "{} {destination}, {}.{} RESOURCE:{} SAMPLER:{} NORMALISED:{} OFFSETS:{:?}",
                sample.op.name(),
                sample.coordinates,
                swizzle(sample.coordinate_swizzle),
                sample.resource,
                sample.sampler,
                mask(sample.normalised),
                sample.offsets,
            ),
        }
    }
}

impl Display for Flow {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(self.op.name())?;
        if !matches!(self.op, FlowOp::Nop | FlowOp::CallFetch | FlowOp::WaitAck | FlowOp::End) {
            write!(f, " @{}", self.address)?;
        }
        if self.pops != 0 {
            write!(f, " POP:{}", self.pops)?;
        }
        Ok(())
    }
}

impl Display for Control {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Alu(clause) => {
                f.write_str(clause.op.name())?;
                for (index, window) in clause.windows.iter().enumerate().filter(|(_, window)| window.lines != 0) {
                    let first = u32::from(window.line) * LINE_CONSTANTS;
                    let end = first + u32::from(window.lines) * LINE_CONSTANTS;
                    write!(f, " KC{index}=CB{}[{first}..{end}]", window.buffer)?;
                }
                Ok(())
            }
            Self::Flow(flow) => flow.fmt(f),
            Self::Export(export) => write!(
                f,
                "EXPORT{} {}{}, {}.{}",
                flag(export.done, "_DONE"),
                ["PIXEL", "POSITION", "PARAM"][export.target as usize],
                export.base,
                export.gpr,
                swizzle(export.swizzle),
            ),
            Self::Rat(rat) => write!(
                f,
                "MEM_RAT{} {}{} RAT{}[{}.X], {}.{}{}",
                flag(rat.cacheless, "_CACHELESS"),
                if rat.returns && rat.op == RatOp::StoreRaw { "XCHG" } else { rat.op.name() },
                flag(rat.returns, "_RTN"),
                rat.id,
                rat.index,
                rat.data,
                mask(rat.mask),
                flag(rat.acknowledged, " ACK"),
            ),
            Self::Scratch(write) => {
                let index = write.index.map(|gpr| format!("{gpr}.X + ")).unwrap_or_default();
                write!(f, "MEM_SCRATCH [{index}{}], {}.{}", write.base, write.data, mask(write.mask))
            }
        }
    }
}
