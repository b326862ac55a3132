//! A whole program for QEMU's mps3-an547 board, which prints a dot product.
#![no_std]
#![no_main]

use core::arch::{asm, global_asm, naked_asm};
use core::fmt::{self, Write};
use core::hint::black_box;

const COPROCESSOR_ACCESS: u32 = 0xe000_ed88;
const FPU_AND_MVE: u32 = 0xf << 20;

const WRITE_CHARACTER: u32 = 0x03;
const EXIT: u32 = 0x18;
const FINISHED: usize = 0x2_0026;
const FAILED: usize = 0x2_0023;

global_asm!(".pushsection .vectors, \"a\"", ".word stack_top, on_reset", ".popsection");

#[unsafe(naked)]
#[unsafe(no_mangle)]
extern "C" fn on_reset() -> ! {
    naked_asm!(
        "ldr r0, ={register}; mov r1, #{access}; str r1, [r0]; isb; b {main}",
        register = const COPROCESSOR_ACCESS,
        access = const FPU_AND_MVE,
        main = sym main,
    )
}

/// QEMU, or a debugger.
struct Host;

impl Host {
    fn serve(operation: u32, argument: usize) {
        // SAFETY: the host only reads the argument, and answers in r0.
        unsafe { asm!("bkpt 0xab", inout("r0") operation => _, in("r1") argument) }
    }

    fn exit(reason: usize) -> ! {
        loop {
            Host::serve(EXIT, reason);
        }
    }
}

impl Write for Host {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        text.as_bytes()
            .iter()
            .for_each(|byte| Host::serve(WRITE_CHARACTER, core::ptr::from_ref(byte).expose_provenance()));
        Ok(())
    }
}

fn dot(left: &[i16], right: &[i16]) -> i32 {
    left.iter().zip(right).map(|(&left, &right)| i32::from(left) * i32::from(right)).sum()
}

extern "C" fn main() -> ! {
    let rising: [i16; 32] = core::array::from_fn(|index| index as i16);
    let falling = rising.map(|number| 31 - number);
    let printed = writeln!(Host, "the dot product is {}", dot(black_box(&rising), black_box(&falling)));
    Host::exit(if printed.is_ok() { FINISHED } else { FAILED })
}

#[panic_handler]
fn on_panic(_: &core::panic::PanicInfo) -> ! {
    Host::exit(FAILED)
}
