//! The constraint string of inline assembly, in LLVM's notation.

use lanec_arm_isa::{Kind, reg};
use lanec_ir::{Error, Origin, Reg, RegRange, Result, Type};

use crate::machine::{
    CORE, CORE_BANK, EVEN, FLAGS_BANK, FLOAT_BANK, FLOAT_UNITS, HIGH, LOW, ODD, PREDICATE_BANK, core, float,
};

/// Where an operand must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Location {
    /// In core registers of this class.
    Core(Type),
    /// In a floating-point or vector register of its size.
    Float,
    /// In this register, and those after it if it needs several.
    Fixed(Reg),
    /// In memory, at an address that is in a core register.
    Memory,
    /// Where the output of this index is.
    Tied(usize),
    /// In the text itself, as a constant.
    Nowhere,
    /// In one of `d16` to `d31`, which M-profile lacks. rustc makes them unused outputs of any text that calls.
    Absent,
}

/// What is asked of one operand.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Constraint {
    pub location: Location,
    /// Whether it is a result of the instruction. An output in memory is not: its address is a source.
    pub is_result: bool,
    /// Whether it is written before all inputs are read.
    pub is_early: bool,
    /// Whether a constant goes into the text as it is.
    pub takes_constant: bool,
}

/// The operands and clobbers of one piece of inline assembly.
#[derive(Debug)]
pub(crate) struct Specification {
    /// In the order in which the text numbers them.
    pub operands: Vec<Constraint>,
    pub clobbers: Vec<RegRange>,
}

impl Specification {
    /// Reads the constraints of an instruction with this many results and sources.
    pub(crate) fn parse(text: &str, results: usize, sources: usize) -> Result<Specification> {
        // Text may change the flags without saying so, as compilers for Arm have always let it.
        let flags = RegRange { start: Reg::new(FLAGS_BANK, 0), units: 1 };
        let mut specification = Specification { operands: Vec::new(), clobbers: vec![flags] };
        for word in text.split(',').filter(|word| !word.is_empty()) {
            let refusal = || Error::unsupported(Origin::UNKNOWN, format!("the constraint `{word}` is not supported"));
            match word.strip_prefix('~') {
                Some(name) => specification.clobbers.extend(register(name)),
                None => specification.operands.push(constraint(word).ok_or_else(refusal)?),
            }
        }
        if (specification.outputs().count(), specification.inputs().count()) != (results, sources) {
            return Err(Error::invalid(Origin::UNKNOWN, format!("the constraints `{text}` do not match the operands")));
        }
        Ok(specification)
    }

    pub(crate) fn outputs(&self) -> impl Iterator<Item = &Constraint> {
        self.operands.iter().filter(|operand| operand.is_result)
    }

    pub(crate) fn inputs(&self) -> impl Iterator<Item = &Constraint> {
        self.operands.iter().filter(|operand| !operand.is_result)
    }

    /// Whether it destroys any register that could hold an operand.
    pub(crate) fn destroys_registers(&self) -> bool {
        self.clobbers.iter().any(|range| matches!(range.start.bank(), CORE_BANK | FLOAT_BANK))
    }
}

fn constraint(word: &str) -> Option<Constraint> {
    let codes = word.trim_start_matches(['=', '&', '*', '%']);
    let prefix = &word[..word.len() - codes.len()];
    let is_indirect = prefix.contains('*');
    let has = |letters: &str| codes.chars().any(|code| letters.contains(code));
    let is_plain = !codes.starts_with(['{', '^']);
    let location = match codes {
        _ if prefix.contains('=') && is_absent(codes) => Location::Absent,
        _ if codes.starts_with('{') => Location::Fixed(register(codes)?.start),
        _ if is_indirect => (has("mQoUX")).then_some(Location::Memory)?,
        "^Te" => Location::Core(EVEN),
        "^To" => Location::Core(ODD),
        _ if codes.starts_with(|first: char| first.is_ascii_digit()) => Location::Tied(codes.parse().ok()?),
        _ if has("rgXp") => Location::Core(CORE),
        _ if has("l") => Location::Core(LOW),
        _ if has("h") => Location::Core(HIGH),
        _ if has("twx") => Location::Float,
        _ if has(CONSTANT_CODES) => Location::Nowhere,
        _ => return None,
    };
    let takes_constant = is_plain && !is_indirect && has(CONSTANT_CODES);
    Some(Constraint {
        location,
        is_result: prefix.contains('=') && !is_indirect,
        is_early: prefix.contains('&'),
        takes_constant,
    })
}

fn is_absent(braced: &str) -> bool {
    let number = braced.strip_prefix("{d").and_then(|rest| rest.strip_suffix('}')?.parse::<u16>().ok());
    number.is_some_and(|number| (FLOAT_UNITS / 2..FLOAT_UNITS).contains(&number))
}

const CONSTANT_CODES: &str = "insjIJKLMNOgX";

/// The register in `{r4}` or `{d8}`. Names such as `{memory}` and `{cc}` are none, and nor is one that is never allocated.
fn register(braced: &str) -> Option<RegRange> {
    let name = braced.strip_prefix('{')?.strip_suffix('}')?.to_ascii_lowercase();
    if let Some(number) = Kind::Core.value_of(&name) {
        return (number < i32::from(reg::PC) && number != i32::from(reg::SP))
            .then_some(RegRange { start: core(number as u8), units: 1 });
    }
    if matches!(name.as_str(), "p0" | "vpr") {
        return Some(RegRange { start: Reg::new(PREDICATE_BANK, 0), units: 1 });
    }
    let (units, number) = [('s', 1), ('d', 2), ('q', 4)]
        .into_iter()
        .find_map(|(letter, units)| Some((units, name.strip_prefix(letter)?.parse::<u8>().ok()?)))?;
    let first = u16::from(number) * units;
    (first < FLOAT_UNITS).then(|| RegRange { start: float(first as u8), units })
}
