//! The build attributes, by which a linker tells whether objects can be used together.

use lanec_ir::Module;

use crate::subtarget::{Features, Subtarget};

/// The tag of the processor's name, which is the one attribute that is text.
pub(super) const CPU_NAME: u8 = 5;

/// The numeric attributes as tags and values, numbered as in the addenda to the ABI for the Arm architecture.
pub(super) fn numbers(module: &Module, subtarget: &Subtarget) -> impl Iterator<Item = (u8, u8)> {
    let has = |features| u8::from(subtarget.has(features));
    let flag = |name| module.flags.get(name).and_then(|value| value.parse::<u8>().ok());
    let attributes = [
        (6, 21),                                                                       // CPU_arch: Armv8.1-M Mainline
        (7, b'M'),                                                  // CPU_arch_profile: microcontroller
        (9, 3),                                                     // THUMB_ISA_use: as the architecture allows
        (10, 8 * has(Features::FP32)),                              // FP_arch: FPv5 with 16 D registers
        (14, if subtarget.reserved >> 9 & 1 != 0 { 3 } else { 0 }), // ABI_PCS_R9_use: unused
        (17, 1),                                                    // ABI_PCS_GOT_use: direct
        (18, flag("wchar_size").unwrap_or(0)),                      // ABI_PCS_wchar_t: its size
        (20, 1),                                                    // ABI_FP_denormal: IEEE 754
        (23, 3),                                                    // ABI_FP_number_model: IEEE 754
        (24, 1),                                                    // ABI_align_needed: 8 bytes
        (25, 1),                                                    // ABI_align_preserved: 8 bytes
        (26, flag("min_enum_size").map_or(0, |bytes| if bytes == 1 { 1 } else { 2 })), // ABI_enum_size: smallest or 32 bits
        (27, has(Features::FP32) & !has(Features::FP64)), // ABI_HardFP_use: single precision only
        (28, subtarget.hard_float.into()),                // ABI_VFP_args
        (34, 1 - has(Features::STRICT_ALIGN)),            // CPU_unaligned_access
        (36, has(Features::FP32)),                        // FP_HP_extension
        (38, 1),                                          // ABI_FP_16bit_format: IEEE 754
        (46, has(Features::DSP)),                         // DSP_extension
        (48, has(Features::MVE) + has(Features::MVE_FP)), // MVE_arch: integer, or float too
    ];
    attributes.into_iter().filter(|&(_, value)| value != 0)
}
