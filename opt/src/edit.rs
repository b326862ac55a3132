//! Small edits that several passes make.

use lanec_ir::{Block, Builder, Function};

/// A builder that appends to `block` in place of its terminator.
pub(crate) fn reopen(func: &mut Function, block: Block) -> Builder<'_> {
    let origin = func.origin(func.terminator(block));
    func[block].insts.pop();
    Builder { origin, ..Builder::new(func, block) }
}

/// Lets `emit` append to `block`, ahead of its terminator.
pub(crate) fn insert_before_end<T>(func: &mut Function, block: Block, emit: impl FnOnce(&mut Builder) -> T) -> T {
    let terminator = func.terminator(block);
    let mut builder = reopen(func, block);
    let result = emit(&mut builder);
    builder.keep(terminator);
    result
}
