// Firmware for QEMU's mps3-an547 that loads and calls one program after another. board.rs is its other end.
#include <stdint.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define SYST_CSR REGISTER(0xe000e010)
#define SYST_RVR REGISTER(0xe000e014)
#define SYST_CVR REGISTER(0xe000e018)
#define AIRCR REGISTER(0xe000ed0c)
#define CFSR REGISTER(0xe000ed28)
#define CPACR REGISTER(0xe000ed88)

enum { SYS_OPEN = 0x01, SYS_WRITE = 0x05, SYS_READ = 0x06, SYS_EXIT = 0x18 };
enum { MODE_READ = 0, MODE_WRITE = 4, APPLICATION_EXIT = 0x20026 };

static struct { uint32_t entry, code_bytes, arena_bytes; } request;
static struct { uint32_t exception, pc, cause; } reply;
// s16 to s31, r4 to r11 and the size of a predicated loop's lanes, which a call keeps; then its arguments.
static uint32_t registers[16 + 8 + 1 + 8];
// The standard streams. They stay open over a reset, which leaves this memory alone.
static __attribute__((noinit)) uint32_t input, output;

static uint32_t semihost(uint32_t operation, const void *argument) {
    register uint32_t r0 __asm__("r0") = operation;
    register const void *r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}

// Moves all the bytes, or ends QEMU because the other end has gone.
static void transfer(uint32_t operation, void *start, uint32_t size) {
    for (uint32_t end = (uint32_t)start + size; size > 0;) {
        uint32_t left = semihost(operation, (uint32_t[]){operation == SYS_READ ? input : output, end - size, size});
        if (left >= size) semihost(SYS_EXIT, (void *)APPLICATION_EXIT);
        size = left;
    }
}

__attribute__((naked)) static void call(uint32_t *registers, uint32_t entry) {
    __asm__("push {r0, r4-r11, lr}; vpush {s16-s31}\n"
            "add r12, r0, #100; add r2, r12, #16; ldm r2, {r4-r7}; push {r4-r7}\n"
            "vldm r0!, {s16-s31}; ldm r0, {r4-r11}\n"
            "mov lr, r1; ldm r12, {r0-r3}; blx lr\n"
            "ldr r0, [sp, #80]; vstm r0!, {s16-s31}; stm r0!, {r4-r11}\n"
            "vmrs r1, fpscr; ubfx r1, r1, #16, #3; str r1, [r0]\n"
            "add sp, #16; vpop {s16-s31}; pop {r0, r4-r11, pc}");
}

__attribute__((used)) static void report(const uint32_t *frame, uint32_t exception) {
    reply.exception = exception, reply.pc = frame[6], reply.cause = CFSR;
    transfer(SYS_WRITE, &reply, sizeof reply);
    for (;;) AIRCR = 0x05fa0004; // Asks for a reset.
}

__attribute__((naked)) static void stop(void) { __asm__("mov r0, sp; mrs r1, ipsr; b report"); }

void reset(void) {
    CPACR = 0xf << 20; // Lets the FPU and MVE run.
    __asm__ volatile("isb" ::: "memory");
    if (input == 0) {
        input = semihost(SYS_OPEN, (uint32_t[]){(uint32_t) ":tt", MODE_READ, 3});
        output = semihost(SYS_OPEN, (uint32_t[]){(uint32_t) ":tt", MODE_WRITE, 3});
    }
    for (reply.exception = 0;;) {
        transfer(SYS_READ, &request, sizeof request);
        transfer(SYS_READ, registers, sizeof registers);
        transfer(SYS_READ, (void *)CODE, request.code_bytes);
        transfer(SYS_READ, (void *)ARENA, request.arena_bytes);
        SYST_RVR = 0xffffff, SYST_CVR = 0, SYST_CSR = 7; // The timer's interrupt ends an endless loop.
        call(registers, request.entry);
        SYST_CSR = 0;
        transfer(SYS_WRITE, &reply, sizeof reply);
        transfer(SYS_WRITE, registers, sizeof registers);
        transfer(SYS_WRITE, (void *)ARENA, request.arena_bytes);
    }
}

__attribute__((section(".vectors"), used)) static void *const vectors[16] = {(void *)STACK, reset, [2 ... 15] = stop};
