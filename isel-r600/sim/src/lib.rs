//! Runs R600 objects, and faults on any broken hardware rule.
