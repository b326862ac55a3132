//! Drives the shared library from C.

use lanec::ir::testing::lacks;
use std::{env, path::Path, process::Command};

#[test]
fn a_c_program_compiles_reads_errors_and_leaks_nothing() {
    if lacks("cc") {
        return;
    }
    // Cargo leaves the shared library beside this test.
    let folder = env::current_exe().unwrap().parent().unwrap().to_owned();
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join("client");
    let mut cc = Command::new("cc");
    cc.args(["-Wall", "-Werror", "-Iinclude", "tests/it/client.c", "-llanec_capi", "-L"]).arg(&folder);
    assert!(cc.arg(format!("-Wl,-rpath,{}", folder.display())).arg("-o").arg(&program).status().unwrap().success());
    assert!(Command::new(&program).status().unwrap().success());
    if !lacks("valgrind") {
        // The opcode tables stay reachable for the life of the process.
        let checks =
            ["--quiet", "--leak-check=full", "--errors-for-leak-kinds=definite,indirect", "--error-exitcode=1"];
        assert!(Command::new("valgrind").args(checks).arg(&program).status().unwrap().success());
    }
}
