//! DWARF line tables, subprograms, inlined calls and call frame information.

use std::collections::BTreeMap;

use gimli::write::{
    Address, AttributeValue, CallFrameInstruction, CommonInformationEntry, DwarfUnit, EndianVec, FileId,
    FrameDescriptionEntry, FrameTable, LineProgram, LineString, Range, RangeList, RelocateWriter, Relocation,
    RelocationTarget, Sections, UnitEntryId,
};
use gimli::{Arm, DwLang, Encoding, Format, LineEncoding, LittleEndian, Register};
use hashbrown::HashMap;
use lanec_ir::{Error, Module, Origin, Result, SourceFile, SourceMap, SourcePlace, Symbol};

use super::{Body, Object};
use crate::abi::{CALLEE_SAVED, WORD};
use crate::emit::{Code, Note};
use crate::frame::{Progress, Saved};

const ENCODING: Encoding = Encoding { format: Format::Dwarf32, version: 4, address_size: WORD as u8 };
/// Call frame information has version numbers of its own.
const FRAME_ENCODING: Encoding = Encoding { version: 1, ..ENCODING };

/// A section of debug information.
pub(super) struct DebugSection {
    pub name: &'static str,
    pub bytes: Vec<u8>,
    /// The offset of each word that the linker fills in, in order, and its place and addend.
    pub addresses: Vec<(u32, Place, u32)>,
}

/// What debug information points at.
#[derive(Clone, Copy)]
pub(super) enum Place {
    /// The start of the debug section of this name.
    Section(&'static str),
    /// The first instruction of a function.
    Function(Symbol),
}

/// A section as `gimli` writes it. The symbols of its relocations are indices into the list of functions.
#[derive(Clone)]
struct Recorder {
    bytes: EndianVec<LittleEndian>,
    relocations: Vec<Relocation>,
}

impl RelocateWriter for Recorder {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: Relocation) {
        self.relocations.push(relocation);
    }
}

impl Object<'_> {
    /// The sections of debug information, if the input has any.
    pub(super) fn debug_sections(&self) -> Result<Vec<DebugSection>> {
        let Some(source) = &self.module.source else { return Ok(Vec::new()) };
        let pieces = self.sections.iter().flat_map(|section| &section.pieces);
        let functions: Vec<&Code> =
            pieces.filter_map(|piece| if let Body::Code(code) = piece.body { Some(code) } else { None }).collect();
        let address = |relocation: &Relocation| {
            let place = match relocation.target {
                RelocationTarget::Section(id) => Place::Section(id.name()),
                RelocationTarget::Symbol(index) => Place::Function(functions[index].symbol),
            };
            (relocation.offset as u32, place, relocation.addend as u32)
        };
        let mut written = Vec::new();
        sections(self.module, source, &functions)?.for_each_mut(|id, section| {
            section.relocations.sort_by_key(|relocation| relocation.offset);
            let (bytes, addresses) = (section.bytes.take(), section.relocations.iter().map(address).collect());
            written.extend((!bytes.is_empty()).then_some(DebugSection { name: id.name(), bytes, addresses }));
            Result::Ok(())
        })?;
        Ok(written)
    }
}

/// DWARF strings end at a zero byte, and a file's name is never empty.
fn text(text: &str) -> Vec<u8> {
    text.split('\0').next().filter(|text| !text.is_empty()).unwrap_or(".").into()
}

