/* The tightly coupled memories of the mps3-an547. */
MEMORY {
    ITCM (rx) : ORIGIN = 0x00000000, LENGTH = 512K
    DTCM (rw) : ORIGIN = 0x20000000, LENGTH = 512K
}

ENTRY(on_reset)

SECTIONS {
    .text : { KEEP(*(.vectors)) *(.text .text.* .rodata .rodata.*) } > ITCM
    .ARM.exidx : { *(.ARM.exidx*) } > ITCM
    .init_array : {
        constructors_start = .;
        KEEP(*(SORT(.init_array.*))) KEEP(*(.init_array))
        constructors_end = .;
    } > ITCM
    .data : ALIGN(4) { data_start = .; *(.data .data.*) data_end = .; } > DTCM AT > ITCM
    .bss : ALIGN(8) { bss_start = .; *(.bss .bss.*) bss_end = .; } > DTCM
    data_image = LOADADDR(.data);
    stack_top = ORIGIN(DTCM) + LENGTH(DTCM);
}
