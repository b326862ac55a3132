//! Module-level assembly: text that defines symbols and sections of its own.

use hashbrown::HashMap;
use lanec_arm_isa::{evaluate, evaluate_with};
use lanec_ir::{Align, Module, Origin, Result, Visibility};

use super::Bytes;
use super::assembler::Assembler;
use super::text::{FAR_AWAY, TextAssembler, name_and_offset};
use super::write::Writer;
use crate::inline::{Definitions, Expansion, Statement, arguments};
use crate::subtarget::Subtarget;

/// What an equate makes of a name.
#[derive(Clone, Debug)]
pub(crate) enum Equate {
    Number(u32),
    /// Another symbol, and an offset from it.
    Alias(String, i32),
}

/// What the directives say of one name.
#[derive(Clone, Debug, Default)]
pub(crate) struct Declared {
    pub is_global: bool,
    pub is_weak: bool,
    pub visibility: Visibility,
    pub is_function: bool,
    pub is_object: bool,
    pub size: u32,
    pub equate: Option<Equate>,
}

/// All that module-level assembly puts in one section.
#[derive(Debug, Default)]
pub(crate) struct Fragment {
    pub section: String,
    /// The letters of the section's flags, such as `ax`, if they are given.
    pub flags: Option<String>,
    /// Whether it is declared to take no room in the file.
    pub is_nobits: bool,
    pub contents: Bytes,
    pub align: Align,
    statements: Vec<Statement>,
}

/// A module's own assembly text, assembled.
#[derive(Debug, Default)]
pub(crate) struct ModuleAssembly {
    pub fragments: Vec<Fragment>,
    /// What is said of each name, in the order of first mention.
    pub names: Vec<(String, Declared)>,
    name_indices: HashMap<String, usize>,
    fragment_indices: HashMap<String, usize>,
}

impl ModuleAssembly {
    pub(crate) fn new(module: &Module, subtarget: &Subtarget) -> Result<Self> {
        let mut assembly = ModuleAssembly::default();
        if module.asm.is_empty() {
            return Ok(assembly);
        }
        let late = assembly.sort(&Expansion::new(&Definitions::default(), Origin::UNKNOWN).run(&module.asm)?)?;
        let mut fragments = std::mem::take(&mut assembly.fragments);
        fragments.retain(|fragment| !fragment.statements.is_empty());
        for (index, fragment) in fragments.iter_mut().enumerate() {
            assembly.assemble(fragment, module.symbols.len() + index, module, subtarget)?;
        }
        assembly.settle(&late, &fragments)?;
        Ok(ModuleAssembly { fragments, ..assembly })
    }

    fn assemble(&self, fragment: &mut Fragment, owner: usize, module: &Module, subtarget: &Subtarget) -> Result<()> {
        let mut assembler = Assembler::default();
        assembler.reset(0, owner);
        let is_weak = |name: &str| self.name_indices.get(name).is_some_and(|&index| self.names[index].1.is_weak);
        TextAssembler::new(&mut assembler, module, subtarget.features).exporting(&is_weak).run(&fragment.statements)?;
        assembler.close_pool();
        assembler.relax()?;
        Writer { assembler: &assembler, module, out: &mut fragment.contents }.write();
        fragment.align = Align::of(assembler.alignment.into());
        Ok(())
    }

    fn declared(&mut self, name: &str) -> &mut Declared {
        let index = *self.name_indices.entry_ref(name).or_insert_with(|| {
            self.names.push((name.to_owned(), Declared::default()));
            self.names.len() - 1
        });
        &mut self.names[index].1
    }

    /// The index of the fragment for the section that `text` names, and may give flags and a type.
    fn fragment(&mut self, text: &str) -> usize {
        let mut parts = arguments(text).map(|part| part.trim_matches('"'));
        let section = parts.next().unwrap_or_default();
        *self.fragment_indices.entry_ref(section).or_insert_with(|| {
            let flags = parts.next().map(str::to_owned);
            let is_nobits = parts.next().is_some_and(|kind| kind.ends_with("nobits"));
            self.fragments.push(Fragment { section: section.to_owned(), flags, is_nobits, ..Fragment::default() });
            self.fragments.len() - 1
        })
    }

