//! Runs every command that the README and the manual show in a block of `sh`.

use crate::folder::{Folder, library};
use lanec::ir::testing::lacks;
use serde_json::{Value, json};
use std::process::Command;

const README: &str = include_str!("../../../README.md");
const COMMAND_LINE: &str = include_str!("../../../docs/command-line.md");
const RECIPES: &str = include_str!("../../../docs/recipes.md");

/// Runs the blocks of `text` in one fresh folder, and gives the last one's standard output and standard error.
fn follow(text: &str) -> (String, String) {
    let folder = Folder::new();
    let blocks = text.split("```sh\n").skip(1).map(|block| block.split("```").next().unwrap());
    blocks.map(|block| folder.script(block)).last().expect("there is a block")
}

fn recipe(title: &str) -> &'static str {
    RECIPES.split("\n## ").find(|section| section.starts_with(title)).unwrap()
}

fn last_results(output: &str, argument: usize) -> Value {
    serde_json::from_str::<Value>(output.lines().last().unwrap()).unwrap()["args"][argument]["values"].take()
}

fn lacks_any(tools: &[&str]) -> bool {
    tools.iter().copied().any(lacks)
}

/// Whether `command` fails, which shows that `what` is not installed.
fn lacks_package(what: &str, command: &str) -> bool {
    !Command::new("sh").args(["-c", command]).output().is_ok_and(|output| output.status.success()) && lacks(what)
}

const FIRMWARE_TOOLS: [&str; 4] = ["make", "clang-22", "arm-none-eabi-gcc", "qemu-system-arm"];

#[test]
fn the_readme_and_the_command_line() {
    if !lacks_any(&["glslc", "llvm-as-22"]) {
        follow(README);
        follow(COMMAND_LINE);
    }
}

#[test]
fn every_recipe_has_a_test() {
    let titles: Vec<_> = RECIPES.lines().filter_map(|line| line.strip_prefix("## ")).collect();
    assert_eq!(titles, ["OpenCL C", "GLSL", "tinygrad", "C and C++ firmware", "Rust firmware"]);
}

#[test]
fn opencl() {
    if !lacks("clang-22") {
        let (output, _) = follow(recipe("OpenCL C"));
        assert_eq!(output.lines().count(), 2);
        output.lines().for_each(|line| assert_eq!(last_results(line, 0), json!([10.5, 21.0, 31.5, 42.0])));
    }
}

#[test]
fn glsl() {
    if !lacks("glslc") {
        assert_eq!(last_results(&follow(recipe("GLSL")).0, 1), json!([18.0, 9.5]));
    }
}

#[test]
fn tinygrad() {
    let has_library = format!("test -f {:?}", library());
    if !lacks("clang-22")
        && !lacks_package("tinygrad", "python3 -c 'import tinygrad'")
        && !lacks_package("lanec-capi", &has_library)
    {
        let (output, _) = follow(recipe("tinygrad"));
        assert_eq!(output.matches("the same as on the CPU").count(), 3, "{output}");
    }
}

#[test]
fn c_firmware_switches_tasks_with_either_float_abi() {
    if !lacks_any(&FIRMWARE_TOOLS) {
        let (_, said) = follow(recipe("C and C++ firmware"));
        let numbers: Vec<u32> = said.lines().filter_map(|line| line.parse().ok()).collect();
        assert_eq!(numbers, [50, 100, 162, 250, 378, 568].repeat(2), "{said}");
    }
}

#[test]
fn gdb_stops_in_the_firmware_and_shows_its_callers() {
    if lacks_any(&FIRMWARE_TOOLS) || lacks("gdb-multiarch") {
        return;
    }
    let source = include_str!("../../../examples/firmware/main.cpp");
    let line = |text| 1 + source.lines().position(|line| line.contains(text)).unwrap();
    let frames =
        [("print_number", line("number % 10")), ("report", line("void report")), ("smooth", line("report(level)"))];
    for abi in ["hard", "soft"] {
        let commands =
            format!("-batch -nx -ex 'break main.cpp:{}' -ex continue -ex backtrace -ex kill -ex 'quit 0'", frames[0].1);
        let (session, _) =
            Folder::new().script(&format!("make -sC examples/firmware debug FLOAT={abi} GDBFLAGS=\"{commands}\""));
        let mut shown = session.lines().filter(|line| line.starts_with('#'));
        for (function, line) in frames {
            assert!(shown.next().unwrap().ends_with(&format!("{function} () at main.cpp:{line}")), "{session}");
        }
    }
}

#[test]
fn rust_firmware() {
    let has_core = "test -d $(rustc --print target-libdir --target thumbv8m.main-none-eabihf)";
    if !lacks_any(&["ld.lld-22", "qemu-system-arm"]) && !lacks_package("rust-std-thumbv8m.main-none-eabihf", has_core) {
        let (_, said) = follow(recipe("Rust firmware"));
        assert!(said.ends_with("the dot product is 4960\n"), "{said}");
    }
}