/// The debug sections for `functions`.
fn sections(module: &Module, source: &SourceMap, functions: &[&Code]) -> Result<Sections<Recorder>> {
    let compiled = source.files.first().cloned().unwrap_or_default();
    let (mut dwarf, mut frames) = (DwarfUnit::new(ENCODING), FrameTable::default());
    let string = |string: &str| LineString::String(text(string));
    let mut lines = LineProgram::new(
        ENCODING,
        LineEncoding::default(),
        string(&compiled.directory),
        None,
        string(&compiled.name),
        None,
    );
    let add_file = |file: &SourceFile| {
        let directory =
            lines.add_directory(string(if file.directory.is_empty() { &compiled.directory } else { &file.directory }));
        lines.add_file(string(&file.name), directory, None)
    };
    let files: Vec<FileId> = source.files.iter().map(add_file).collect();
    let (common, mut ranges, mut callees) = (frames.add_cie(common_entry()), Vec::new(), HashMap::new());
    for (symbol, code) in functions.iter().enumerate() {
        let (start, length) = (Address::Symbol { symbol, addend: 0 }, code.body.bytes.len() as u64);
        frames.add_fde(common, frame_entry(code, start));
        if let Some(entry) = add_subprogram(&mut dwarf, module, source, &files, code, start) {
            let rows = rows(source, module[code.symbol].origin, code);
            add_lines(&mut lines, &files, &rows, start, length);
            let mut calls = InlinedCalls { dwarf: &mut dwarf, source, files: &files, callees: &mut callees };
            calls.add(entry, symbol, &rows, length);
            ranges.push(Range::StartLength { begin: start, length });
        }
    }
    dwarf.unit.line_program = lines;
    let (ranges, root) = (dwarf.unit.ranges.add(RangeList(ranges)), dwarf.unit.root());
    let root = dwarf.unit.get_mut(root);
    root.set(gimli::DW_AT_producer, AttributeValue::String(concat!("lanec ", env!("CARGO_PKG_VERSION")).into()));
    root.set(gimli::DW_AT_name, AttributeValue::String(text(&compiled.name)));
    root.set(gimli::DW_AT_comp_dir, AttributeValue::String(text(&compiled.directory)));
    let language = (0..=u8::MAX.into()).map(DwLang).find(|language| language.static_string() == Some(&source.language));
    root.set(gimli::DW_AT_language, AttributeValue::Language(language.unwrap_or(gimli::DW_LANG_C)));
    root.set(gimli::DW_AT_low_pc, AttributeValue::Address(Address::Constant(0)));
    root.set(gimli::DW_AT_ranges, AttributeValue::RangeListRef(ranges));

    let mut sections = Sections::new(Recorder { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() });
    let written = dwarf.write(&mut sections).and_then(|()| frames.write_debug_frame(&mut sections.debug_frame));
    written
        .map(|()| sections)
        .map_err(|error| Error::invalid(Origin::UNKNOWN, format!("the debug information cannot be written: {error}")))
}

fn add_subprogram(
    dwarf: &mut DwarfUnit,
    module: &Module,
    source: &SourceMap,
    files: &[FileId],
    code: &Code,
    start: Address,
) -> Option<UnitEntryId> {
    let symbol = &module[code.symbol];
    let (place, name) = (source.place(symbol.origin)?, source.function_name(symbol.origin).unwrap_or(&symbol.name));
    let entry = dwarf.unit.add(dwarf.unit.root(), gimli::DW_TAG_subprogram);
    let entry = dwarf.unit.get_mut(entry);
    entry.set(gimli::DW_AT_name, AttributeValue::String(text(name)));
    if name != symbol.name {
        entry.set(gimli::DW_AT_linkage_name, AttributeValue::String(text(&symbol.name)));
    }
    entry.set(gimli::DW_AT_external, AttributeValue::Flag(!symbol.linkage.is_local()));
    entry.set(gimli::DW_AT_decl_file, AttributeValue::FileIndex(files.get(place.file as usize).copied()));
    entry.set(gimli::DW_AT_decl_line, AttributeValue::Udata(place.line.into()));
    entry.set(gimli::DW_AT_low_pc, AttributeValue::Address(start));
    entry.set(gimli::DW_AT_high_pc, AttributeValue::Udata(code.body.bytes.len() as u64));
    Some(entry.id())
}

/// The offsets at which the place changes. Code without a line stays with the row before it.
fn rows(source: &SourceMap, declared: Origin, code: &Code) -> Vec<(u64, SourcePlace)> {
    let origins = code.body.notes.iter().filter_map(|&(offset, note)| match note {
        Note::Origin(origin) if (offset as usize) < code.body.bytes.len() => Some((offset.into(), origin)),
        _ => None,
    });
    let has_line = |place: &SourcePlace| place.line != 0 && (place.file as usize) < source.files.len();
    let places = [(0, declared)].into_iter().chain(origins);
    let mut rows: Vec<_> =
        places.filter_map(|(offset, origin)| Some((offset, source.place(origin).filter(has_line)?))).collect();
    rows.dedup_by_key(|row| row.1);
    rows
}

fn add_lines(lines: &mut LineProgram, files: &[FileId], rows: &[(u64, SourcePlace)], start: Address, length: u64) {
    lines.begin_sequence(Some(start));
    let mut last: Option<SourcePlace> = None;
    for &(offset, place) in rows {
        let row = lines.row();
        (row.address_offset, row.file) = (offset, files[place.file as usize]);
        (row.line, row.column) = (place.line.into(), place.column.into());
        row.is_statement =
            last.is_none_or(|last| (last.file, last.line) != (place.file, place.line) || last.column == 0);
        lines.generate_row();
        last = Some(place);
    }
    lines.end_sequence(length);
}

/// Describes the inlined calls in functions, each of which a debugger shows as a frame.
struct InlinedCalls<'a, 's> {
    dwarf: &'a mut DwarfUnit,
    source: &'s SourceMap,
    files: &'a [FileId],
    /// The entry that all calls of one name refer to.
    callees: &'a mut HashMap<&'s str, UnitEntryId>,
}

