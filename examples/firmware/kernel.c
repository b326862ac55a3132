// The scheduler: SysTick asks for a switch, PendSV makes it, and SVC serves the tasks.
#include "kernel.h"

#define TIMER_CONTROL REGISTER(0xe000e010)
#define TIMER_RELOAD REGISTER(0xe000e014)
#define INTERRUPT_CONTROL REGISTER(0xe000ed04)
#define HANDLER_PRIORITIES REGISTER(0xe000ed20)

#define PEND_SWITCH (1u << 28)
#define LOWEST_FOR_TICK_AND_SWITCH 0xffff0000
#define RETURN_TO_TASK 0xfffffffd
#define THUMB_STATE (1u << 24)

enum { MOST_TASKS = 4, STACK_WORDS = 256, CYCLES_PER_TICK = 32000, TIMER_ON_WITH_INTERRUPT = 7 };

// What the processor pushes as it takes an exception.
struct Frame {
    uint32_t r0, r1, r2, r3, r12, lr, pc, status;
};

// What lies on the stack of a task that has not yet run.
struct Context {
    uint32_t r4_to_r11[8], exception_return;
    struct Frame frame;
};

// Slot 0 is `main`, which is left for good at the first switch.
static _Alignas(8) uint32_t stacks[MOST_TASKS + 1][STACK_WORDS];
static struct Context *contexts[MOST_TASKS + 1];
static unsigned task_count, running;

void kernel_add_task(void (*entry)(void)) {
    if (++task_count > MOST_TASKS) __builtin_trap();
    struct Context *context = (struct Context *)(stacks[task_count] + STACK_WORDS) - 1;
    context->exception_return = RETURN_TO_TASK;
    context->frame.pc = (uintptr_t)entry & ~1u;
    context->frame.status = THUMB_STATE;
    contexts[task_count] = context;
}

void kernel_start(void) {
    __asm__ volatile("msr psp, %0" : : "r"(stacks[0] + STACK_WORDS));
    HANDLER_PRIORITIES = LOWEST_FOR_TICK_AND_SWITCH;
    TIMER_RELOAD = CYCLES_PER_TICK - 1;
    TIMER_CONTROL = TIMER_ON_WITH_INTERRUPT;
    for (;;) __asm__ volatile("wfi" ::: "memory");
}

void on_tick(void) { INTERRUPT_CONTROL = PEND_SWITCH; }

__attribute__((used)) static struct Context *next_task(struct Context *stopped) {
    contexts[running] = stopped;
    running = running % task_count + 1;
    return contexts[running];
}

// Bit 4 of `lr` is clear if the task has used the floating-point registers.
#ifdef __ARM_FP
#define WITH_FLOATS(instruction) "tst lr, #1 << 4; it eq; " instruction "eq r0!, {s16-s31}\n"
#else
#define WITH_FLOATS(instruction)
#endif

__attribute__((naked)) void on_pend_sv(void) {
    __asm__("mrs r0, psp\n"
            WITH_FLOATS("vstmdb")
            "stmdb r0!, {r4-r11, lr}\n"
            "bl next_task\n"
            "ldmia r0!, {r4-r11, lr}\n"
            WITH_FLOATS("vldmia")
            "msr psp, r0\n"
            "bx lr");
}

void on_supervisor_call(void) {
    const struct Frame *frame;
    __asm__ volatile("mrs %0, psp" : "=r"(frame));
    host_serve((enum Service)frame->r0, frame->r1);
}
