//! Objects that run on the simulator, and text that LLVM assembles to the same contents.

use std::process::Command;

use lanec_amdgpu_isa::{Processor, Subtarget};
use lanec_amdgpu_sim::{CodeObject, Options};
use lanec_ir::text::Program;
use lanec_launch::{Argument as Passed, Data, Launch};
use object::{Object, ObjectSection};

use super::*;
use crate::late::testing::{finish, program};

/// A kernel that calls a function, which adds a constant, a variable read through a stored address, and a zero.
const CALLS: &str = r#"
variable[internal constant space=4 size=8 align=4] @"s0" = "0100000020"
variable[internal space=1 size=4 align=4] @"a \22b\22" = "0003"
variable[internal constant space=4 size=8 align=8] @pointer = "", @"a \22b\22":p64.1[at=0]
variable[space=1 size=4096 align=256] @zeros = ""
function[internal] @sum() {[lowered]
b0:
  s8.2, scc = load_address @"s0":p64.4[offset=4]
  s10 = s_load_b32 s8.2, _
  s8.2, scc = load_address @pointer:p64.4
  s8.2 = s_load_b64 s8.2, _
  v1 = global_load_b32 v0, s8.2
  s8.2, scc = load_address @zeros:p64.1
  v9 = global_load_b32 v0, s8.2
  v1 = v_add3_u32 s10, v1, v9
  s_setpc_b64 s30.2
}
function[kernel] @k(p64.1) {[lowered]
b0:
  s2.2 = s_load_b64 s0.2, _
  v0 = v_mov_b32 0
  s4.2, scc = load_address @sum:p64
  s30.2 = s_swappc_b64 () s4.2
  global_store_b32 v0, v1, s2.2
  s_endpgm
}"#;

fn parsed(text: &str, processor: Processor) -> (Program, Subtarget) {
    let target = Subtarget::new(processor);
    (program(text, Abi { inputs: Inputs::ARGUMENTS_PTR, hidden: Hidden::LAUNCH, ..Abi::new(target) }), target)
}

/// The word that one lane of the kernel `k` stores.
fn run(object: &[u8]) -> u32 {
    let launch = Launch::linear("k", 1, 1, vec![Passed::Buffer(Data::from_words([0]))]);
    let outcome = CodeObject::load(object).unwrap().run(&launch, &Options::default()).unwrap();
    outcome.args[0].as_ref().unwrap().words()[0]
}

#[test]
fn symbols_are_linked() {
    for processor in Processor::ALL {
        let (mut program, target) = parsed(CALLS, processor);
        let codes = finish(&mut program).unwrap();
        assert_eq!(run(&link(&program.module, target, &codes).unwrap()), 0x320);
        assert_eq!(statistics(&program.module, &codes)[1].vgprs, 10);
    }
}

#[test]
fn long_branches_hop() {
    // Two turns of a loop, of which the second skips the additions.
    let additions = "  v1 = v_add_nc_u32 1000, v1\n".repeat(25_000);
    let text = format!(
        "function[kernel] @k(p64.1) {{[lowered]
b0[next=b1]:
  s2.2 = s_load_b64 s0.2, _
  v0 = v_mov_b32 0
  v1 = v_mov_b32 0
  s4 = s_mov_b32 0
b1[next=b2]:
  scc = s_cmp_eq_u32 s4, 1
  s_cbranch_scc1 b3, scc
b2[next=b3]:
{additions}b3[next=b4]:
  v1 = v_add_nc_u32 1, v1
  s4, scc = s_add_i32 s4, 1
  scc = s_cmp_lt_u32 s4, 2
  s_cbranch_scc1 b1, scc
b4:
  global_store_b32 v0, v1, s2.2
  s_endpgm
}}"
    );
    let (mut program, target) = parsed(&text, Processor::Gfx1030);
    let codes = finish(&mut program).unwrap();
    assert_eq!(run(&link(&program.module, target, &codes).unwrap()), 25_000_002);
}

#[test]
fn llvm_makes_an_equivalent_object_of_the_text() {
    if lanec_ir::testing::lacks("llvm-mc-22") || lanec_ir::testing::lacks("ld.lld-22") {
        return;
    }
    for processor in Processor::ALL {
        let (mut program, target) = parsed(CALLS, processor);
        let codes = finish(&mut program).unwrap();
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("k.s"), assembly(&program.module, target, &codes).unwrap()).unwrap();
        let assemble =
            format!("llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu={} -filetype=obj k.s -o k.o", processor.name());
        for command in [&assemble, "ld.lld-22 -shared k.o -o k.so"] {
            let words: Vec<_> = command.split(' ').collect();
            assert!(Command::new(words[0]).args(&words[1..]).current_dir(&folder).status().unwrap().success());
        }
        let objects =
            [link(&program.module, target, &codes).unwrap(), std::fs::read(folder.path().join("k.so")).unwrap()];
        assert_eq!(run(&objects[1]), 0x320);
        let [ours, theirs] = objects.each_ref().map(|bytes| {
            let file = object::File::parse(&bytes[..]).unwrap();
            let section = |name| file.section_by_name(name).unwrap().data().unwrap();
            // The distance to the entry point depends on the linker.
            (section(".text").len(), &section(".rodata")[..16], &section(".rodata")[24..])
        });
        assert_eq!(ours, theirs);
    }
}

#[test]
fn what_cannot_be_linked_or_encoded_is_refused() {
    let refusal = |body: &str| {
        let text = format!("function @outside()\nfunction[kernel] @k() {{[lowered]\nb0:\n  {body}\n  s_endpgm\n}}");
        let (mut program, target) = parsed(&text, Processor::Gfx900);
        finish(&mut program).and_then(|codes| link(&program.module, target, &codes)).unwrap_err().to_string()
    };
    assert!(refusal("s0.2, scc = load_address @outside:p64").contains("`outside` must be defined"));
    assert!(refusal("v0 = v_add_f32 s0, s1").ends_with("it reads too many scalar registers and literals"));
    assert!(refusal("v0 = copy v1").starts_with("`copy` is no machine instruction"));
}

#[test]
fn inputs_have_their_registers() {
    let inputs = Inputs::DISPATCH_PTR | Inputs::ARGUMENTS_PTR | Inputs::GROUP_ID_X | Inputs::GROUP_ID_Z;
    let places = Processor::ALL.map(|processor| {
        let abi = Abi { inputs, ..Abi::new(Subtarget::new(processor)) };
        [Inputs::ARGUMENTS_PTR, Inputs::GROUP_ID_Y, Inputs::GROUP_ID_Z].map(|input| abi.sgpr(input))
    });
    assert_eq!(places, [Some(5), Some(5), Some(15), None].map(|last| [Some(2), None, last]));
}
