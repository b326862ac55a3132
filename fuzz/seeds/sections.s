    .pushsection .text.start, "ax", %progbits
    .global start; .type start, %function
    .thumb_func
start:
    bl other
    .inst.w 0xf3af8000
    .section .rodata.steps
    .p2align 2
    .weak steps
steps: .quad 1; .byte 1, 2
    .popsection
