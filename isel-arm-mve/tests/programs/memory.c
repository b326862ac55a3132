// Addressing modes, block copies, misaligned members and atomics.
#include <stdint.h>
#include "check.h"

typedef struct __attribute__((packed)) { char tag; int word; short half; double real; long long wide; } Packed;
typedef struct { int words[7]; } Block;

OPAQUE void fill(Packed *p) { p->word = 0x01020304, p->half = -2, p->real = 1.5, p->wide = -3; }
OPAQUE int agrees(const Packed *p) { return p->word == 0x01020304 && p->half == -2 && p->real == 1.5 && p->wide == -3; }
OPAQUE void copy(Block *to, const Block *from) { *to = *from; }
OPAQUE void swap_through(int *a, int *b) { int first = a[0]; b[0] = 9; b[1] = first + a[1]; }

OPAQUE int walk(const int8_t *bytes, int16_t *out, const int8_t *end) {
    int total = 0;
#pragma clang loop vectorize(disable) unroll_count(2)
    while (bytes != end) *--out = total += *bytes++;
    return total;
}

#define ATOMICS(type) { \
    static type cell; \
    type expected = 1; \
    __atomic_store_n(&cell, 100, __ATOMIC_SEQ_CST); \
    CHECK(__atomic_fetch_add(&cell, 5, __ATOMIC_RELAXED) == 100 && __atomic_fetch_nand(&cell, 1, __ATOMIC_ACQ_REL) == 105); \
    CHECK(__atomic_fetch_max(&cell, 3, __ATOMIC_SEQ_CST) == -2 && __atomic_exchange_n(&cell, -7, __ATOMIC_RELEASE) == 3); \
    CHECK(!__atomic_compare_exchange_n(&cell, &expected, 8, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST) && expected == -7); \
    CHECK(__atomic_compare_exchange_n(&cell, &expected, -8, 0, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)); \
    __atomic_thread_fence(__ATOMIC_SEQ_CST); \
    CHECK(__atomic_load_n(&cell, __ATOMIC_ACQUIRE) == -8); \
}

int main(void) {
#ifdef STRICT
    *(volatile uint32_t *)0xe000ed14 |= 8; // Every misaligned access now faults.
#endif
    static _Alignas(8) Packed packed[2];
    fill(packed), fill(packed + 1);
    CHECK(agrees(packed) && agrees(packed + 1));

    Block from = {{1, 2, 3, 4, 5, 6, 7}}, to;
    copy(&to, &from);
    for (int i = 0; i < 7; i++) CHECK(to.words[i] == i + 1);
    swap_through(to.words, to.words + 1);
    CHECK(to.words[2] == 10);

    static const int8_t bytes[] = {1, -2, 3, -4, 100};
    int16_t sums[5];
    CHECK(walk(bytes, sums + 5, bytes + 5) == 98 && sums[0] == 98 && sums[1] == -2 && sums[4] == 1);

    static _Alignas(4) char large[300];
    __builtin_memset(large, 'x', HIDE(200));
    __builtin_memmove(large + 100, large, 152);
    CHECK(large[251] == 'x' && large[252] == 0);

    ATOMICS(int8_t) ATOMICS(int16_t) ATOMICS(int32_t)
    return 0;
}
