// Floating point of each width, with NaN, in whichever way the features and the ABI allow.
#include "check.h"

#define TESTS(type, name) \
    OPAQUE int name##_order(type a, type b) { \
        return (a < b) | (a <= b) << 1 | (a == b) << 2 | (a != b) << 3 | (a >= b) << 4 | (a > b) << 5 | \
               __builtin_isunordered(a, b) << 6 | __builtin_islessgreater(a, b) << 7; \
    } \
    OPAQUE type name##_lesser(type a, type b) { return a < b ? a : b; } \
    OPAQUE type name##_unless_negative(type a, type b) { return a <= 0 ? b : a; } \
    OPAQUE type name##_mix(type a, type b, type c) { return (a * b - c) / 4 + (type)0.375 - -(a * c); } \
    static void name(void) { \
        type nan = __builtin_nanf(""); \
        CHECK(name##_order(1, 2) == 0x8b && name##_order(2, 2) == 0x16 && name##_order(3, 2) == 0xb8); \
        CHECK(name##_order(nan, 2) == 0x48 && name##_order(0.0, -0.0) == 0x16); \
        CHECK(name##_lesser(1, 2) == 1 && name##_lesser(nan, 2) == 2 && name##_lesser(3, 2) == 2); \
        CHECK(name##_unless_negative(-1, 5) == 5 && name##_unless_negative(4, 5) == 4); \
        CHECK(name##_mix(3, 5, 7) == (type)23.375); \
        CHECK((int)HIDE((type)-2.75) == -2 && (unsigned)HIDE((type)1000.5) == 1000); \
        CHECK((long long)HIDE((type)-96) == -96 && (type)HIDE(-5ll) == -5 && (type)HIDE(7u) == 7); \
        CHECK((double)HIDE((type)0.5) == 0.5 && (type)HIDE(0.25f) == 0.25); \
    }

TESTS(float, singles)
TESTS(double, doubles)
#if __ARM_FP
TESTS(_Float16, halves)
#endif

int main(void) {
    singles();
    doubles();
#if __ARM_FP
    halves();
#endif
    CHECK(__builtin_floor(HIDE(-1.5)) == -2 && __builtin_ceilf(HIDE(1.25f)) == 2 && (int)__builtin_roundf(HIDE(2.5f)) == 3);
    CHECK(__builtin_fabs(HIDE(-0.1)) == 0.1 && __builtin_copysignf(HIDE(3.0f), HIDE(-0.0f)) == -3);
    CHECK(__builtin_fmax(HIDE(1.0), __builtin_nan("")) == 1 && __builtin_sqrtf(HIDE(2.25f)) == 1.5f);
    CHECK(__builtin_sqrt(HIDE(6.25)) == 2.5 && __builtin_signbit(__builtin_sqrtf(HIDE(-0.0f))));
    CHECK(__builtin_isnan(__builtin_sqrtf(HIDE(-1.0f))) && __builtin_isnan(__builtin_sqrt(HIDE(__builtin_nan("")))));
    CHECK(__builtin_fmaf(HIDE(2.0f), HIDE(-3.0f), HIDE(0.5f)) == -5.5f && __builtin_powi(HIDE(2.0), HIDE(10)) == 1024);
    CHECK((float)HIDE(0xffffffffffffffffull) == 0x1p64f && (unsigned long long)HIDE(0x1p63) == 1ull << 63);
    return 0;
}
