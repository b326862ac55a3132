//! DWARF line tables, subprograms and call frame information.

use gimli::write::{
    Address, AttributeValue, CallFrameInstruction, CommonInformationEntry, DwarfUnit, EndianVec, FileId,
    FrameDescriptionEntry, FrameTable, LineProgram, LineString, Range, RangeList, RelocateWriter, Relocation, Sections,
};
use gimli::{Arm, DwLang, Encoding, Format, LineEncoding, LittleEndian, Register};
use lanec_ir::{Error, Module, Origin, Result, SourceFile, SourceMap};

use crate::abi::{CALLEE_SAVED, WORD};
use crate::emit::{Code, Note};
use crate::frame::{Progress, Saved};

const ENCODING: Encoding = Encoding { format: Format::Dwarf32, version: 4, address_size: WORD as u8 };
/// Call frame information has version numbers of its own.
const FRAME_ENCODING: Encoding = Encoding { version: 1, ..ENCODING };

/// A section of debug information. The symbols of its relocations are indices into the list of functions.
#[derive(Clone)]
pub(super) struct DebugSection {
    pub bytes: EndianVec<LittleEndian>,
    pub relocations: Vec<Relocation>,
}

impl RelocateWriter for DebugSection {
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

/// DWARF strings end at a zero byte, and a file's name is never empty.
fn text(text: &str) -> Vec<u8> {
    text.split('\0').next().filter(|text| !text.is_empty()).unwrap_or(".").into()
}

/// The debug sections for `functions`.
pub(super) fn sections(module: &Module, source: &SourceMap, functions: &[&Code]) -> Result<Sections<DebugSection>> {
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
    let (common, mut ranges) = (frames.add_cie(common_entry()), Vec::new());
    for (symbol, code) in functions.iter().enumerate() {
        let (start, length) = (Address::Symbol { symbol, addend: 0 }, code.body.bytes.len() as u64);
        frames.add_fde(common, frame_entry(code, start));
        if add_subprogram(&mut dwarf, module, source, &files, code, start).is_some() {
            add_lines(&mut lines, source, &files, module[code.symbol].origin, code, start);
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

    let mut sections = Sections::new(DebugSection { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() });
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
) -> Option<()> {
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
    Some(())
}

/// Adds a row wherever the place changes. Code without a line stays with the row before it.
fn add_lines(
    lines: &mut LineProgram,
    source: &SourceMap,
    files: &[FileId],
    declared: Origin,
    code: &Code,
    start: Address,
) {
    lines.begin_sequence(Some(start));
    let origins = code
        .body
        .notes
        .iter()
        .filter_map(|&(offset, note)| if let Note::Origin(origin) = note { Some((offset, origin)) } else { None });
    let places =
        [(0, declared)].into_iter().chain(origins).filter_map(|(offset, origin)| Some((offset, source.place(origin)?)));
    let mut last: Option<lanec_ir::SourcePlace> = None;
    for (offset, place) in
        places.filter(|&(offset, place)| place.line != 0 && (offset as usize) < code.body.bytes.len())
    {
        let Some(&file) = files.get(place.file as usize).filter(|_| last != Some(place)) else { continue };
        let row = lines.row();
        (row.address_offset, row.file, row.line, row.column) =
            (offset.into(), file, place.line.into(), place.column.into());
        row.is_statement =
            last.is_none_or(|last| (last.file, last.line) != (place.file, place.line) || last.column == 0);
        lines.generate_row();
        last = Some(place);
    }
    lines.end_sequence(code.body.bytes.len() as u64);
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
