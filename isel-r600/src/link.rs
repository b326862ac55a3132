//! Joining functions and the constants that they use into an object (V27).

use lanec_ir::{EntityRef, Error, Linkage, Module, Result, Symbol};
use lanec_r600_isa::{Data, Kernel, Object, Processor, Relocation};

use crate::Code;

/// The most bytes of code and constants in an object.
const MAX_TEXT_BYTES: u64 = 1 << 28;

/// The object that holds `functions`, in order, and then each constant of `module` that they reach or that is exported.
pub fn link<'a>(
    module: &Module,
    processor: Processor,
    functions: impl IntoIterator<Item = &'a Code>,
) -> Result<Object> {
    let mut linker = Linker {
        module,
        object: Object::new(processor),
        indices: vec![None; module.symbols.len()],
        symbols: Vec::new(),
    };
    for code in functions {
        let offset =
            linker.append(code.symbol, Object::FUNCTION_ALIGNMENT as u64, &code.bytes, code.bytes.len() as u64)?;
        let (name, size) = (module[code.symbol].name.clone(), code.bytes.len() as u32);
        linker.object.kernels.push(Kernel { name, offset, size, config: code.config });
        code.relocations.iter().for_each(|&(place, target)| linker.relocate(offset + place, target));
    }
    for (symbol, data) in &module.symbols {
        let is_constant = data.as_variable().is_some_and(|variable| variable.constant && variable.contents.is_some());
        if is_constant && data.linkage == Linkage::External {
            linker.index_of(symbol);
        }
    }
    // A constant may hold the addresses of others, which then join the list.
    while let Some(&symbol) = linker.symbols.get(linker.object.data.len()) {
        linker.place_constant(symbol)?;
    }
    Ok(linker.object)
}

struct Linker<'a> {
    module: &'a Module,
    object: Object,
    /// For each symbol, its place in `symbols`.
    indices: Vec<Option<usize>>,
    /// The constants that the object needs.
    symbols: Vec<Symbol>,
}

impl Linker<'_> {
    fn index_of(&mut self, symbol: Symbol) -> usize {
        *self.indices[symbol.index()].get_or_insert_with(|| {
            self.symbols.push(symbol);
            self.symbols.len() - 1
        })
    }

    fn relocate(&mut self, offset: u32, target: Symbol) {
        let data = self.index_of(target);
        self.object.relocations.push(Relocation { offset, data });
    }

    /// Appends `bytes` and then zeros, `size` in all, and gives their offset.
    fn append(&mut self, symbol: Symbol, alignment: u64, bytes: &[u8], size: u64) -> Result<u32> {
        let (data, text) = (&self.module[symbol], &mut self.object.text);
        let offset = (text.len() as u64).next_multiple_of(alignment);
        if offset.saturating_add(size) > MAX_TEXT_BYTES {
            return Err(Error::limit(data.origin, format!("with `{}`, code and constants pass 256 MiB", data.name)));
        }
        if data.name.contains('\0') {
            return Err(Error::unsupported(data.origin, "a symbol's name cannot hold a zero byte"));
        }
        text.resize(offset as usize, 0);
        text.extend_from_slice(bytes);
        text.resize((offset + size) as usize, 0);
        Ok(offset as u32)
    }

    fn place_constant(&mut self, symbol: Symbol) -> Result<()> {
        let data = &self.module[symbol];
        let defined = data.as_variable().and_then(|variable| Some((variable.size, variable.contents.as_ref()?)));
        let message = || format!("`{}` is not a constant that this module defines, so it has no address", data.name);
        let (size, contents) = defined.ok_or_else(|| Error::unsupported(data.origin, message()))?;
        let offset = self.append(symbol, data.align.bytes().max(4).into(), &contents.bytes, size)?;
        for address in &contents.addresses {
            let place = offset + address.offset as u32;
            self.object.text[place as usize..][..4].copy_from_slice(&(address.addend as u32).to_le_bytes());
            self.relocate(place, address.target);
        }
        self.object.data.push(Data {
            name: data.name.clone(),
            offset,
            size: size as u32,
            exported: !data.linkage.is_local(),
        });
        Ok(())
    }
}
