1:  adds r0, r0, r1, lsl #2 @ a comment
    ite eq
    moveq r2, #(1 << 4) + 3
    ldrne r2, =0x12345678
    push {r4-r7, lr}; vldrw.u32 q0, [r0], #16
    vpst
    vaddt.i32 q1, q0, r2
    movw r3, #:lower16:table
    cbz r0, 2f
    bne 1b
    .ltorg
    .balign 4
2:  .word table + 4, 7
    .asciz "text\n"
    .space 3
