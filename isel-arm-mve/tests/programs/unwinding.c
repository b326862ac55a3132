// libgcc's unwinder walks through frames of every shape by their `.ARM.exidx` entries.
#include <stdarg.h>
#include <unwind.h>
#include "check.h"

static int depth;
static _Unwind_Reason_Code count(struct _Unwind_Context *context, void *unused) { return depth++, _URC_NO_REASON; }

OPAQUE void touch(void *address) { __asm__ volatile("" : : "r"(address) : "memory"); }
OPAQUE int innermost(void) { depth = 0; _Unwind_Backtrace(count, 0); return depth; }
OPAQUE int small(void) { return innermost() + HIDE(0); }
OPAQUE int medium(void) { char bytes[400]; touch(bytes); return small() + HIDE(0); }
OPAQUE int large(void) { char bytes[70000]; touch(bytes); return medium() + HIDE(0); }
OPAQUE int floats(double a, double b) { int found = large(); return found + a * b; }
OPAQUE int grows(int size) { char bytes[size]; touch(bytes); return floats(0, 0) + HIDE(0); }
OPAQUE int realigns(void) { _Alignas(32) char bytes[8]; touch(bytes); return grows(20) + HIDE(0); }

OPAQUE int saves_all(void) {
    __asm__ volatile("" ::: "r4", "r5", "r8", "r10", "d9", "d11");
    return realigns() + HIDE(0);
}

OPAQUE int variadic(int first, ...) {
    va_list list;
    va_start(list, first);
    return saves_all() + va_arg(list, int);
}

int main(void) {
    CHECK(variadic(0, 0) == innermost() + 8);
    return 0;
}
