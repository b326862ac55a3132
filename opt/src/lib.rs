//! Target-independent passes of lanec.
