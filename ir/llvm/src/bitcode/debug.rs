//! The records of debug information. In most of their fields an id counts from one, and 0 is none.

use super::{Scratch, Source, codes::metadata as code, metadata::View};
use crate::{
    debug::{Id, Location, MapBuilder, Nodes, Scope},
    metadata::Item,
};
use lanec_ir::{Module, Origin, SourceFile, SourceMap};
use std::ops::Range;

/// The kind of the attachment `!dbg`.
const DEBUG: u64 = 0;

/// The source map of a module, if it has a compile unit.
pub(crate) fn source_map(source: &Source, module: &Module) -> Option<SourceMap> {
    let (mut scratch, mut builder) = (Scratch::default(), MapBuilder::default());
    let view = scratch.view(source);
    let (unit, &[_, language, ..]) = view.unit()? else { return None };
    builder.file(&view, unit)?;
    builder.map.language = language_name(language).to_owned();
    for (data, (body, _)) in module.symbols.values().zip(&source.functions) {
        if body.is_none_or(|body| scratch.decode(source, body).is_err()) {
            continue;
        }
        // Each function numbers its own nodes.
        builder.forget_ids();
        let view = scratch.view(source);
        scratch.attachment(DEBUG).and_then(|node| builder.function(&view, stretch(data.origin), node.0));
        for &(origin, [line, column, scope, call]) in &scratch.locations {
            id(scope)
                .and_then(|scope| builder.instruction(&view, stretch(origin), location(line, column, scope, call)));
        }
    }
    builder.map.places.sort_by_key(|(stretch, _)| stretch.start);
    Some(builder.map)
}

fn id(field: u64) -> Option<Id> {
    field.checked_sub(1)?.try_into().ok()
}

fn location(line: u64, column: u64, scope: Id, call: u64) -> Location {
    Location { line: line as u32, column: column as u32, scope, inlined_at: id(call) }
}

fn text(view: &View, field: u64) -> Option<String> {
    let Item::Text(text) = view.item(id(field)? as usize)? else { return None };
    Some(String::from_utf8_lossy(text).into_owned())
}

impl Nodes for View<'_> {
    fn location(&self, id: Id) -> Option<Location> {
        let (code::LOCATION, &[_, line, column, scope, call, ..]) = self.debug_node(id)? else { return None };
        Some(location(line, column, scope as Id, call))
    }

    fn scope(&self, scope: Id) -> Option<Scope> {
        match self.debug_node(scope)? {
            (code::BLOCK | code::BLOCK_FILE, &[_, parent, ..]) => Some(Scope::Block { parent: id(parent)? }),
            (code::SUBPROGRAM, &[_, _, name, _, _, line, ..]) => {
                Some(Scope::Subprogram { name: text(self, name), line: line as u32 })
            }
            _ => None,
        }
    }

    fn file(&self, scope: Id) -> Option<SourceFile> {
        let ((code::SUBPROGRAM, &[_, _, _, _, file, ..])
        | (code::COMPILE_UNIT | code::BLOCK | code::BLOCK_FILE, &[_, _, file, ..])) = self.debug_node(scope)?
        else {
            return None;
        };
        let (code::FILE, &[_, name, directory, ..]) = self.debug_node(id(file)?)? else { return None };
        let [name, directory] = [name, directory].map(|field| text(self, field).unwrap_or_default());
        Some(SourceFile { name, directory })
    }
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
