//! The Cortex-M55 and M85 back end of lanec.