impl InlinedCalls<'_, '_> {
    /// Adds those of the function with this entry, index, rows and length.
    fn add(&mut self, function: UnitEntryId, symbol: usize, rows: &[(u64, SourcePlace)], length: u64) {
        let (source, mut entries) = (self.source, HashMap::new());
        for (index, stretches) in self.stretches(rows, length) {
            let (call, unit) = (&source.inlined[index as usize], &mut self.dwarf.unit);
            let callee = *self.callees.entry(&call.callee).or_insert_with(|| {
                let id = unit.add(unit.root(), gimli::DW_TAG_subprogram);
                unit.get_mut(id).set(gimli::DW_AT_name, AttributeValue::String(text(&call.callee)));
                unit.get_mut(id).set(gimli::DW_AT_inline, AttributeValue::Inline(gimli::DW_INL_inlined));
                id
            });
            let ranges = stretches.into_iter().map(|(start, end)| Range::StartLength {
                begin: Address::Symbol { symbol, addend: start as i64 },
                length: end - start,
            });
            let ranges = unit.ranges.add(RangeList(ranges.collect()));
            let parent = call.place.inlined.and_then(|outer| entries.get(&outer).copied());
            let id = unit.add(parent.unwrap_or(function), gimli::DW_TAG_inlined_subroutine);
            entries.insert(index, id);
            let (entry, file) = (unit.get_mut(id), self.files.get(call.place.file as usize).copied());
            entry.set(gimli::DW_AT_abstract_origin, AttributeValue::UnitRef(callee));
            entry.set(gimli::DW_AT_ranges, AttributeValue::RangeListRef(ranges));
            entry.set(gimli::DW_AT_call_file, AttributeValue::FileIndex(file));
            entry.set(gimli::DW_AT_call_line, AttributeValue::Udata(call.place.line.into()));
        }
    }

    /// Where the code of each call starts and ends, with that of the calls within it.
    fn stretches(&self, rows: &[(u64, SourcePlace)], length: u64) -> BTreeMap<u32, Vec<(u64, u64)>> {
        let mut calls = BTreeMap::<u32, Vec<(u64, u64)>>::new();
        let ends = rows.iter().skip(1).map(|row| row.0).chain([length]);
        for (&(start, place), end) in rows.iter().zip(ends).filter(|(row, end)| row.0 < *end) {
            let innermost = place.inlined.filter(|&index| (index as usize) < self.source.inlined.len());
            let outer = |&index: &u32| self.source.inlined[index as usize].place.inlined.filter(|&outer| outer < index);
            for index in std::iter::successors(innermost, outer) {
                let stretches = calls.entry(index).or_default();
                let joined = stretches.pop_if(|last| last.1 == start).map_or(start, |last| last.0);
                stretches.push((joined, end));
            }
        }
        calls
    }
}

fn common_entry() -> CommonInformationEntry {
    let mut entry = CommonInformationEntry::new(FRAME_ENCODING, 1, -(WORD as i8), Arm::LR);
    entry.add_instruction(CallFrameInstruction::Cfa(Arm::SP, 0));
    let kept = (0..Arm::SP.0).filter(|number| CALLEE_SAVED >> number & 1 != 0).chain([Arm::LR.0]);
    kept.for_each(|number| entry.add_instruction(CallFrameInstruction::SameValue(Register(number))));
    entry
}

fn frame_entry(code: &Code, start: Address) -> FrameDescriptionEntry {
    let mut entry = FrameDescriptionEntry::new(start, code.body.bytes.len() as u32);
    let register = |saved| match saved {
        Saved::Core(number) => Register(number.into()),
        Saved::Double(number) => Register(Arm::D0.0 + u16::from(number)),
    };
    let mut before = Progress::default();
    for &(offset, note) in &code.body.notes {
        if let Note::LinkLost(is_lost) = note {
            let rule = if is_lost { CallFrameInstruction::Undefined } else { CallFrameInstruction::Restore };
            entry.add_instruction(offset, rule(Arm::LR));
        }
        let Note::Frame(after) = note else { continue };
        let (base, distance) = code.frame.caller_stack(after);
        entry.add_instruction(offset, CallFrameInstruction::Cfa(Register(base.into()), distance as i32));
        let [were, are] = [before, after].map(|progress| code.frame.saved_registers(progress).count());
        for (saved, depth) in code.frame.saved_registers(after).skip(were) {
            entry.add_instruction(offset, CallFrameInstruction::Offset(register(saved), -(depth as i32)));
        }
        for (saved, _) in code.frame.saved_registers(before).skip(are) {
            entry.add_instruction(offset, CallFrameInstruction::Restore(register(saved)));
        }
        before = after;
    }
    entry
}
