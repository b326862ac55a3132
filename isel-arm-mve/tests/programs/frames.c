// Frames of every shape.
#include <stdarg.h>
#include <stdint.h>
#include "check.h"

int setjmp(void *buffer) __attribute__((returns_twice));
_Noreturn void longjmp(void *buffer, int value);

OPAQUE void touch(void *address) { __asm__ volatile("" : : "r"(address) : "memory"); }
OPAQUE int sum6(int a, int b, int c, int d, int e, int f) { return a + b + c + d + e + f; }

OPAQUE int grows(int count, int b, int c, int d, int stacked) {
    int total = 0, fixed[3] = {b, c, d};
    for (int round = 1; round <= 3; round++) {
        int numbers[count * round];
        touch(numbers), touch(fixed);
        CHECK((uintptr_t)numbers % 8 == 0);
        numbers[0] = round;
        total += sum6(fixed[0], fixed[1], fixed[2], stacked, 0, count) + numbers[0];
    }
    return total;
}

OPAQUE int realigns(int size, int b, int c, int d, int stacked) {
    _Alignas(64) char line[64];
    char *more = __builtin_alloca_with_align(size, 32 * 8);
    touch(line), touch(more);
    return (HIDE((uintptr_t)line) % 64 | HIDE((uintptr_t)more) % 32) + stacked;
}

// Each kind of access at an offset past its reach.
OPAQUE double large(double value, int a, int b, int c, int d, int stacked) {
    volatile struct { char before[1021]; char byte; double real; char between[70000]; long long wide; float single; } all;
    all.byte = a, all.real = value, all.wide = stacked, all.single = b;
    return all.byte + all.real + all.wide + all.single + c + d;
}

OPAQUE double variadic(int count, ...) {
    va_list list, copy;
    va_start(list, count);
    va_copy(copy, list);
    double total = 0;
    while (count--) total += va_arg(list, int) * va_arg(list, double);
    return total + va_arg(copy, int);
}

OPAQUE int wrapped(int *maybe) {
    if (!maybe) return -1;
    int before = *maybe;
    touch(maybe);
    return before + *maybe;
}

OPAQUE int odd(unsigned n);
OPAQUE int even(unsigned n) { if (n == 0) return 1; __attribute__((musttail)) return odd(n - 1); }
OPAQUE int odd(unsigned n) { if (n == 0) return 0; __attribute__((musttail)) return HIDE(&even)(n - 1); }

static long long context[32];
OPAQUE void bail(int value) { longjmp(context, value); }
OPAQUE int twice(int a, int b) {
    int kept = a * b;
    if (setjmp(context)) return kept;
    bail(sum6(a, b, HIDE(1), HIDE(2), HIDE(3), HIDE(4)));
    return 0;
}

OPAQUE void *caller(void) { return __builtin_return_address(0); }
OPAQUE double keeps_floats(double a, float b) { touch(0); return a * b; }

static volatile int interrupted;
__attribute__((interrupt)) void on_supervisor_call(void) {
    long long aligned;
    touch(&aligned);
    interrupted = HIDE((uintptr_t)&aligned) % 8 + 1;
}

int main(void) {
    CHECK(grows(3, 1, 2, 3, 4) == 45);
    CHECK(realigns(5, 0, 0, 0, 9) == 9);
    CHECK(large(0.5, 1, 2, 3, 4, 5) == 15.5);
    CHECK(variadic(3, 1, 0.5, 2, 1.5, 3, 2.5) == 12);
    CHECK(wrapped(0) == -1 && wrapped(&(int){4}) == 8);
    CHECK(even(40000000 / 8));
    CHECK(twice(6, 7) == 42);
    CHECK((uintptr_t)caller() - (uintptr_t)main < 2000);
    CHECK(keeps_floats(1.5, 4) == 6);
    HIDE(&on_supervisor_call)();
    CHECK(interrupted == 1);
    return 0;
}
