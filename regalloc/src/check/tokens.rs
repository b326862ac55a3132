//! A name for every piece of every value, the same wherever the selected function says the bits are the same.

use crate::pieces::{bytes, is_copy_like, pieces, unit_bytes};
use lanec_ir::{Effects, Function, Head, Inst, Opcode, Operand, OperandKind, SlotKind, Table, Value};
use std::collections::HashMap;

/// Some bits. All tokens have the same size, which divides that of every unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Token(u32);

impl Token {
    /// Bits that may be anything.
    pub const UNDEFINED: Self = Self(0);
}

/// An instruction that gives the same bits wherever it runs.
type Recipe = (Head, Vec<Operand>);

pub(super) struct Tokens {
    /// The bytes in a token.
    pub grain: u16,
    all: Vec<Token>,
    firsts: Table<Value, usize>,
    recipes: HashMap<Recipe, u32>,
    count: u32,
}

/// More tokens than any class has.
const RECIPE_TOKENS: u32 = 1 << 10;

impl Tokens {
    pub fn new(func: &Function) -> Self {
        let unit_sizes = || func.isa.banks.iter().map(|bank| u16::from(bank.unit_bytes.max(1)));
        let grain = (1..=unit_sizes().min().unwrap_or(1)).rfind(|grain| unit_sizes().all(|size| size % grain == 0));
        let firsts = Table::filled(func.value_bound(), 0);
        let mut tokens = Self { grain: grain.unwrap_or(1), all: Vec::new(), firsts, recipes: HashMap::new(), count: 1 };
        func.all_insts().for_each(|inst| tokens.define(func, inst));
        tokens
    }

    fn define(&mut self, func: &Function, inst: Inst) {
        let (results, sources) = (func.results(inst), func.sources(inst));
        for &result in results {
            let Some(value) = result.as_value() else { continue };
            let length = self.length(func, result);
            self.firsts[value] = self.all.len();
            match *sources {
                [only] if func.opcode(inst) == Opcode::PHI && !only.is_value() && only.reg().is_none() => {
                    let tokens = self.of_constant(only, length);
                    self.all.extend(tokens);
                }
                [only] if func.opcode(inst) == Opcode::PHI && only.is_value() && self.length(func, only) == length => {
                    self.all.extend_from_within(self.range(func, only));
                }
                _ if is_recipe(func, inst) => {
                    let tokens = self.of_recipe(func, inst);
                    self.all.extend(tokens);
                }
                _ => {
                    self.all.extend((self.count..).take(length).map(Token));
                    self.count += length as u32;
                }
            }
        }
        for piece in
            Some(inst).filter(|&inst| is_copy_like(func.opcode(inst))).into_iter().flat_map(|inst| pieces(func, inst))
        {
            let (result, source) = (results[piece.result], sources[piece.source]);
            let Some(value) = result.as_value() else { continue };
            let bank = |operand: Operand| func.isa.class(operand.ty()).map(|class| class.bank);
            let first = self.firsts[value] + usize::from(piece.into / self.grain);
            let length = self.length(func, result).min(self.length(func, source));
            if source.is_undef() {
                self.all[first..first + length].fill(Token::UNDEFINED);
            } else if source.is_value() && bank(source) == bank(result) {
                let from = self.range(func, source).start + usize::from(piece.from / self.grain);
                self.all.copy_within(from..from + length, first);
            }
        }
    }

    /// How many tokens `operand` has.
    pub fn length(&self, func: &Function, operand: Operand) -> usize {
        bytes(func.isa, operand).div_ceil(self.grain).into()
    }

    fn range(&self, func: &Function, operand: Operand) -> std::ops::Range<usize> {
        let Some(value) = operand.as_value() else { return 0..0 };
        let first = self.firsts[value] + usize::from(operand.part_start() * unit_bytes(func.isa, operand) / self.grain);
        first..first + self.length(func, operand)
    }

    /// The tokens of an operand of the selected function; none unless it is a value.
    pub fn of(&self, func: &Function, operand: Operand) -> &[Token] {
        &self.all[self.range(func, operand)]
    }

    pub fn of_constant(&mut self, constant: Operand, length: usize) -> Vec<Token> {
        if constant.is_undef() {
            return vec![Token::UNDEFINED; length];
        }
        self.intern((Opcode::COPY.into(), vec![constant]), length)
    }

    /// The tokens that `inst`, which [is a recipe](is_recipe), gives.
    pub fn of_recipe(&mut self, func: &Function, inst: Inst) -> Vec<Token> {
        let length = self.length(func, func.results(inst)[0]);
        match func.opcode(inst) {
            Opcode::COPY => self.of_constant(func.sources(inst)[0], length),
            _ => self.intern(
                (func[inst].head(), func.sources(inst).iter().map(|&source| unplaced(source)).collect()),
                length,
            ),
        }
    }

    fn intern(&mut self, recipe: Recipe, length: usize) -> Vec<Token> {
        let first = *self.recipes.entry(recipe).or_insert_with(|| {
            self.count += RECIPE_TOKENS;
            self.count - RECIPE_TOKENS
        });
        (first..).take(length).map(Token).collect()
    }
}

/// `operand` without the register that assignment gives an undefined source.
pub(super) fn unplaced(operand: Operand) -> Operand {
    if operand.is_undef() { Operand::undef(operand.ty()).with_mods(operand.mods()) } else { operand }
}

/// Whether `inst` gives the same bits wherever it runs, and does nothing else.
pub(super) fn is_recipe(func: &Function, inst: Inst) -> bool {
    let sources = func.sources(inst);
    let is_repeatable = match func.opcode(inst) {
        Opcode::RELOAD => sources[0].as_slot().is_some_and(|slot| func[slot].kind == SlotKind::Incoming),
        opcode => opcode == Opcode::COPY || func.info(inst).effects.contains(Effects::CHEAP),
    };
    let reads_register = |source: &Operand| matches!(source.kind(), OperandKind::Value | OperandKind::Reg);
    is_repeatable && !sources.iter().any(reads_register) && matches!(func.results(inst), [result] if result.is_value())
}
