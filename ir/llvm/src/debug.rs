//! The source places in a module's debug information. What is malformed has no place, and is never an error.

use hashbrown::HashMap;
use lanec_ir::{InlinedCall, Origin, SourceFile, SourceMap, SourcePlace};
use std::ops::Range;

/// The deepest nesting of scopes, and of inlined calls, that is followed. Malformed nodes may form a circle.
const DEPTH_LIMIT: usize = 256;

/// A node's number.
pub(crate) type Id = u32;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Location {
    pub line: u32,
    pub column: u32,
    pub scope: Id,
    /// The location of the call, if the code has been inlined.
    pub inlined_at: Option<Id>,
}

pub(crate) enum Scope {
    Block { parent: Id },
    Subprogram { name: Option<String>, line: u32 },
}

/// The nodes of debug information, in either encoding.
pub(crate) trait Nodes {
    fn location(&self, id: Id) -> Option<Location>;
    fn scope(&self, id: Id) -> Option<Scope>;
    /// The file of a scope or a compile unit.
    fn file(&self, scope: Id) -> Option<SourceFile>;
}

#[derive(Default)]
pub(crate) struct MapBuilder {
    pub map: SourceMap,
    /// Indices into the map: of each file, of each scope's file, and of the inlined call at each location.
    files: HashMap<SourceFile, u32>,
    scopes: HashMap<Id, u32>,
    calls: HashMap<Id, u32>,
}

impl MapBuilder {
    /// The index of the file of `scope`.
    pub fn file(&mut self, nodes: &impl Nodes, scope: Id) -> Option<u32> {
        if let Some(&index) = self.scopes.get(&scope) {
            return Some(index);
        }
        let index = *self.files.entry(nodes.file(scope)?).or_insert_with_key(|file| {
            self.map.files.push(file.clone());
            self.map.files.len() as u32 - 1
        });
        self.scopes.insert(scope, index);
        Some(index)
    }

    /// Forgets what the ids stood for.
    pub fn forget_ids(&mut self) {
        self.scopes.clear();
        self.calls.clear();
    }

    /// Notes that `stretch` declares the function that `id` describes, if that is a subprogram.
    pub fn function(&mut self, nodes: &impl Nodes, stretch: Range<Origin>, id: Id) -> Option<()> {
        let Scope::Subprogram { name, line } = nodes.scope(id)? else { return None };
        self.map.functions.extend(name.map(|name| (stretch.clone(), name)));
        self.instruction(nodes, stretch, Location { line, column: 0, scope: id, inlined_at: None })
    }

    pub fn instruction(&mut self, nodes: &impl Nodes, stretch: Range<Origin>, location: Location) -> Option<()> {
        let place = self.place(nodes, location, 0)?;
        self.map.places.push((stretch, place));
        Some(())
    }

    fn place(&mut self, nodes: &impl Nodes, location: Location, depth: usize) -> Option<SourcePlace> {
        let Location { line, column, scope, inlined_at } = location;
        let file = self.file(nodes, scope)?;
        let inlined = inlined_at.filter(|_| depth < DEPTH_LIMIT).and_then(|call| self.call(nodes, call, scope, depth));
        Some(SourcePlace { file, line, column, inlined })
    }

    /// The index of the call at the location `id`, whose callee `scope` lies in.
    fn call(&mut self, nodes: &impl Nodes, id: Id, mut scope: Id, depth: usize) -> Option<u32> {
        if let Some(&index) = self.calls.get(&id) {
            return Some(index);
        }
        for _ in 0..DEPTH_LIMIT {
            match nodes.scope(scope)? {
                Scope::Block { parent } => scope = parent,
                Scope::Subprogram { name, .. } => {
                    let place = self.place(nodes, nodes.location(id)?, depth + 1)?;
                    let index = self.map.inlined.len() as u32;
                    self.map.inlined.push(InlinedCall { callee: name.unwrap_or_default(), place });
                    self.calls.insert(id, index);
                    return Some(index);
                }
            }
        }
        None
    }
}
