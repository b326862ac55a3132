//! A code object, read back as text.

use std::fmt::{Display, Write};

use lanec_amdgpu_isa::{Processor, Subtarget, WaveSize};
use lanec_ir::{Error, Origin, Result};
use object::read::elf::{ElfFile64, FileHeader};
use object::{Endianness, Object, ObjectSection, ObjectSymbol};

use super::descriptor::Kernel;
use super::listing::{quoted, write_instructions};

/// The instructions of each function in a code object, whether lanec or LLVM made it.
pub fn disassemble(object: &[u8]) -> Result<String> {
    let unreadable =
        |cause: &dyn Display| Error::syntax(Origin::UNKNOWN, format!("not an AMDGPU code object: {cause}"));
    let file = ElfFile64::<Endianness>::parse(object).map_err(|error| unreadable(&error))?;
    let processor = Processor::from_elf_flags(file.elf_header().e_flags(file.endian()));
    let mut target = Subtarget::new(processor.ok_or_else(|| unreadable(&"its processor is unknown"))?);
    let contents = |symbol: &object::read::elf::ElfSymbol64<Endianness>| {
        let section = file.section_by_index(symbol.section_index()?).ok()?;
        section.data_range(symbol.address(), symbol.size()).ok()?
    };
    let mut symbols: Vec<_> =
        if file.symbol_table().is_some() { file.symbols() } else { file.dynamic_symbols() }.collect();
    symbols.sort_by_key(|symbol| symbol.address());
    let descriptor = symbols.iter().find(|symbol| symbol.name().is_ok_and(|name| name.ends_with(".kd")));
    if descriptor.and_then(contents).is_some_and(Kernel::is_wave64) {
        target.wave = WaveSize::Wave64;
    }
    let mut text = String::new();
    for (index, symbol) in symbols.iter().filter(|symbol| symbol.kind() == object::SymbolKind::Text).enumerate() {
        let bytes = contents(symbol).ok_or_else(|| unreadable(&"a function lies outside its section"))?;
        let words: Vec<_> = bytes.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect();
        let name = String::from_utf8_lossy(symbol.name_bytes().unwrap_or_default());
        writeln!(text, "{}:", quoted(&name))
            .and_then(|()| write_instructions(&mut text, &words, target, index, |_| None))
            .expect("writing to a string succeeds");
    }
    Ok(text)
}
