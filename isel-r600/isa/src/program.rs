//! Decoding a whole program, clauses included.

use smallvec::SmallVec;

use crate::{Alu, Control, Fetch, Flow, FlowOp, Select};

/// Why bytes are not a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    /// An encoding that the tables lack.
    #[error("unknown {what} {word:#018x}")]
    Unknown {
        /// The kind of instruction expected.
        what: &'static str,
        /// Its first word.
        word: u64,
    },
    /// A clause or the control flow runs past the end of the code.
    #[error("word {0} lies past the end of the code")]
    Truncated(usize),
    /// A group or its literals run past the end of their clause.
    #[error("the group at word {0} does not end within its clause")]
    OpenGroup(usize),
}

/// Operations that issue together.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Group {
    /// The group's first word.
    pub address: usize,
    /// The operations, as they are encoded.
    pub operations: SmallVec<[Alu; 5]>,
    /// The literals, padding included.
    pub literals: SmallVec<[u32; 4]>,
}

/// A control-flow word with the clause that it runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Statement {
    /// The word.
    pub control: Control,
    /// Its END_OF_PROGRAM bit.
    pub ends_program: bool,
    /// The groups, if it runs an ALU clause.
    pub groups: Vec<Group>,
    /// The fetches, if it runs a fetch clause.
    pub fetches: Vec<Fetch>,
}

/// A decoded function.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Program {
    /// The control-flow words, each at its address.
    pub statements: Vec<Statement>,
}

impl Program {
    /// Decodes the function that starts at the first byte of `code`, up to the word that ends it.
    pub fn decode(code: &[u8]) -> Result<Self, DecodeError> {
        let words = Words(code.as_chunks().0);
        let mut statements = Vec::new();
        loop {
            let (control, ends_program) = Control::decode(words.get(statements.len())?)?;
            let mut statement = Statement { control, ends_program, groups: Vec::new(), fetches: Vec::new() };
            match control {
                Control::Alu(clause) => {
                    statement.groups = words.groups(clause.address as usize, clause.words.into())?
                }
                Control::Flow(Flow { op: FlowOp::TextureClause | FlowOp::VertexClause, address, count, .. }) => {
                    statement.fetches = words.fetches(address as usize, usize::from(count) + 1)?;
                }
                _ => {}
            }
            statements.push(statement);
            if ends_program || matches!(control, Control::Flow(Flow { op: FlowOp::End, .. })) {
                return Ok(Self { statements });
            }
        }
    }
}

struct Words<'a>(&'a [[u8; 8]]);

impl Words<'_> {
    fn get(&self, address: usize) -> Result<u64, DecodeError> {
        self.0.get(address).map(|&bytes| u64::from_le_bytes(bytes)).ok_or(DecodeError::Truncated(address))
    }

    fn fetches(&self, start: usize, count: usize) -> Result<Vec<Fetch>, DecodeError> {
        (start..).step_by(2).take(count).map(|at| Fetch::decode([self.get(at)?, self.get(at + 1)?])).collect()
    }

    fn groups(&self, start: usize, words: usize) -> Result<Vec<Group>, DecodeError> {
        let mut addresses = start..start + words;
        let mut groups = Vec::new();
        while !addresses.is_empty() {
            let mut group = Group { address: addresses.start, ..Group::default() };
            let mut next = || self.get(addresses.next().ok_or(DecodeError::OpenGroup(group.address))?);
            while !group.operations.last().is_some_and(|alu| alu.last) {
                group.operations.push(Alu::decode(next()?)?);
            }
            let sources = group.operations.iter().flat_map(Alu::used_sources);
            let literals = sources.filter(|source| source.select == Select::Literal);
            for _ in 0..literals.map(|source| source.channel as usize / 2 + 1).max().unwrap_or(0) {
                let word = next()?;
                group.literals.extend([word as u32, (word >> 32) as u32]);
            }
            groups.push(group);
        }
        Ok(groups)
    }
}
