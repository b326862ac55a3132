// Macros, equates, aliases and tables of distances, as start-up code writes them.
#include <stdint.h>
#include "check.h"

__asm__(".equ CONTROL, 0x30\n"
        "WORDS = 3\n"
        ".macro function name, align=2\n"
        "  .section .text.\\name, \"ax\", %progbits\n"
        "  .balign \\align; .global \\name; .type \\name, %function\n"
        "\\name\\():\n"
        ".endm\n"
        ".macro add_all to, first, others:vararg\n"
        "  adds \\to, #\\first\n"
        "  .ifnb \\others; add_all \\to, \\others; .endif\n"
        ".endm\n"
        ".macro by_default name; .weak \\name; .set \\name, fallback; .endm\n"

        ".section .rodata.table, \"a\"; .balign 4; .global table, table_bytes\n"
        "table: .word first_handler, second_handler, LATER, table_bytes\n"
        "  .rept WORDS; .set WORDS, WORDS + 1; .byte WORDS; .endr\n"
        "  .irp letter, 'a', 'b'; .byte \\letter; .endr\n"
        "  .if WORDS == 3; .error \"stale\"; .elseif WORDS > 5 && !0; .byte 1; .else; .byte 2; .endif\n"
        "  .fill 1, 2, 0x0102\n"
        "  .float 1.5\n"
        ".equ table_bytes, . - table\n"
        ".size table, . - table\n"
        ".equ LATER, CONTROL << 1\n"
        ".section .bss.room, \"aw\", %nobits; .balign 8; .global room; room: .space 64\n"

        "function fallback; movs r0, #1; bx lr; .size fallback, . - fallback\n"
        "by_default first_handler; by_default second_handler\n"
        "function sum, align=4\n"
        "total .req r0\n"
        "  add_all total, 1, 2, 4\n"
        "  bx lr\n"
        ".unreq total\n"
        "function pick\n"
        "  tbb [pc, r0]\n"
        "0: .byte (1f - 0b) / 2, (2f - 0b) / 2\n"
        "1: movs r0, #10; bx lr\n"
        "2: b.w . + 6; udf #0; movs r0, #20; bx lr\n"
        ".text");

extern const struct {
    int (*handlers[2])(void);
    int later, bytes;
    uint8_t counts[3], letters[2], chosen;
    uint16_t filled;
    float number;
} table;
extern char table_bytes[], room[];
int sum(int), pick(int), fallback(void);

int main(void) {
    CHECK(table.handlers[0]() == 1 && table.handlers[1] == fallback);
    CHECK(table.later == 0x60 && table.bytes == sizeof table && (int)HIDE(&*table_bytes) == sizeof table);
    CHECK(table.counts[0] == 4 && table.counts[2] == 6 && table.letters[1] == 'b' && table.chosen == 1);
    CHECK(table.filled == 0x102 && table.number == 1.5f && room[63] == 0);
    CHECK(sum(10) == 17 && pick(0) == 10 && pick(1) == 20);

    // Inline assembly sees the module's macros and equates, and can take the addresses of its own labels.
    uint32_t value;
    __asm__ volatile("mrs %0, CONTROL; movs %0, #CONTROL; add_all %0, 1, 1" : "=l"(value)::"cc");
    CHECK(value == 0x32);
    __asm__("ldr %0, =1f + 1; bx %0; udf #0; 1: adr.w %0, 2f + 1; bx %0; udf #0; 2: mov %0, #7" : "=r"(value));
    CHECK(value == 7);
    return 0;
}
