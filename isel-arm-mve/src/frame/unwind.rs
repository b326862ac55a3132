//! A frame as the instructions of the exception-handling ABI's unwinder.

use super::FRAME_POINTER;
use super::layout::{Frame, LINK};
use crate::abi::WORD;

/// The low six bits give a number of words, less one, to add to the stack pointer or take from it.
const ADD: u8 = 0x00;
const SUBTRACT: u8 = 0x40;
const MOST_WORDS: u32 = 64;
/// Twelve bits, which go on in the next byte, choose among `r4` to `r15`.
const POP_MASK: u8 = 0x80;
/// The low four bits name the register that the stack pointer is set from.
const SET_FROM: u8 = 0x90;
/// The low three bits count the registers after `r4`, and `lr` is popped too.
const POP_RUN_AND_LINK: u8 = 0xa8;
/// A LEB128 number follows: the words to add, less [`LONG_ADD_BIAS`].
const LONG_ADD: u8 = 0xb2;
const LONG_ADD_BIAS: u32 = 129;
/// The next byte has the first D register, and the count less one.
const POP_DOUBLES: u8 = 0xc9;

impl Frame {
    /// The instructions that undo this frame.
    pub(crate) fn unwind_instructions(&self) -> Vec<u8> {
        let mut out = Vec::new();
        if self.restores_from_record() {
            out.extend([SET_FROM | FRAME_POINTER, SUBTRACT | (self.saved_below_record() / WORD - 1) as u8]);
        } else {
            add_words(self.locals / WORD, &mut out);
        }
        if let (first, count @ 1..) = self.saved_doubles {
            out.extend([POP_DOUBLES, (first / 2) << 4 | (count - 1)]);
        }
        for registers in self.pushes().into_iter().rev().filter(|&registers| registers != 0) {
            let run = (registers & !LINK) >> 4;
            if registers & LINK != 0 && run != 0 && (run + 1).is_power_of_two() {
                out.push(POP_RUN_AND_LINK | (run.count_ones() - 1) as u8);
            } else {
                out.extend([POP_MASK | (registers >> 12) as u8, (registers >> 4) as u8]);
            }
        }
        add_words(self.pushed_arguments, &mut out);
        out
    }
}

fn add_words(words: u32, out: &mut Vec<u8>) {
    match words {
        0 => {}
        1..=MOST_WORDS => out.push(ADD | (words - 1) as u8),
        LONG_ADD_BIAS.. => {
            out.push(LONG_ADD);
            gimli::leb128::write::unsigned(out, (words - LONG_ADD_BIAS).into()).expect("a vector takes any bytes");
        }
        _ => out.extend([ADD | (MOST_WORDS - 1) as u8, ADD | (words - MOST_WORDS - 1) as u8]),
    }
}
