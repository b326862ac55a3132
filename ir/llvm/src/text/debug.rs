//! The syntax of debug information.

use super::cursor::unescape;
use crate::debug::{Id, Location, MapBuilder, Nodes, Scope};
use hashbrown::HashMap;
use lanec_ir::{Origin, SourceFile, SourceMap};
use memchr::{memchr, memmem, memrchr};

const ATTACHMENT: &[u8] = b"!dbg !";

/// The numbered nodes, each as the text of its line after the `=`.
struct Lines<'a>(HashMap<Id, &'a [u8]>);

/// The source map of `input`, if it has a compile unit.
pub(crate) fn source_map(input: &[u8]) -> Option<SourceMap> {
    let line_start = |at: usize| memrchr(b'\n', &input[..at]).map_or(0, |before| before + 1);
    let line_end = |at: usize| memchr(b'\n', &input[at..]).map_or(input.len(), |length| at + length);
    let lines = memmem::find_iter(input, b"\n!").filter_map(|at| {
        let line = &input[at + 2..line_end(at + 2)];
        Some((number(line)?, &line[memchr(b'=', line)? + 1..]))
    });
    let (nodes, mut builder) = (Lines(lines.collect()), MapBuilder::default());
    let unit = number(&input[line_start(memmem::find(input, b"!DICompileUnit(")?) + 1..])?;
    builder.file(&nodes, unit)?;
    let language = field(nodes.0.get(&unit)?, "language").unwrap_or_default();
    let language = language.split(|&byte| byte == b',' || byte == b')').next()?;
    builder.map.language = String::from_utf8_lossy(language).into_owned();

    let mut end = 0;
    for at in memmem::find_iter(input, ATTACHMENT) {
        let Some(id) = number(&input[at + ATTACHMENT.len()..]).filter(|_| at >= end) else { continue };
        let (before, mut start) = (std::mem::replace(&mut end, line_end(at)), line_start(at));
        let line = input[start..at].trim_ascii_start();
        if line.starts_with(b"declare") {
            continue;
        }
        // A switch has its attachments after its cases.
        if line.starts_with(b"]") {
            start = memmem::rfind(&input[before..start], b" switch ").map_or(start, |found| before + found);
        }
        let stretch = Origin::at(start)..Origin::at(end);
        match nodes.location(id) {
            Some(location) => builder.instruction(&nodes, stretch, location),
            None => builder.function(&nodes, stretch, id),
        };
    }
    Some(builder.map)
}

impl<'a> Lines<'a> {
    /// The node `id`, if its text starts with `kind`.
    fn node(&self, id: Id, kind: &str) -> Option<&'a [u8]> {
        let text = self.0.get(&id)?.trim_ascii_start();
        Some(text.strip_prefix(b"distinct ").unwrap_or(text)).filter(|text| text.starts_with(kind.as_bytes()))
    }
}

impl Nodes for Lines<'_> {
    fn location(&self, id: Id) -> Option<Location> {
        let node = self.node(id, "!DILocation(")?;
        let [line, column] = ["line", "column"].map(|name| field(node, name).and_then(number).unwrap_or(0));
        Some(Location { line, column, scope: reference(node, "scope")?, inlined_at: reference(node, "inlinedAt") })
    }

    fn scope(&self, id: Id) -> Option<Scope> {
        if let Some(block) = self.node(id, "!DILexicalBlock") {
            return Some(Scope::Block { parent: reference(block, "scope")? });
        }
        let node = self.node(id, "!DISubprogram(")?;
        Some(Scope::Subprogram { name: string(node, "name"), line: field(node, "line").and_then(number).unwrap_or(0) })
    }

    fn file(&self, scope: Id) -> Option<SourceFile> {
        let node = self.node(reference(self.0.get(&scope)?, "file")?, "!DIFile(")?;
        let [name, directory] = ["filename", "directory"].map(|name| string(node, name).unwrap_or_default());
        Some(SourceFile { name, directory })
    }
}

fn reference(node: &[u8], name: &str) -> Option<Id> {
    number(field(node, name)?.strip_prefix(b"!")?)
}

/// What follows `name: ` in a node, outside its strings.
fn field<'a>(node: &'a [u8], name: &str) -> Option<&'a [u8]> {
    let mut in_string = false;
    (1..node.len()).find_map(|at| {
        in_string ^= node[at - 1] == b'"';
        let starts_field = !in_string && matches!(node[at - 1], b'(' | b' ');
        node[at..].strip_prefix(name.as_bytes()).filter(|_| starts_field)?.strip_prefix(b": ")
    })
}

fn number(text: &[u8]) -> Option<u32> {
    let digits = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    str::from_utf8(&text[..digits]).ok()?.parse().ok()
}

fn string(node: &[u8], name: &str) -> Option<String> {
    let quoted = field(node, name)?.strip_prefix(b"\"")?;
    Some(String::from_utf8_lossy(&unescape(&quoted[..memchr(b'"', quoted)?])).into_owned())
}
