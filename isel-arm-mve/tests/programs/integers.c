// Each pattern that selection matches, against the same sum worked out a step at a time.
#include <stdint.h>
#include "check.h"

typedef uint32_t u32;
typedef int32_t i32;
typedef uint64_t u64;
typedef int64_t i64;

static const u32 edges[] = {0, 1, 2, 31, 0x7f, 0x80, 0xff, 0x100, 0x7fff, 0x8000, 0xffff, 0x12345678,
                            0x7fffffff, 0x80000000, 0x80000001, 0xfffffffe, 0xffffffff};
#define EDGES (sizeof edges / sizeof *edges)

// In the expression, `_` marks a step that the reference hides from the optimiser.
#define PATTERNS(P) \
    P(u32, a + _(b << 3)) P(u32, _(a >> 5) - b) P(u32, a & _(~_(b << 2))) P(u32, a | _(~b)) P(u32, a + _(513)) \
    P(u32, a - _(0x10001)) P(u32, a * _(9)) P(u32, a * _(-7)) P(u32, a * _(40)) P(u32, a - _(b * b)) \
    P(u32, _(a >> 7) & 0x3ff) P(i32, _((i32)(a << 9)) >> 20) P(u32, a & _(0xfff0000f)) P(u32, a + _((uint8_t)(b >> 8))) \
    P(u32, _(a & ~0xff0u) | _(b << 4 & 0xff0)) P(i32, _((int16_t)a) * _((i32)b >> 16)) P(u32, a / _(7)) \
    P(i32, (i32)a % _(10)) P(u32, _(a << (b & 31)) | _(a >> (-b & 31))) P(u32, _(a << 7) | _(b >> 25)) \
    P(u32, _(a < b) + a) P(u32, _(a == b) ? a + 1 : b) P(u32, _(a > 5) ? 7 : b) P(u32, _(a & 0x100) ? 9 : 10) \
    P(u32, _((i32)a < 0) ? -b : b) P(u32, _(a == -1) ? ~b : 0) P(u32, _(a < 0x101) & _(b < 0x8000)) \
    P(u32, _(_(a != 1) & _(b != 2)) ? a : b) P(u32, _(_(a > b) | _(b > 0xff)) ? 3 : b) P(u32, -_(a >= b)) \
    P(i32, _((i32)a > 127) ? 127 : _((i32)a < -128) ? -128 : (i32)a) P(i32, _((i32)a > 255) ? 255 : _((i32)a < 0) ? 0 : (i32)a) \
    P(u32, _(a - b) == 0 ? 5 : a - b) P(u32, _(a & 0xfff00000) == 0) P(u32, _(a) ? __builtin_ctz(a) : 32) \
    P(u64, x + _(y)) P(u64, x - _(y)) P(u64, x + _(-5)) P(u64, _(0) - x) P(u64, x + _((u64)a * b)) \
    P(i64, (i64)(y + _((i64)(i32)a * (i32)b))) P(u64, x * _(y)) P(u64, x << _(b & 63)) P(u64, x >> _(b & 63)) \
    P(i64, (i64)x >> _(b & 63)) P(u64, x << _(5)) P(u32, x >> _(13)) P(i64, (i64)x >> _(40)) P(u32, _(x << 9) >> 32) \
    P(u32, x < _(y)) P(u32, (i64)x > _((i64)y)) P(u32, x <= _(0xffffffff)) P(u32, (i64)x > _(-3)) P(u64, x / _(10)) \
    P(u64, x % _(y | 1)) P(u32, _(a + b) < a) P(u32, _(x + y) < x) \
    P(u32, ({ i32 sum; __builtin_add_overflow((i32)a, (i32)b, &sum); }) ? 1 : _(b))

static u64 results[2][128];

#define RECORD(type, expression) *out++ = (type)(expression);
#define _(step) (step)
OPAQUE void selected(u64 *volatile to, volatile u32 *in) {
    u64 *out = to;
#define FRESH(type, expression) { u32 a = in[0], b = in[1]; u64 x = (u64)a << 32 | b, y = (u64)in[1] << 32 | in[2]; RECORD(type, expression) }
    PATTERNS(FRESH)
}
#undef _
#define _(step) HIDE(step)
OPAQUE void stepwise(u64 *volatile to, volatile u32 *in) {
    u64 *out = to;
    PATTERNS(FRESH)
}

OPAQUE int classify(int n) {
    switch (n) {
    case -2: say(""); return 5;
    case -1: return HIDE(7);
    case 0: case 3: return HIDE(n) + 11;
    case 1: return HIDE(13) * 2;
    case 4: return -HIDE(n);
    case 1000: return 17;
    default: return 0;
    }
}

int main(void) {
    for (unsigned i = 0; i < EDGES * EDGES; i++) {
        u32 in[3] = {edges[i / EDGES], edges[i % EDGES], edges[i * 7 % EDGES]};
        selected(results[0], in);
        stepwise(results[1], in);
        int index = 0;
#define COMPARE(type, expression) if (results[0][index] != results[1][index]) fail(#expression); index++;
        PATTERNS(COMPARE)
    }
    static const int expected[] = {0, 5, 7, 11, 26, 0, 14, -4, 0};
    for (int n = -3; n <= 5; n++) CHECK(classify(n) == expected[n + 3]);
    CHECK(classify(1000) == 17);
    return 0;
}
