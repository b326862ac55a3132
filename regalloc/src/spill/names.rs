//! The names that a value goes by once it has been reloaded, before any of them is made real.
//!
//! Each join gives each value in a register a provisional phi. Those that join only one name are dropped
//! (R20), and so is every reload that no instruction ends up reading.

use cranelift_entity::{PrimaryMap, entity_impl, packed_option::PackedOption};
use lanec_ir::{Block, EntityRef, Function, Value};

/// Phis inside each other are simplified this deep; the rest stay, and cost nothing once coalesced.
const PASSES: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Name(u32);
entity_impl!(Name, "name");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Source {
    /// The value's own definition.
    Definition,
    /// A reload, or its definition run again.
    Reload,
    /// A phi with this many inputs, from this index in the list of all.
    Merge { block: Block, first: u32, count: u32 },
}

#[derive(Clone, Copy, Debug)]
pub(super) struct NameData {
    pub value: Value,
    pub source: Source,
    pub is_used: bool,
    /// The name that stands for it, or itself.
    alias: Name,
    real: PackedOption<Value>,
}

#[derive(Debug, Default)]
pub(super) struct Names {
    pub all: PrimaryMap<Name, NameData>,
    inputs: Vec<Name>,
    merges: Vec<Name>,
    stack: Vec<Name>,
}

impl Names {
    pub fn clear(&mut self) {
        self.all.clear();
        self.inputs.clear();
        self.merges.clear();
    }

    #[inline]
    pub fn add(&mut self, value: Value, source: Source) -> Name {
        let real = Some(value).filter(|_| source == Source::Definition).into();
        self.all.push(NameData { value, source, is_used: false, alias: self.all.next_key(), real })
    }

    pub fn add_merge(&mut self, value: Value, block: Block, count: usize) -> Name {
        let name = self.add(value, Source::Merge { block, first: self.inputs.len() as u32, count: count as u32 });
        self.inputs.resize(self.inputs.len() + count, name);
        self.merges.push(name);
        name
    }

    fn input_range(&self, name: Name) -> std::ops::Range<usize> {
        match self.all[name].source {
            Source::Merge { first, count, .. } => first as usize..(first + count) as usize,
            _ => 0..0,
        }
    }

    pub fn inputs(&self, name: Name) -> &[Name] {
        &self.inputs[self.input_range(name)]
    }

    pub fn set_input(&mut self, merge: Name, index: usize, input: Name) {
        let first = self.input_range(merge).start;
        self.inputs[first + index] = input;
    }

    fn resolve(&mut self, mut name: Name) -> Name {
        while self.all[name].alias != name {
            self.all[name].alias = self.all[self.all[name].alias].alias;
            name = self.all[name].alias;
        }
        name
    }

    /// Lets each merge of itself and one other name be that name.
    pub fn simplify(&mut self) {
        let mut merges = std::mem::take(&mut self.merges);
        for _ in 0..PASSES {
            let count = merges.len();
            merges.retain(|&merge| {
                let mut others = self
                    .input_range(merge)
                    .map(|index| self.resolve(self.inputs[index]))
                    .filter(|&input| input != merge);
                let only = others.next().filter(|&first| others.all(|other| other == first));
                only.map(|only| self.all[merge].alias = only).is_none()
            });
            if merges.len() == count {
                break;
            }
        }
        self.merges = merges;
    }

    /// Notes that something reads `name`, and so the names that it merges.
    #[inline]
    pub fn mark_used(&mut self, name: Name) {
        let mut next = Some(name);
        while let Some(name) = next.map(|name| self.resolve(name)) {
            if !std::mem::replace(&mut self.all[name].is_used, true) {
                self.stack.extend_from_slice(&self.inputs[self.input_range(name)]);
            }
            next = self.stack.pop();
        }
    }

    /// The value of the function that `name` is.
    pub fn realise(&mut self, func: &mut Function, name: Name) -> Value {
        let name = self.resolve(name);
        let data = &mut self.all[name];
        if data.real.is_none() {
            func.new_value(func.value_type(data.value));
            data.real = Value::new(func.value_bound() - 1).into();
        }
        data.real.unwrap()
    }

    /// The merges that join different names and that something reads.
    pub fn used_merges(&self) -> Vec<Name> {
        self.merges.iter().copied().filter(|&merge| self.all[merge].is_used).collect()
    }
}