    /// Sorts the statements by section, and notes those that are about names. It gives those that need addresses.
    fn sort(&mut self, statements: &[Statement]) -> Result<Vec<Statement>> {
        let (mut current, mut previous, mut stack) = (self.fragment(".text"), 0, Vec::new());
        let (mut late, mut next_is_function) = (Vec::new(), false);
        for statement in statements {
            let (name, text) = statement.directive().unwrap_or_default();
            let mut parts = arguments(text).map(|part| part.trim_matches('"'));
            match name {
                "globl" | "global" => parts.for_each(|name| self.declared(name).is_global = true),
                "local" => parts.for_each(|name| self.declared(name).is_global = false),
                "weak" => parts.for_each(|name| self.declared(name).is_weak = true),
                "hidden" => parts.for_each(|name| self.declared(name).visibility = Visibility::Hidden),
                "protected" => parts.for_each(|name| self.declared(name).visibility = Visibility::Protected),
                "type" => {
                    let (declared, kind) = (self.declared(parts.next().unwrap_or_default()), parts.next());
                    declared.is_function = matches!(kind, Some("%function" | "function" | "STT_FUNC"));
                    declared.is_object = matches!(kind, Some("%object" | "object" | "STT_OBJECT"));
                }
                "thumb_func" => next_is_function = true,
                "previous" => (current, previous) = (previous, current),
                "popsection" => {
                    (current, previous) =
                        stack.pop().ok_or_else(|| statement.error(Origin::UNKNOWN, "no section was pushed"))?;
                }
                "text" | "data" | "bss" | "section" | "pushsection" => {
                    stack.extend((name == "pushsection").then_some((current, previous)));
                    let section = if name.ends_with("section") { text } else { statement.head().0 };
                    (current, previous) = (self.fragment(section), current);
                }
                "set" => late.push(statement.clone()),
                "size" => {
                    let here = format!(".Lsize{}", late.len());
                    self.fragments[current].statements.push(statement.rewritten(format!("{here}:")));
                    late.push(statement.rewritten(format!(".size {here}, {text}")));
                }
                _ => {
                    if let Some(label) = statement.label().filter(|label| evaluate(label).is_none()) {
                        self.declared(label).is_function |= std::mem::take(&mut next_is_function);
                    }
                    self.fragments[current].statements.push(statement.clone());
                }
            }
        }
        Ok(late)
    }

    /// Works out each `.set name, value` and `.size here, name, value`, now that the labels have their offsets.
    fn settle(&mut self, late: &[Statement], fragments: &[Fragment]) -> Result<()> {
        let mut places = HashMap::new();
        for (index, fragment) in fragments.iter().enumerate() {
            places.extend(fragment.contents.labels.iter().map(|(name, offset)| (name.as_str(), (index, *offset))));
        }
        for statement in late {
            let mut parts = arguments(statement.head().1).collect::<Vec<_>>();
            let [value, name, here] = [(); 3].map(|()| parts.pop().unwrap_or_default());
            // A distance stays the same wherever the linker puts each section.
            let [first, second] = [0, FAR_AWAY].map(|stride| {
                evaluate_with(value, &mut |name| {
                    let &(fragment, offset) = places.get(if name == "." { here } else { name })?;
                    Some((fragment as i64 + 1).wrapping_mul(stride).wrapping_add(offset.into()))
                })
            });
            let (number, declared) = (first.filter(|_| first == second), self.declared(name.trim_matches('"')));
            match (number, here) {
                (Some(number), "") => declared.equate = Some(Equate::Number(number as u32)),
                (Some(size), _) => declared.size = size as u32,
                (None, "") if let Some((target, offset)) = name_and_offset(value) => {
                    declared.equate = Some(Equate::Alias(target.to_owned(), offset));
                }
                _ => return Err(statement.error(Origin::UNKNOWN, "this is neither a number nor an address")),
            }
        }
        Ok(())
    }
}
