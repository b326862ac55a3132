//! Module-level assembly: text that defines symbols and sections of its own.

use hashbrown::HashMap;
use lanec_ir::{Align, Module, Origin, Result};

use super::Bytes;
use super::assembler::Assembler;
use super::text::TextAssembler;
use super::write::Writer;
use crate::inline::{Statement, statements};
use crate::subtarget::Subtarget;

/// What the directives say of one name.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Declared {
    pub is_global: bool,
    pub is_weak: bool,
    pub is_hidden: bool,
    pub is_function: bool,
}

/// All that module-level assembly puts in one section.
#[derive(Debug)]
pub(crate) struct Fragment<'a> {
    pub section: &'a str,
    /// The letters of the section's flags, such as `ax`, if they are given.
    pub flags: Option<&'a str>,
    pub contents: Bytes,
    pub align: Align,
    /// Each name that it defines, and its offset.
    pub labels: Vec<(&'a str, u32)>,
}

/// A module's own assembly text, assembled.
#[derive(Debug, Default)]
pub(crate) struct ModuleAssembly<'a> {
    pub fragments: Vec<Fragment<'a>>,
    /// What is said of each name, in the order of first mention.
    pub names: Vec<(&'a str, Declared)>,
    indices: HashMap<&'a str, usize>,
}

/// A section's name and flags, and its statements.
type Sorted<'a> = Vec<(&'a str, Option<&'a str>, Vec<Statement<'a>>)>;

impl<'a> ModuleAssembly<'a> {
    pub(crate) fn new(module: &'a Module, subtarget: &Subtarget) -> Result<Self> {
        let (mut assembly, mut assembler) = (ModuleAssembly::default(), Assembler::default());
        for (section, flags, statements) in
            assembly.sort(&module.asm)?.into_iter().filter(|section| !section.2.is_empty())
        {
            assembler.reset(0);
            let labels = TextAssembler::new(&mut assembler, module, subtarget.features, true).run(&statements)?;
            assembler.close_pool();
            assembler.relax()?;
            let mut contents = Bytes::default();
            Writer { assembler: &assembler, module, owner: 0, out: &mut contents }.write();
            let labels = labels.into_iter().map(|(name, label)| (name, assembler.labels[label])).collect();
            assembly.fragments.push(Fragment {
                section,
                flags,
                contents,
                align: Align::of(assembler.alignment.into()),
                labels,
            });
        }
        Ok(assembly)
    }

    fn declared(&mut self, name: &'a str) -> &mut Declared {
        let index = *self.indices.entry(name.trim()).or_insert_with(|| {
            self.names.push((name.trim(), Declared::default()));
            self.names.len() - 1
        });
        &mut self.names[index].1
    }

    /// Sorts the statements by section, and takes out those that are about names.
    fn sort(&mut self, text: &'a str) -> Result<Sorted<'a>> {
        let mut sections: Sorted = vec![(".text", None, Vec::new())];
        let (mut current, mut previous, mut stack, mut next_is_function) = (0, 0, Vec::new(), false);
        for statement in statements(text) {
            let (name, arguments) = statement.directive().unwrap_or_default();
            let mut parts = arguments.split(',').map(|part| part.trim().trim_matches('"'));
            match name {
                "globl" | "global" => parts.for_each(|name| self.declared(name).is_global = true),
                "weak" => parts.for_each(|name| self.declared(name).is_weak = true),
                "hidden" => parts.for_each(|name| self.declared(name).is_hidden = true),
                "type" => self.declared(parts.next().unwrap_or_default()).is_function = !arguments.ends_with("object"),
                "thumb_func" => next_is_function = true,
                "previous" => (current, previous) = (previous, current),
                "popsection" => {
                    current = stack.pop().ok_or_else(|| statement.error(Origin::UNKNOWN, "no section was pushed"))?
                }
                "text" | "data" | "bss" | "section" | "pushsection" => {
                    stack.extend((name == "pushsection").then_some(current));
                    let section = if name.ends_with("section") {
                        parts.next().unwrap_or_default()
                    } else {
                        &statement.text[..=name.len()]
                    };
                    previous = current;
                    current = sections.iter().position(|known| known.0 == section).unwrap_or_else(|| {
                        sections.push((section, parts.next().filter(|flags| !flags.is_empty()), Vec::new()));
                        sections.len() - 1
                    });
                }
                _ => {
                    if let Some(label) =
                        statement.label().filter(|label| !label.starts_with(|first: char| first.is_ascii_digit()))
                    {
                        self.declared(label).is_function |= std::mem::take(&mut next_is_function);
                    }
                    sections[current].2.push(statement);
                }
            }
        }
        Ok(sections)
    }
}
