// Inline, naked and module-level assembly, as firmware writes it.
#include <stdint.h>
#include "check.h"

__asm__(".pushsection .text.triple, \"ax\", %progbits\n"
        ".global triple; .type triple, %function\n"
        "triple: add r0, r0, r0, lsl #1 @ three times\n"
        "        b finish\n"
        ".section .rodata.steps\n"
        ".balign 4; .globl steps\n"
        "steps: .word triple, 1 << 4, total + 4\n"
        "       .asciz \"a;b\\n\"\n"
        ".section .text.finish\n"
        ".thumb_func\n"
        "finish: bx lr\n"
        ".popsection");
int triple(int);
extern const struct { int (*function)(int); int number, *address; char text[]; } steps;

int total[2];
__attribute__((used)) static int helper(int n) { return n + 100; }

__attribute__((naked)) int calls_helper(int n) {
    __asm__("push {r4, lr}\n ldr r4, =0x12345678\n bl helper\n subs r0, r0, r4\n ldr r1, =total\n str r0, [r1, #4]\n pop {r4, pc}");
}

__attribute__((naked)) void on_supervisor_call(void) {
    __asm__("tst lr, #4; ite eq; mrseq r0, MSP; mrsne r0, PSP\n"
            "ldr r1, [r0]; adds r1, #1; str r1, [r0]\n"
            "stmdb sp!, {r4-r11}; vstmdb sp!, {s16-s31}; vldmia sp!, {s16-s31}; ldmia sp!, {r4-r11}\n"
            "bx lr");
}

static int sum_to(int n) {
    int sum;
    __asm__("   movs %0, #0\n"
            "   cbz %1, done%=\n"
            "1: add %0, %1 /* two operands */\n"
            "   subs %1, #1\n"
            "   bne 1b\n"
            "done%=:"
            : "=&l"(sum), "+l"(n) : : "cc");
    return sum;
}

// An early result may not share a register with any other input, even one of the same value.
OPAQUE int early_and_tied(int n) {
    __asm__("adds %0, #1; adds %0, %1" : "+&l"(n) : "l"(n) : "cc");
    return n;
}

OPAQUE int early_and_named(int n) {
    register int named __asm__("r0") = n;
    __asm__("adds %0, #1; adds %0, %1" : "+&r"(named) : "l"(n) : "cc");
    return named;
}

// The stack is aligned for a call from the text, and the loop does not count in `lr`.
OPAQUE int misalignment(int turns) {
    int all = 0;
    for (int turn = 0; turn < turns; turn++) __asm__ volatile("mov lr, sp; orr %0, lr" : "+r"(all) : : "lr");
    return all & 7;
}

int main(void) {
    CHECK(early_and_tied(10) == 21 && early_and_named(10) == 21 && misalignment(100) == 0);
    CHECK(triple(5) == 15 && steps.function(2) == 6 && steps.number == 16 && steps.address == total + 1 && steps.text[3] == '\n');
    CHECK(calls_helper(0x12345678) == 100 && total[1] == 100);
    CHECK(sum_to(HIDE(4)) == 10 && sum_to(HIDE(0)) == 0);

    register int argument __asm__("r0") = 41;
    __asm__ volatile("svc %1" : "+r"(argument) : "I"(3) : "memory");
    CHECK(argument == 42);

    uint32_t mask, status, value;
    __asm__ volatile("cpsid i\n MRS %0, primask\n cpsie i\n dsb 0xF\n isb" : "=r"(mask)::"memory");
    CHECK(mask == 1);
    __asm__ volatile("ldrex %0, %2; adds %0, #7; strex %1, %0, %2" : "=&r"(value), "=&r"(status), "+Q"(total[0])::"cc");
    CHECK(total[0] == 7 && status == 0);
    __asm__("ssat %0, %1, %2" : "=r"(value) : "I"(8), "r"(HIDE(1000)));
    CHECK(value == 127);
    __asm__("movw %0, #:lower16:total; movt %0, #:upper16:total" : "=r"(value));
    CHECK(value == (uint32_t)total);
    __asm__("mov r4, #-2; mov lr, %1; add %0, r4, lr" : "=r"(value) : "r"(HIDE(9)) : "r4", "lr");
    CHECK(value == 7);

    uint64_t wide = HIDE(0x1ffffffffull);
    __asm__("adds %Q0, %Q0, #1; adc %R0, %R0, #0" : "+r"(wide)::"cc");
    CHECK(wide == 0x200000000);

    float root;
    double doubled;
    __asm__("vsqrt.f32 %0, %1" : "=t"(root) : "t"(HIDE(6.25f)));
    __asm__("vadd.f64 %P0, %P1, %P1" : "=w"(doubled) : "w"(HIDE(0.75)));
    CHECK(root == 2.5f && doubled == 1.5);
    return 0;
}
