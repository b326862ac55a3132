// The vector table, what runs before `main`, and the way to the host.
#include "kernel.h"

#define COPROCESSOR_ACCESS REGISTER(0xe000ed88)

enum { FPU_AND_MVE = 0xf << 20 };
enum { HOST_WRITE = 0x04, HOST_EXIT = 0x20, APPLICATION_EXIT = 0x20026 };

extern char data_start[], data_end[], data_image[], bss_start[], bss_end[], stack_top[];
extern void (*constructors_start[])(void), (*constructors_end[])(void);
int main(void);

void host_serve(enum Service service, uintptr_t argument) {
    const uint32_t exit_block[] = {APPLICATION_EXIT, argument};
    register uint32_t operation __asm__("r0") = service == SERVICE_EXIT ? HOST_EXIT : HOST_WRITE;
    register uintptr_t operand __asm__("r1") = service == SERVICE_EXIT ? (uintptr_t)exit_block : argument;
    __asm__ volatile("bkpt 0xab" : "+r"(operation) : "r"(operand) : "memory");
}

// It stays apart from `on_reset`, since it may use vector registers.
__attribute__((noinline)) static void run_program(void) {
    __builtin_memcpy(data_start, data_image, data_end - data_start);
    __builtin_memset(bss_start, 0, bss_end - bss_start);
    for (void (**each)(void) = constructors_start; each != constructors_end; each++) (*each)();
    host_serve(SERVICE_EXIT, main());
}

void on_reset(void) {
    COPROCESSOR_ACCESS |= FPU_AND_MVE;
    __asm__ volatile("dsb; isb" ::: "memory");
    run_program();
}

void on_unexpected(void) {
    host_serve(SERVICE_PRINT, (uintptr_t)"unexpected exception\n");
    host_serve(SERVICE_EXIT, 1);
}

// Any handler may be defined elsewhere.
__asm__(".macro vector name\n"
        "    .weak \\name\n"
        "    .thumb_set \\name, on_unexpected\n"
        "    .word \\name\n"
        ".endm\n"
        ".pushsection .vectors, \"a\"\n"
        "    .word stack_top, on_reset\n"
        "    .irp fault, nmi, hard_fault, memory_fault, bus_fault, usage_fault, secure_fault\n"
        "        vector on_\\fault\n"
        "    .endr\n"
        "    .space 3 * 4\n"
        "    vector on_supervisor_call\n"
        "    vector on_debug_monitor\n"
        "    .space 4\n"
        "    vector on_pend_sv\n"
        "    vector on_tick\n"
        ".popsection");
