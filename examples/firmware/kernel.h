// Tasks that take turns at each tick of the system timer.
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define REGISTER(address) (*(volatile uint32_t *)(address))

enum Service { SERVICE_PRINT, SERVICE_EXIT };

// Adds a task, which must not return.
void kernel_add_task(void (*entry)(void));
__attribute__((noreturn)) void kernel_start(void);

// Asks the debugger, or QEMU, for a service. Tasks go through the kernel for this.
void host_serve(enum Service service, uintptr_t argument);

static inline void supervisor_call(enum Service service, uintptr_t argument) {
    register uint32_t first __asm__("r0") = service;
    register uintptr_t second __asm__("r1") = argument;
    __asm__ volatile("svc #0" : : "r"(first), "r"(second) : "memory");
}

#ifdef __cplusplus
}
#endif
