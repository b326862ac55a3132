//! Putting registers and constants in the places of a template's operands.

use lanec_ir::{Error, Function, Inst, Module, Operand, Result};

use super::{Location, Specification};
use crate::machine::{CORE_BANK, DOUBLE, VECTOR, unit};
use crate::object::Address;

/// The text of the inline assembly `inst`, whose operands have their registers.
pub(crate) fn fill_in(func: &Function, module: &Module, inst: Inst) -> Result<String> {
    let site = &func[func[inst].call()];
    let Some(text) = site.asm.as_deref().filter(|text| !text.template.is_empty()) else { return Ok(String::new()) };
    let specification =
        Specification::parse(&text.constraints, site.signature.results.len(), site.signature.params.len())?;
    let (mut results, mut sources) = (func.results(inst), func.sources(inst));
    let (mut result_types, mut source_types) = (site.signature.results.iter(), site.signature.params.iter());
    let mut operands = Vec::new();
    for constraint in &specification.operands {
        let (rest, ty) = if constraint.is_result {
            (&mut results, result_types.next())
        } else {
            (&mut sources, source_types.next())
        };
        let in_core = rest.first().and_then(|first| first.reg()).is_some_and(|reg| reg.bank() == CORE_BANK);
        let count = ty.filter(|_| in_core).map_or(1, |param| crate::abi::passed_bytes(param.ty) / crate::abi::WORD);
        let count = if constraint.location == Location::Absent { 0 } else { count };
        operands.push((constraint.location, rest.split_off(..count as usize).unwrap_or_default()));
    }

    let mut pieces = text.template.split("$$").map(|piece| {
        let mut parts = piece.split('$');
        let mut filled = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let digits = part.find(|next: char| !next.is_ascii_digit()).unwrap_or(part.len());
            let (name, rest) =
                part.strip_prefix('{').and_then(|braced| braced.split_once('}')).unwrap_or(part.split_at(digits));
            let (index, modifier) = name.split_once(':').unwrap_or((name, ""));
            let operand = index.parse().ok().and_then(|index: usize| operands.get(index));
            let text = match (operand, modifier) {
                (Some(&(location, operands)), _) => spell(module, location, operands, modifier),
                (None, "uid") => Some(format!("{}_{}", func.symbol.as_u32(), inst.as_u32())),
                (None, "comment") => Some("@".into()),
                (None, "private") => Some(".L".into()),
                _ => None,
            };
            filled += &text.ok_or_else(|| {
                Error::invalid(
                    func.origin(inst),
                    format!("`${{{name}}}` names no operand of the assembly text, or its modifier does not suit it"),
                )
            })?;
            filled += rest;
        }
        Ok(filled)
    });
    let first = pieces.next().unwrap_or(Ok(String::new()))?;
    pieces.try_fold(first, |text, piece: Result<String>| Ok(text + "$" + &piece?))
}

/// One operand, which may be several words, as `modifier` asks.
fn spell(module: &Module, location: Location, words: &[Operand], modifier: &str) -> Option<String> {
    let &first = words.first()?;
    if let Some(symbol) = first.as_symbol() {
        return Some(Address { name: &module[symbol].name, offset: first.offset().into() }.to_string());
    }
    let Some(register) = first.reg() else {
        let number = first.as_signed().unwrap_or(0);
        return match modifier {
            "" => Some(format!("#{number}")),
            "c" | "a" => Some(number.to_string()),
            "n" => Some(number.wrapping_neg().to_string()),
            "B" => Some((!number).to_string()),
            "L" => Some((number & 0xffff).to_string()),
            _ => None,
        };
    };
    let number = unit(first);
    Some(match (register.bank() == CORE_BANK, first.ty(), modifier) {
        (true, _, "a") => format!("[r{number}]"),
        (true, _, "" | "A") if location == Location::Memory => format!("[r{number}]"),
        (true, _, "" | "Q" | "m") => format!("r{number}"),
        (true, _, "R" | "H") => format!("r{}", unit(*words.get(1)?)),
        (false, VECTOR, "" | "q") => format!("q{}", number / 4),
        (false, VECTOR, "f") => format!("d{}", number / 2 + 1),
        (false, VECTOR, "e") | (false, DOUBLE, "" | "P") => format!("d{}", number / 2),
        (false, _, "y") => format!("d{}[{}]", number / 2, number % 2),
        (false, _, "") => format!("s{number}"),
        _ => return None,
    })
}
