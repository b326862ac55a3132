//! What each generic operation computes, for constant folding and the interpreter alike.
