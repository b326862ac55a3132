//! The intermediate representation of lanec, for generic and machine code alike.
