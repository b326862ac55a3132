//! The source places in a module's debug information. What is malformed has no place, and is never an error.

use super::{Scratch, Source, codes::metadata as code, metadata::View};
use crate::metadata::Item;
use hashbrown::HashMap;
use lanec_ir::{Module, Origin, SourceFile, SourceMap, SourcePlace};
use std::ops::Range;

/// The kind of the attachment `!dbg`.
const DEBUG: u64 = 0;

/// The source map of a module, if it has a compile unit.
pub(crate) fn source_map(source: &Source, module: &Module) -> Option<SourceMap> {
    let (mut scratch, mut map) = (Scratch::default(), Builder::default());
    let view = scratch.view(source);
    let &[_, language, file, ..] = view.unit()? else { return None };
    map.file(&view, file)?;
    map.map.language = language_name(language).to_owned();
    for (data, (body, _)) in module.symbols.values().zip(&source.functions) {
        if body.is_none_or(|body| scratch.decode(source, body).is_err()) {
            continue;
        }
        let view = scratch.view(source);
        if let Some(node) = scratch.attachment(DEBUG)
            && let Some((code::SUBPROGRAM, &[_, _, name, _, _, line, ..])) = view.scope(node.0 as usize)
        {
            map.map.functions.extend(text(&view, name).map(|name| (stretch(data.origin), name)));
            map.place(&view, data.origin, [line, 0, u64::from(node.0) + 1]);
        }
        for &(origin, location) in &scratch.locations {
            map.place(&view, origin, location);
        }
    }
    map.map.places.sort_by_key(|(stretch, _)| stretch.start);
    Some(map.map)
}

#[derive(Default)]
struct Builder {
    map: SourceMap,
    /// The index in the map of each file, by where its name and directory lie. A function's ids are its own.
    files: HashMap<[Range<*const u8>; 2], u32>,
}

impl Builder {
    /// Ids in debug information count from one, as `scope` does.
    fn place(&mut self, view: &View, origin: Origin, [line, column, scope]: [u64; 3]) -> Option<()> {
        let file = match view.scope((scope as usize).checked_sub(1)?)? {
            (code::SUBPROGRAM, &[_, _, _, _, file, ..]) | (code::BLOCK | code::BLOCK_FILE, &[_, _, file, ..]) => {
                self.file(view, file)?
            }
            _ => return None,
        };
        self.map.places.push((stretch(origin), SourcePlace { file, line: line as u32, column: column as u32 }));
        Some(())
    }

    fn file(&mut self, view: &View, id: u64) -> Option<u32> {
        let (code::FILE, &[_, name, directory, ..]) = view.scope((id as usize).checked_sub(1)?)? else { return None };
        let [name, directory] = [name, directory].map(|id| bytes(view, id).unwrap_or_default());
        Some(*self.files.entry([name, directory].map(<[u8]>::as_ptr_range)).or_insert_with(|| {
            let [name, directory] = [name, directory].map(|text| String::from_utf8_lossy(text).into_owned());
            self.map.files.push(SourceFile { name, directory });
            self.map.files.len() as u32 - 1
        }))
    }
}

fn bytes<'v>(view: &'v View, id: u64) -> Option<&'v [u8]> {
    if let Item::Text(text) = view.item((id as usize).checked_sub(1)?)? { Some(text) } else { None }
}

fn text(view: &View, id: u64) -> Option<String> {
    bytes(view, id).map(|text| String::from_utf8_lossy(text).into_owned())
}

/// The stretch that holds `origin` alone.
fn stretch(origin: Origin) -> Range<Origin> {
    origin..origin.offset().map_or(origin, |offset| Origin::at(offset + 1))
}

fn language_name(number: u64) -> &'static str {
    match number {
        0x01 => "DW_LANG_C89",
        0x04 => "DW_LANG_C_plus_plus",
        0x0c => "DW_LANG_C99",
        0x1a => "DW_LANG_C_plus_plus_11",
        0x1c => "DW_LANG_Rust",
        0x1d => "DW_LANG_C11",
        0x21 => "DW_LANG_C_plus_plus_14",
        _ => "DW_LANG_C",
    }
}
