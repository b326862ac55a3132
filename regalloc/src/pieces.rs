//! `copy`, `parallel_copy`, `build` and `split`, all seen as lists of pieces that move at once.

use lanec_ir::{Function, Inst, Isa, Opcode, Operand, Value};

/// A run of bytes that goes from one source to one result.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Piece {
    /// The index of the result.
    pub result: usize,
    /// The index of the source.
    pub source: usize,
    /// How many bytes into the result it lands. If this is not 0, it is the whole source.
    pub into: u16,
    /// How many bytes into the source it starts. If this is not 0, it is the whole result.
    pub from: u16,
}

#[inline]
pub(crate) fn is_copy_like(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::COPY | Opcode::PARALLEL_COPY | Opcode::BUILD | Opcode::SPLIT)
}

/// The bytes in one unit of the bank of `operand`, which has a class.
#[inline]
pub(crate) fn unit_bytes(isa: &Isa, operand: Operand) -> u16 {
    isa.class(operand.ty()).map_or(1, |class| isa.banks[usize::from(class.bank.0)].unit_bytes.max(1).into())
}

#[inline]
pub(crate) fn bytes(isa: &Isa, operand: Operand) -> u16 {
    isa.class(operand.ty()).map_or(operand.ty().bytes() as u16, |class| class.size * unit_bytes(isa, operand))
}

/// The pieces of a copy-like instruction.
#[inline]
pub(crate) fn pieces(func: &Function, inst: Inst) -> impl Iterator<Item = Piece> {
    let (opcode, results, sources) = (func.opcode(inst), func.results(inst), func.sources(inst));
    let mut end = 0;
    let mut advance = move |piece: Operand, whole: Operand| {
        let start = end;
        end += bytes(func.isa, piece).next_multiple_of(unit_bytes(func.isa, whole));
        start
    };
    (0..results.len().max(sources.len())).map(move |index| match opcode {
        Opcode::BUILD => Piece { result: 0, source: index, into: advance(sources[index], results[0]), from: 0 },
        Opcode::SPLIT => Piece { result: index, source: 0, into: 0, from: advance(results[index], sources[0]) },
        _ => Piece { result: index, source: index, into: 0, from: 0 },
    })
}

/// Whether the parts of a `build` or `split` lie within the whole.
pub(crate) fn pieces_fit(func: &Function, inst: Inst) -> bool {
    let (results, sources) = (func.results(inst), func.sources(inst));
    let (whole, parts) = if func.opcode(inst) == Opcode::BUILD { (results[0], sources) } else { (sources[0], results) };
    let unit = u32::from(unit_bytes(func.isa, whole));
    let total: u32 = parts.iter().map(|&part| u32::from(bytes(func.isa, part)).next_multiple_of(unit)).sum();
    total <= bytes(func.isa, whole).into()
}

/// A piece that goes from value to value within one bank, in units. It is free if the two line up.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Overlay {
    pub result: Value,
    pub source: Value,
    /// Where it starts in the result.
    pub into: u16,
    /// Where it starts in the source's whole value.
    pub from: u16,
    pub size: u16,
}

/// The pieces of a copy-like instruction that may cost no code.
#[inline]
pub(crate) fn overlays(func: &Function, inst: Inst) -> impl Iterator<Item = Overlay> {
    pieces(func, inst).filter_map(move |piece| {
        let (result, source) = (func.results(inst)[piece.result], func.sources(inst)[piece.source]);
        let (to, from) = (func.isa.class(result.ty())?, func.isa.class(source.ty())?);
        let unit = unit_bytes(func.isa, result);
        let overlay = Overlay {
            result: result.as_value()?,
            source: source.as_value()?,
            into: piece.into / unit,
            from: source.part_start() + piece.from / unit,
            size: to.size.min(from.size),
        };
        (to.bank == from.bank).then_some(overlay)
    })
}
