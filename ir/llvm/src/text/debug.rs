//! The source places in a module's debug information. What is malformed has no place, and is never an error.

use super::cursor::unescape;
use hashbrown::HashMap;
use lanec_ir::{Origin, SourceFile, SourceMap, SourcePlace};
use memchr::{memchr, memmem, memrchr};

const ATTACHMENT: &[u8] = b"!dbg !";

/// The numbered nodes of debug information, each as the text of its line after the `=`.
struct Nodes<'a> {
    lines: HashMap<u32, &'a [u8]>,
    /// The index in the map of each file's node.
    files: HashMap<u32, u32>,
    map: SourceMap,
}

/// The source map of `input`, if it has a compile unit.
pub(crate) fn source_map(input: &[u8]) -> Option<SourceMap> {
    let line_end = |at: usize| memchr(b'\n', &input[at..]).map_or(input.len(), |length| at + length);
    let lines = memmem::find_iter(input, b"\n!").filter_map(|at| {
        let line = &input[at + 2..line_end(at + 2)];
        Some((number(line)?, &line[memchr(b'=', line)?..]))
    });
    let mut nodes = Nodes { lines: lines.collect(), files: HashMap::new(), map: SourceMap::default() };
    let unit = memmem::find(input, b"!DICompileUnit(").map(|at| &input[at..line_end(at)])?;
    nodes.file(unit)?;
    let language = field(unit, "language").unwrap_or_default().split(|&byte| byte == b',' || byte == b')').next()?;
    nodes.map.language = String::from_utf8_lossy(language).into_owned();

    let mut end = 0;
    for at in memmem::find_iter(input, ATTACHMENT) {
        if at >= end {
            let start = memrchr(b'\n', &input[..at]).map_or(0, |before| before + 1);
            end = line_end(at);
            nodes.attach(Origin::at(start)..Origin::at(end), &input[at + ATTACHMENT.len()..]);
        }
    }
    Some(nodes.map)
}

impl<'a> Nodes<'a> {
    /// Gives `stretch` the place of the location or subprogram whose number starts `reference`.
    fn attach(&mut self, stretch: std::ops::Range<Origin>, reference: &[u8]) -> Option<()> {
        let node = *self.lines.get(&number(reference)?)?;
        let is_function = memmem::find(node, b"!DISubprogram(").is_some();
        let file = self.file(if is_function { node } else { self.node(node, "scope")? })?;
        let [line, column] = ["line", "column"].map(|name| field(node, name).and_then(number).unwrap_or(0));
        if is_function {
            self.map.functions.extend(string(node, "name").map(|name| (stretch.clone(), name)));
        }
        self.map.places.push((stretch, SourcePlace { file, line, column }));
        Some(())
    }

    fn node(&self, owner: &[u8], name: &str) -> Option<&'a [u8]> {
        self.lines.get(&number(field(owner, name)?.strip_prefix(b"!")?)?).copied()
    }

    /// The index of the file of `scope`.
    fn file(&mut self, scope: &[u8]) -> Option<u32> {
        let (id, node) = (number(field(scope, "file")?.strip_prefix(b"!")?)?, self.node(scope, "file")?);
        Some(*self.files.entry(id).or_insert_with(|| {
            let [name, directory] = ["filename", "directory"].map(|name| string(node, name).unwrap_or_default());
            self.map.files.push(SourceFile { name, directory });
            self.map.files.len() as u32 - 1
        }))
    }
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
