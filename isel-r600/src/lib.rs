//! The R600 back end of lanec.
