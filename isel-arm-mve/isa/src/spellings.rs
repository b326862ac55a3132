//! The other ways in which the architecture lets an instruction be written.

use crate::instruction::Instruction;
use crate::operand::{Condition, Kind};
use crate::parse::Slot;
use crate::table::Op;

/// A mnemonic, its number of operands, and what it stands for. `~` is the suffix, and [`fill`] explains each `$`.
#[rustfmt::skip]
const ALIASES: &[(&str, usize, &str)] = &[
    ("neg", 2, "rsb~ $0, $1, #0"), ("negs", 2, "rsbs~ $0, $1, #0"), ("cpy", 2, "mov~ $0, $1"),
    ("mov", 3, "$2~ $0, $1, $3"), ("movs", 3, "$2s~ $0, $1, $3"),
    ("mul", 2, "mul~ $0, $1, $0"), ("muls", 2, "muls $0, $1, $0"), ("muls", 3, "muls $0, $l, $1"),
    ("lsl", 3, "mov~ $0, $1$z"), ("lsls", 3, "movs~ $0, $1$z"),
    ("cset", 2, "csinc $0, zr, zr, $!"), ("csetm", 2, "csinv $0, zr, zr, $!"),
    ("cinc", 3, "csinc $0, $1, $1, $!"), ("cinv", 3, "csinv $0, $1, $1, $!"), ("cneg", 3, "csneg $0, $1, $1, $!"),
    ("vmov", 2, "vorr~ $0, $1, $1"), ("vmov", 2, "vmov~.f32 $0, $1"), ("vmov", 2, "vmov~.f64 $0, $1"),
    ("ldrd", 2, "ldrd~ $0, $+, $1"), ("strd", 2, "strd~ $0, $+, $1"),
    ("pkhtb", 3, "pkhbt~ $0, $l, $1"), ("mov", 3, "rrx~ $0, $1$x"), ("movs", 3, "rrxs~ $0, $1$x"),
    // A wide `ldm` or `stm` needs two registers.
    ("ldm", 2, "ldr~ ${, [$w], #4"), ("stm", 2, "str~ ${, [$w], #4"), ("ldm", 2, "ldr~ ${, [$0]"),
    ("stm", 2, "str~ ${, [$0]"), ("ldmdb", 2, "ldr~ ${, [$w, #-4]!"), ("stmdb", 2, "str~ ${, [$w, #-4]!"),
    ("push", 1, "str~ ${, [sp, #-4]!"), ("pop", 1, "ldr~ ${, [sp], #4"),
    ("dmb", 0, "dmb~ sy"), ("dsb", 0, "dsb~ sy"), ("isb", 0, "isb~ sy"),
    ("dmb", 1, "dmb~ #$b"), ("dsb", 1, "dsb~ #$b"),
    ("bkpt", 0, "bkpt #0"), ("trap", 0, "udf #254"), ("swi", 1, "svc~ $0"), ("fmstat", 0, "vmrs~ APSR_nzcv, fpscr"),
];

/// Mnemonics that differ only in name.
#[rustfmt::skip]
const SYNONYMS: &[(&str, &str)] = &[
    ("ldmia", "ldm"), ("ldmfd", "ldm"), ("ldmea", "ldmdb"), ("stmia", "stm"), ("stmea", "stm"), ("stmfd", "stmdb"),
    ("vldm", "vldmia"), ("vstm", "vstmia"), ("fmrx", "vmrs"), ("fmxr", "vmsr"),
    ("vmlav", "vmladav"), ("vmlava", "vmladava"), ("vmlalv", "vmlaldav"), ("vmlalva", "vmlaldava"),
    ("vrmlalvh", "vrmlaldavh"), ("vrmlalvha", "vrmlaldavha"),
];

/// The options of `dmb` and `dsb` beside `sy`, some under older names too.
#[rustfmt::skip]
const BARRIER_OPTIONS: &[(&str, &str)] = &[
    ("st", "14"), ("ish", "11"), ("ishst", "10"), ("nsh", "7"), ("nshst", "6"), ("osh", "3"), ("oshst", "2"),
    ("sh", "11"), ("shst", "10"), ("un", "7"), ("unst", "6"),
];

