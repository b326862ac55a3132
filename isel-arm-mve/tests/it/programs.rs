//! Runs the self-checking programs of `tests/programs`, each built in several ways.

use lanec::Options;

use crate::board::{Board, FloatAbi, assembly, options};

/// Runs a program once for each list of flags, and checks that its assembly text gives the same image as its object.
fn check(name: &str, source: &str, abi: FloatAbi, builds: &[&str]) {
    let Some(board) = Board::new(abi) else { return };
    for (index, build) in builds.iter().enumerate() {
        let ir = board.clang_ir(name, source, &build.split(' ').collect::<Vec<_>>());
        let apart = build.contains("-ffunction-sections");
        let options = Options { function_sections: apart, data_sections: apart, ..options() };
        let object = [board.object(name, &ir, &options)];
        assert_eq!(board.run(&object), Ok(String::new()), "{name} with {abi:?} and {build}");
        if index == 0 {
            assert!(
                board.image(&object) == board.image(&[board.assemble(name, &assembly(&ir, &options))]),
                "{name}: text differs"
            );
        }
    }
}

macro_rules! programs {
    ($($test:ident $file:literal $abi:ident [$($build:literal),+];)*) => {$(
        #[test]
        fn $test() {
            check($file, include_str!(concat!("../programs/", $file)), FloatAbi::$abi, &[$($build),+]);
        }
    )*};
}

programs! {
    integers "integers.c" Hard ["-O2", "-O0", "-Oz", "-O2 -mcpu=cortex-m55+nodsp+nomve", "-O2 -mexecute-only"];
    hard_floats "floats.c" Hard ["-O2", "-O0", "-O2 -mcpu=cortex-m55+nofp.dp", "-O2 -mcpu=cortex-m55+nofp", "-O2 -mexecute-only"];
    softfp_floats "floats.c" SoftFp ["-O2"];
    soft_floats "floats.c" Soft ["-O2", "-O0"];
    frames "frames.c" Hard ["-O2", "-O0", "-Oz", "-O2 -fno-omit-frame-pointer", "-O2 -ffixed-r9 -mlong-calls"];
    memory "memory.c" Hard ["-O2", "-O0", "-Os -mno-unaligned-access -DSTRICT"];
    assembly_text "assembly.c" Hard ["-O2", "-O0"];
    directives "directives.c" Hard ["-O2", "-O0 -ffunction-sections"];
    intrinsics "intrinsics.c" Hard ["-O2", "-O0"];
    symbols "symbols.c" Hard ["-O2 -fcommon", "-O2 -ffunction-sections"];
    unwinding "unwinding.c" Hard ["-O2 -funwind-tables", "-O0 -funwind-tables", "-Os -funwind-tables -fno-omit-frame-pointer"];
    classes "classes.cpp" Hard ["-O1 -fno-exceptions -fno-rtti", "-O0 -fno-exceptions -fno-rtti -ffunction-sections"];
    soft_classes "classes.cpp" Soft ["-Os -fno-exceptions -fno-rtti"];
}

#[test]
fn assembly_text_with_the_constraints_of_rustc() {
    let Some(board) = Board::new(FloatAbi::Hard) else { return };
    let ir = r#"define internal i32 @less_7(i32 %n) {
      %less = sub i32 %n, 7
      ret i32 %less
    }
    define i32 @main() {
      %all = call { i32, double, i32, i32 } asm sideeffect alignstack "bl ${5:c}; adds ${0}, ${6}",
          "=&{r0},={d16},={r1},={lr},0,s,{r4},~{cc},~{memory}"(i32 4, ptr @less_7, i32 3)
      %status = extractvalue { i32, double, i32, i32 } %all, 0
      ret i32 %status
    }"#;
    assert_eq!(board.run(&[board.object("main", ir, &options())]), Ok(String::new()));
}
