//! Links the program at a fixed address. Relocating its opcode tables took a fifth of its start-up.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is = |key, value| std::env::var(key).is_ok_and(|found| found == value);
    if is("CARGO_CFG_TARGET_OS", "linux") && is("CARGO_CFG_TARGET_ENV", "gnu") && is("CARGO_FEATURE_CLI", "1") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
