/* The vectors at 0, and all else in the board's DDR, which starts as zeros. */
ENTRY(reset)
SECTIONS {
    .vectors 0 : { KEEP(*(.vectors)) }
    .text 0x60000000 : { *(.text) *(SORT(.text.*)) *(.fast) }
    .rodata : { *(.rodata) *(SORT(.rodata.*)) }
    .ARM.extab : { *(.ARM.extab*) }
    .ARM.exidx : { __exidx_start = .; *(.ARM.exidx*) __exidx_end = .; }
    .init_array : { constructors_start = .; KEEP(*(SORT(.init_array.*))) KEEP(*(.init_array)) constructors_end = .; }
    .data : { *(.data .data.*) }
    .bss : { *(.bss .bss.* COMMON) }
    end = .;
    stack_top = 0x68000000;
}
