//! Assembly text of a module's code. It comes from decoding the words.

use std::fmt::{self, Display, Write};

use lanec_amdgpu_isa::{Decoded, Operand, Place, Subtarget, decode};
use lanec_ir::text::quoted_for_assembler;
use lanec_ir::{Module, Result, SymbolData, SymbolKind, Variable};

use super::code::Relocation;
use super::descriptor::Kernel;
use super::image::{Image, Section};
use super::{Code, metadata};

/// The text of `module`, from which `llvm-mc` makes the instructions, descriptors and metadata that
/// [`link`](super::link) writes.
pub fn assembly(module: &Module, target: Subtarget, codes: &[Code]) -> Result<String> {
    let mut text = String::new();
    write_image(&mut text, &Image::new(module, target, codes)?).expect("writing to a string succeeds");
    Ok(text)
}

/// Whether a name can be written without quotes.
pub(super) fn is_plain(name: &str) -> bool {
    let is_letter = |c: char| c.is_ascii_alphabetic() || c == '_';
    name.starts_with(is_letter) && name.chars().all(|c| is_letter(c) || c.is_ascii_digit() || c == '.')
}

/// A name as the assembler reads it.
pub(super) fn quoted(name: &str) -> impl Display {
    fmt::from_fn(move |f| if is_plain(name) { f.write_str(name) } else { quoted_for_assembler(name).fmt(f) })
}

/// Writes `words`, with a label at each branch target. `relocation` gives the expression for a literal, by its index.
pub(super) fn write_instructions(
    text: &mut String,
    words: &[u32],
    target: Subtarget,
    function: usize,
    mut relocation: impl FnMut(usize) -> Option<String>,
) -> fmt::Result {
    let mut next = 0;
    let instructions = std::iter::from_fn(|| {
        let (start, decoded) = (next, decode(target, words.get(next..).filter(|rest| !rest.is_empty())?).ok());
        next += decoded.map_or(1, |decoded| decoded.dwords);
        Some((start, decoded))
    });
    let instructions: Vec<_> = instructions.collect();
    let destination =
        |start: usize, decoded: &Decoded| match (decoded.first.op.sources().first()?.place, decoded.first.sources[0]) {
            (Place::Label, Operand::Constant(offset)) => (start + 1).checked_add_signed((offset as i16).into()),
            _ => None,
        };
    let is_boundary =
        |word: &usize| *word == words.len() || instructions.binary_search_by_key(word, |entry| entry.0).is_ok();
    let destinations = instructions.iter().filter_map(|(start, decoded)| destination(*start, decoded.as_ref()?));
    let mut labels: Vec<_> = destinations.filter(is_boundary).collect();
    labels.sort_unstable();
    labels.dedup();
    let label = |word: usize| labels.binary_search(&word).ok().map(|index| format!(".L{function}_{index}"));
    for (start, decoded) in &instructions {
        label(*start).map_or(Ok(()), |label| writeln!(text, "{label}:"))?;
        let Some(decoded) = decoded else {
            writeln!(text, "\t.long {:#010x}", words[*start])?;
            continue;
        };
        match destination(*start, decoded).and_then(label).or_else(|| relocation(start + decoded.dwords - 1)) {
            Some(expression) => writeln!(text, "\t{}", decoded.first.display_with(target, Some(&expression)))?,
            None => writeln!(text, "\t{}", decoded.display(target))?,
        }
    }
    label(words.len()).map_or(Ok(()), |label| writeln!(text, "{label}:"))
}

