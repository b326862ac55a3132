//! The indices by which the parts of a module and of a function name each other.

use cranelift_entity::entity_impl;

macro_rules! entities {
    ($($(#[$doc:meta])* $name:ident $prefix:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);
        entity_impl!($name, $prefix);
    )*};
}

entities! {
    /// An SSA value: one result of one instruction.
    Value "%";
    /// An instruction of a function.
    Inst "inst";
    /// A basic block. Its number is its place in the function's order.
    Block "b";
    /// A piece of a function's stack frame.
    Slot "slot";
    /// A function, variable or alias of the module.
    Symbol "symbol";
    /// A name that a pass refers to and the module does not declare, such as a run-time helper's.
    External "external";
    /// The description of one memory access.
    AccessId "access";
    /// The description of one call or piece of inline assembly.
    CallId "call";
}

impl Block {
    /// The block at which every function starts. It has no predecessors.
    pub const ENTRY: Self = Self(0);
}
