//! The execute mask and the branch stack.

use lanec_r600_isa::{Processor, limits};

use crate::error::{Fault, Rule};

/// A bit for each lane of a wave.
pub(crate) type Mask = u64;

const LOOP_ELEMENTS: u32 = 4;

#[derive(Clone, Copy)]
enum Entry {
    Push { saved: Mask },
    Loop { saved: Mask, broken: Mask, continued: Mask },
}

pub(crate) struct Stack {
    /// The lanes that execute.
    pub(crate) active: Mask,
    entries: Vec<Entry>,
    processor: Processor,
    elements: u32,
    strict: bool,
}

impl Stack {
    pub(crate) fn new(active: Mask, processor: Processor, declared_size: u8, strict: bool) -> Self {
        let elements = u32::from(declared_size) * limits::STACK_ENTRY_ELEMENTS;
        Self { active, entries: Vec::new(), processor, elements, strict }
    }

    fn loops(&self) -> u32 {
        self.entries.iter().filter(|entry| matches!(entry, Entry::Loop { .. })).count() as u32
    }

    fn pushes(&self) -> u32 {
        self.entries.len() as u32 - self.loops()
    }

    /// The elements in use, the hardware's own included (V23).
    fn used(&self) -> u32 {
        let reserved = match self.processor {
            Processor::Cayman => 2 * u32::from(self.strict),
            _ => u32::from(self.pushes() != 0),
        };
        self.loops() * LOOP_ELEMENTS + self.pushes() + reserved
    }

    fn open(&mut self, entry: Entry) -> Result<(), Fault> {
        self.entries.push(entry);
        Rule::Stack.require(self.used() <= self.elements, "the stack outgrows its declared size")
    }

    pub(crate) fn push(&mut self) -> Result<(), Fault> {
        self.open(Entry::Push { saved: self.active })
    }

    /// The push of `ALU_PUSH_BEFORE`, which the hardware gets wrong at some depths (V24, V25).
    pub(crate) fn push_before_clause(&mut self) -> Result<(), Fault> {
        self.push()?;
        let faulty = match self.processor {
            Processor::Redwood => {
                let (by_mesa, by_llvm) = (self.used() % limits::STACK_ENTRY_ELEMENTS < 2, self.pushes() >= 4);
                if self.strict { by_mesa || by_llvm } else { by_mesa && by_llvm }
            }
            Processor::Cypress => false,
            Processor::Cayman => self.loops() >= 2,
        };
        Rule::Stack.require(!faulty, "ALU_PUSH_BEFORE fails at this depth")
    }

    /// The lanes that have left the current trip of the innermost loop.
    fn departed(&self) -> Mask {
        let departed = |entry: &Entry| match entry {
            Entry::Loop { broken, continued, .. } => Some(broken | continued),
            Entry::Push { .. } => None,
        };
        self.entries.iter().rev().find_map(departed).unwrap_or(0)
    }

    fn pushed(&self) -> Result<Mask, Fault> {
        match self.entries.last() {
            Some(Entry::Push { saved }) => Ok(saved & !self.departed()),
            _ => Err(Fault::Broken(Rule::Stack, "no push is open")),
        }
    }

    pub(crate) fn pop(&mut self, count: u8) -> Result<(), Fault> {
        for _ in 0..count {
            self.active = self.pushed()?;
            self.entries.pop();
        }
        Ok(())
    }

    /// Turns to the lanes that the open push's branch did not take.
    pub(crate) fn invert(&mut self) -> Result<(), Fault> {
        self.active = self.pushed()? & !self.active;
        Ok(())
    }

    pub(crate) fn start_loop(&mut self) -> Result<(), Fault> {
        self.open(Entry::Loop { saved: self.active, broken: 0, continued: 0 })
    }

    /// Takes `lanes` out of the innermost loop, or only out of this trip. Returns whether any lane is still in it.
    pub(crate) fn depart(&mut self, lanes: Mask, for_good: bool) -> Result<bool, Fault> {
        self.active &= !lanes;
        for entry in self.entries.iter_mut().rev() {
            if let Entry::Loop { saved, broken, continued } = entry {
                *(if for_good { &mut *broken } else { &mut *continued }) |= lanes;
                return Ok(*saved & !*broken & !*continued != 0);
            }
        }
        Err(Fault::Broken(Rule::Stack, "no loop is open"))
    }

    /// Drops the pushes opened inside the innermost loop, as a jump to its end does.
    pub(crate) fn unwind(&mut self) {
        while self.entries.pop_if(|entry| matches!(entry, Entry::Push { .. })).is_some() {}
    }

    /// Ends a trip. Returns whether there is another.
    pub(crate) fn end_loop(&mut self) -> Result<bool, Fault> {
        let Some(Entry::Loop { saved, broken, continued }) = self.entries.last_mut() else {
            return Err(Fault::Broken(Rule::Stack, "a loop ends while it is not the innermost open construct"));
        };
        *continued = 0;
        self.active = *saved & !*broken;
        if self.active != 0 {
            return Ok(true);
        }
        self.active = *saved;
        self.entries.pop();
        Ok(false)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }
}