fn write_image(text: &mut String, image: &Image) -> fmt::Result {
    let target_name = metadata::target_name(image.target);
    writeln!(text, "\t.amdgcn_target \"{target_name}\"\n\t.amdhsa_code_object_version 5\n\t.text")?;
    for (index, code) in image.codes.iter().enumerate() {
        write_function(text, image, code, index)?;
    }
    if let (line, lines @ 1..) = image.padding() {
        let filler = image.filler();
        writeln!(text, "\t.balignl {line}, {filler:#x}\n\t.fill {}, 4, {filler:#x}", lines * line / 4)?;
    }
    writeln!(text, "\n\t.section .rodata")?;
    for kernel in &image.kernels {
        writeln!(text, "\t.balign {}\n\t.amdhsa_kernel {}", Kernel::DESCRIPTOR_BYTES, quoted(&kernel.data.name))?;
        kernel.write_directives(text)?;
        writeln!(text, "\t.end_amdhsa_kernel")?;
    }
    for (_, data, place) in image.symbols() {
        match &data.kind {
            SymbolKind::Variable(variable) => {
                writeln!(text, "\n\t.section {}\n\t.balign {}", place.section.name(), place.align)?;
                write_label(text, data, !data.linkage.is_local(), "object", place.size)?;
                write_variable(text, image.module, variable, place.section)?;
            }
            SymbolKind::Alias { target, offset } => {
                writeln!(text, "\t.set {}, {}{offset:+}", quoted(&data.name), quoted(&image.module[*target].name))?;
            }
            SymbolKind::Function(_) => {}
        }
    }
    writeln!(text, "\n\t.amdgpu_metadata\n---")?;
    metadata::document(&image.kernels, &target_name).write_yaml(text, 0)?;
    writeln!(text, "...\n\t.end_amdgpu_metadata")
}

fn write_label(text: &mut String, data: &SymbolData, is_exported: bool, kind: &str, size: u64) -> fmt::Result {
    let name = quoted(&data.name);
    if is_exported {
        writeln!(text, "\t.globl {name}\n\t.protected {name}")?;
    }
    writeln!(text, "\t.type {name},@{kind}\n\t.size {name}, {size}\n{name}:")
}

fn write_function(text: &mut String, image: &Image, code: &Code, index: usize) -> fmt::Result {
    let data = &image.module[code.symbol];
    writeln!(text, "\n\t.balignl {}, {:#x}", image.places[code.symbol].map_or(4, |place| place.align), image.filler())?;
    write_label(text, data, code.abi.is_kernel || !data.linkage.is_local(), "function", code.bytes() as u64)?;
    let mut relocations = code.relocations.iter().peekable();
    write_instructions(text, &code.words, code.abi.target, index, |word| {
        let Relocation { symbol, addend, is_high, .. } = *relocations.next_if(|relocation| relocation.word == word)?;
        // Without quotes, a symbol called `s0` would be a register.
        let name = quoted_for_assembler(&image.module[symbol].name);
        Some(format!("{name}@rel32@{}{addend:+}", if is_high { "hi" } else { "lo" }))
    })
}

fn write_variable(text: &mut String, module: &Module, variable: &Variable, section: Section) -> fmt::Result {
    const BYTES_PER_LINE: usize = 16;
    let Some(contents) = &variable.contents else { return Ok(()) };
    let bytes = if section == Section::Bss { &[] } else { &contents.bytes[..] };
    let mut start = 0;
    for address in contents.addresses.iter().map(Some).chain([None]) {
        let end = address.map_or(variable.size, |address| address.offset) as usize;
        let given = bytes.get(start..end.min(bytes.len())).unwrap_or_default();
        for line in given.chunks(BYTES_PER_LINE) {
            let mut numbers = line.iter().enumerate();
            numbers
                .try_for_each(|(index, byte)| write!(text, "{}{byte}", if index == 0 { "\t.byte " } else { ", " }))?;
            text.push('\n');
        }
        if start + given.len() < end {
            writeln!(text, "\t.zero {}", end - start - given.len())?;
        }
        if let Some(address) = address {
            writeln!(text, "\t.quad {}{:+}", quoted(&module[address.target].name), address.addend)?;
            start = end + size_of::<u64>();
        }
    }
    Ok(())
}
