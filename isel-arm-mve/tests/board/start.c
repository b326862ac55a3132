// Start-up code for QEMU's mps3-an547. The program's exit status becomes QEMU's.
#include <stdint.h>

int main(void);
extern char stack_top[];
extern void (*constructors_start[])(void), (*constructors_end[])(void);

static void semihost(int operation, const void *argument) {
    register int r0 __asm__("r0") = operation;
    register const void *r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

void say(const char *text) { semihost(0x04, text); }

_Noreturn void _exit(int status) {
    for (;;) semihost(0x20, (int[]){0x20026, status});
}

_Noreturn void fail(const char *what) {
    say(what);
    _exit(1);
}

static void fault(void) { fail("fault"); }

void reset(void) {
    *(volatile uint32_t *)0xe000ed88 = 0xf << 20; // Lets the FPU and MVE run.
    __asm__ volatile("isb" ::: "memory");
    for (void (**each)(void) = constructors_start; each != constructors_end; each++) (*each)();
    _exit(main());
}

__attribute__((weak, alias("fault"))) void on_supervisor_call(void);

__attribute__((section(".vectors"), used)) static void *const vectors[16] = {
    stack_top, reset, fault, fault, fault, fault, fault, [11] = on_supervisor_call,
};
