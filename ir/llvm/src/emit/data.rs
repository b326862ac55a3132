//! The first values of variables.
//!
//! A reader builds each scalar of an initialiser as it would in a function. Most are plain constants; the
//! instructions of a constant expression are worked out here, as far as a linker could.

use super::Emitter;
use crate::limits;
use lanec_ir::{Contents, Error, Opcode, Operand, OperandKind, Origin, Result, StoredAddress, Symbol, SymbolKind};

/// The contents of one variable, written by rising offset.
#[derive(Debug, Default)]
pub(crate) struct Data {
    contents: Contents,
    /// The bytes of the variables before it.
    spent: u64,
}

impl Data {
    #[inline]
    pub fn write(&mut self, offset: u64, bytes: &[u8], origin: Origin) -> Result<()> {
        let Some(last) = bytes.iter().rposition(|&byte| byte != 0) else { return Ok(()) };
        if self.spent + offset + last as u64 >= limits::DATA_BYTES {
            return Err(Error::limit(origin, format!("initialisers may hold at most {} bytes", limits::DATA_BYTES)));
        }
        self.contents.bytes.resize(offset as usize, 0);
        self.contents.bytes.extend_from_slice(&bytes[..=last]);
        Ok(())
    }

    /// The finished contents. The next variable starts empty.
    pub fn take(&mut self) -> Contents {
        self.spent += self.contents.bytes.len() as u64;
        std::mem::take(&mut self.contents)
    }
}

impl Emitter<'_> {
    /// Writes the scalar constant `value` at `offset`.
    #[inline]
    pub fn write_constant(&self, data: &mut Data, offset: u64, value: Operand) -> Result<()> {
        let (ty, origin) = (value.ty(), self.out.origin);
        if ty.bits() > u64::BITS {
            return data.write(offset, &self.wide_bytes(value)?, origin);
        }
        match self.evaluate(value)? {
            (None, bits) => data.write(offset, &(bits.cast_unsigned() & ty.lane_mask()).to_le_bytes(), origin),
            (Some(target), addend) => {
                let space = self.module[target].as_variable().map(|variable| variable.space).unwrap_or_default();
                let pointer = if ty.is_pointer() { ty } else { self.types.family.pointer_to(space) };
                if pointer.bits() > ty.bits() {
                    return Err(self.not_constant());
                }
                data.contents.addresses.push(StoredAddress { offset, ty: pointer, target, addend });
                Ok(())
            }
        }
    }

    /// Writes the lanes of a vector from `offset` on.
    pub fn write_lanes(&self, data: &mut Data, offset: u64, lanes: &[Operand]) -> Result<()> {
        let ty = lanes[0].ty();
        if !ty.bits().is_multiple_of(8) {
            return Err(self.unsupported("the lanes of a vector in an initialiser must be whole bytes"));
        }
        lanes
            .iter()
            .zip((offset..).step_by(ty.bytes() as usize))
            .try_for_each(|(&lane, at)| self.write_constant(data, at, lane))
    }

    /// The alias of the constant `address`.
    pub fn alias(&self, address: Operand) -> Result<SymbolKind> {
        let (target, offset) = self.evaluate(address)?;
        Ok(SymbolKind::Alias { target: target.ok_or_else(|| self.invalid("an alias must name a symbol"))?, offset })
    }

    fn wide_bytes(&self, value: Operand) -> Result<Vec<u8>> {
        let (func, bits) = (&*self.out.func, value.ty().bits());
        let mut bytes = match func.producer(value).map(|inst| (func.opcode(inst), func.sources(inst))) {
            Some((Opcode::TRUNC, &[whole])) => self.wide_bytes(whole)?,
            Some((Opcode::BUILD, words)) => {
                words.iter().flat_map(|word| word.as_const().unwrap_or(0).to_le_bytes()).collect()
            }
            Some(_) => return Err(self.not_constant()),
            None => {
                let low = value.as_signed().unwrap_or(0);
                let sign = std::iter::repeat_n(if low < 0 { u8::MAX } else { 0 }, bits as usize / 8);
                low.to_le_bytes().into_iter().chain(sign).collect()
            }
        };
        bytes.truncate(value.ty().bytes() as usize);
        bytes[value.ty().bytes() as usize - 1] &= u8::MAX >> (bits.next_multiple_of(8) - bits);
        Ok(bytes)
    }

    /// A constant as a number, or as a symbol plus one. It recurses as deeply as the constant nests.
    fn evaluate(&self, value: Operand) -> Result<(Option<Symbol>, i64)> {
        let func = &*self.out.func;
        let Some(inst) = func.producer(value) else {
            return Ok(match value.kind() {
                OperandKind::Symbol => (value.as_symbol(), value.offset().into()),
                _ => (None, value.as_signed().unwrap_or(0)),
            });
        };
        let sources = func.sources(inst);
        let (symbol, left) = self.evaluate(sources[0])?;
        let (other, right) = sources.get(1).map_or(Ok((None, 0)), |&source| self.evaluate(source))?;
        let (symbol, number) = match (func.opcode(inst), symbol, other) {
            _ if value.ty().is_vector() || sources[0].ty().is_vector() => return Err(self.not_constant()),
            (Opcode::BITCAST | Opcode::SPACE_CAST, ..) | (Opcode::TRUNC | Opcode::SEXT, None, _) => (symbol, left),
            (Opcode::ZEXT, Some(_), _) => (symbol, left),
            (Opcode::ZEXT, ..) => (None, left & sources[0].ty().lane_mask().cast_signed()),
            (Opcode::ADD | Opcode::PTR_ADD, None, _) | (Opcode::ADD | Opcode::PTR_ADD, _, None) => {
                (symbol.or(other), left.wrapping_add(right))
            }
            (Opcode::SUB, _, None) => (symbol, left.wrapping_sub(right)),
            (Opcode::SUB, ..) if symbol == other => (None, left.wrapping_sub(right)),
            (Opcode::MUL, None, None) => (None, left.wrapping_mul(right)),
            (Opcode::XOR, None, None) => (None, left ^ right),
            _ => return Err(self.not_constant()),
        };
        Ok((symbol, Operand::int(value.ty(), number).as_signed().unwrap_or(number)))
    }

    #[cold]
    fn not_constant(&self) -> Error {
        self.unsupported("an initialiser may hold numbers and addresses plus constants, but not this expression")
    }
}