/// Other text that this instruction may stand for, the likeliest first.
pub(crate) fn respellings(mnemonic: &str, operands: &str, slot: Slot) -> Vec<String> {
    let (head, types) = mnemonic.split_at(mnemonic.find('.').unwrap_or(mnemonic.len()));
    let (suffix, parts) = (slot.suffix(), split_operands(operands));
    let stem = head.get(..head.len().saturating_sub(suffix.len())).unwrap_or(head);
    let synonym = SYNONYMS.iter().find(|pair| pair.0 == stem).map(|pair| pair.1);
    let mut spellings = Vec::from_iter(synonym.map(|name| format!("{name}{suffix}{types} {operands}")));
    for &(.., pattern) in ALIASES.iter().filter(|alias| alias.0 == synonym.unwrap_or(stem) && alias.1 == parts.len()) {
        spellings.extend(fill(&pattern.replace('~', suffix), &parts));
    }
    spellings.extend(operands.strip_suffix("#0.0").map(|others| format!("{mnemonic} {others}#0")));
    if let [first, _, ..] = parts[..] {
        // The destination may be left out if it is the first source too, or written twice.
        spellings.push(format!("{mnemonic} {first}, {operands}"));
    }
    if let [ref registers @ .., address] = parts[..]
        && let Some(offset) = address.strip_prefix("[pc").and_then(|rest| rest.strip_suffix(']'))
    {
        spellings.push(format!(
            "{mnemonic} {}{}",
            registers.join(", "),
            if offset.is_empty() { ", #0" } else { offset }
        ));
    }
    // A type may be given where none is needed, or more exactly than it need be.
    if let Some(bits) = types
        .strip_prefix('.')
        .filter(|name| !name.contains('.'))
        .map(|name| name.trim_start_matches(char::is_alphabetic))
    {
        spellings.extend(
            [String::new(), format!(".{bits}"), format!(".i{bits}"), format!(".u{bits}")]
                .map(|types| format!("{head}{types} {operands}")),
        );
    }
    spellings
}

/// The operands, split at the commas that are outside any bracket.
fn split_operands(text: &str) -> Vec<&str> {
    let mut depth = 0;
    let is_separator = |next: char| {
        depth += i32::from("[{".contains(next)) - i32::from("]}".contains(next));
        next == ',' && depth == 0
    };
    text.split(is_separator).map(str::trim).filter(|part| !part.is_empty()).collect()
}

/// `pattern` with the operands in their places. Beside the numbered ones there are:
///
/// - `$2` and `$3` of a `mov`: the name and amount of its shift;
/// - `$l`: the last operand; `$!`: its opposite, if it is a condition;
/// - `$b`: the number of the barrier option that the last operand names;
/// - `$+`: the register after the first operand;
/// - `${`: the one register of a list;
/// - `$w`: the first operand, if it ends in `!`, without that;
/// - `$x` and `$z`: nothing, if the last operand is `rrx`, or 0.
fn fill(pattern: &str, parts: &[&str]) -> Option<String> {
    let last = parts.last().map_or(String::new(), |last| last.to_ascii_lowercase());
    let mut pieces = pattern.split('$');
    let mut text = pieces.next()?.to_owned();
    for piece in pieces {
        let (code, rest) = piece.split_at(1);
        text += match code {
            "0" => parts[0],
            "1" => parts[1],
            "l" => &last,
            "b" => BARRIER_OPTIONS.iter().find(|option| option.0 == last)?.1,
            "w" => parts[0].strip_suffix('!')?,
            "x" => (last == "rrx").then_some("")?,
            "2" => last.get(..3)?,
            "3" => last.get(3..)?,
            "!" => Condition::from_operand(Kind::Condition.value_of(&last)?)?.inverse().name(),
            "+" => Kind::Core.name_of(Kind::Core.value_of(parts[0])? + 1)?,
            "{" => last.strip_prefix('{')?.strip_suffix('}')?,
            _ => (crate::evaluate(last.trim_start_matches('#'))? == 0).then_some("")?,
        };
        text += rest;
    }
    Some(text)
}

/// The instruction that does the same with the negated or inverted immediate, which an assembler takes if it must.
pub(crate) fn opposite(mut instruction: Instruction) -> Option<Instruction> {
    let negating = [(Op::ADD_IMM, Op::SUB_IMM), (Op::CMP_IMM, Op::CMN_IMM)];
    let inverting = [
        (Op::MOV_IMM, Op::MVN_IMM),
        (Op::AND_IMM, Op::BIC_IMM),
        (Op::ORR_IMM, Op::ORN_IMM),
        (Op::ADC_IMM, Op::SBC_IMM),
    ];
    let twin = |pairs: &[(Op, Op)]| {
        pairs.iter().flat_map(|&(one, other)| [(one, other), (other, one)]).find(|pair| pair.0 == instruction.op)
    };
    let (op, one) = twin(&negating).map(|pair| (pair.1, 1)).or_else(|| Some((twin(&inverting)?.1, 0)))?;
    let immediate = &mut instruction.operands[op.operands().len() - 1];
    *immediate = (!*immediate).wrapping_add(one);
    Some(Instruction { op, ..instruction })
}
