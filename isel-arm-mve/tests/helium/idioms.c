// Vector division by constants, tests of all lanes and long sums of products, each against plain scalar code.
#include "check.h"

#define VECTOR(lane) lane __attribute__((vector_size(16)))
#define LANES(lane) (int)(16 / sizeof(lane))

static unsigned state = 1;

// Half of these lie near the ends of the signed and unsigned ranges of `bits` bits.
OPAQUE unsigned number(int bits) {
    state = state * 1664525 + 1013904223;
    return state >> 31 ? state >> 5 ^ state << 9 : (state >> 8 & 3) - 2 + (state >> 12 << (bits - 1));
}

#define DIVIDE(lane, divisor)                                                                   \
    for (int round = 0; round < 40; round++) {                                                  \
        VECTOR(lane) dividends;                                                                 \
        for (int at = 0; at < LANES(lane); at++) dividends[at] = number(8 * sizeof(lane));      \
        VECTOR(lane) quotients = HIDE(HIDE(dividends) / (lane)(divisor));                       \
        VECTOR(lane) remainders = HIDE(HIDE(dividends) % (lane)(divisor));                      \
        _Pragma("clang loop unroll(disable)") for (int at = 0; at < LANES(lane); at++) {        \
            CHECK(quotients[at] == dividends[at] / HIDE((lane)(divisor)));                      \
            CHECK(remainders[at] == dividends[at] % HIDE((lane)(divisor)));                     \
        }                                                                                       \
    }

#define DIVISIONS(name, lane)                                                                   \
    OPAQUE void name(void) {                                                                    \
        DIVIDE(lane, 2) DIVIDE(lane, 3) DIVIDE(lane, 7) DIVIDE(lane, 14) DIVIDE(lane, 16)       \
        DIVIDE(lane, 101) DIVIDE(lane, -5) DIVIDE(lane, -128)                                   \
    }

DIVISIONS(signed_bytes, signed char)
DIVISIONS(bytes, unsigned char)
DIVISIONS(signed_halves, short)
DIVISIONS(halves, unsigned short)
DIVISIONS(signed_words, int)
DIVISIONS(words, unsigned)

typedef _Bool Truths __attribute__((ext_vector_type(16)));

OPAQUE unsigned short lesser_lanes(VECTOR(signed char) a, VECTOR(signed char) b) {
    return __builtin_bit_cast(unsigned short, __builtin_convertvector(a < b, Truths));
}

OPAQUE VECTOR(signed char) lanes_of(unsigned short bits) {
    return __builtin_convertvector(__builtin_bit_cast(Truths, bits), VECTOR(signed char));
}

OPAQUE int any_and_all(VECTOR(int) a, VECTOR(int) b) {
    return 2 * (__builtin_reduce_or(a < b) != 0) + (__builtin_reduce_and(a != b) != 0);
}

typedef short Shorts __attribute__((vector_size(8)));
typedef int Many __attribute__((vector_size(32)));

OPAQUE Shorts short_vectors(Shorts a, Shorts b) { return a >> b; }
OPAQUE VECTOR(int) long_vectors(Many a, float between, Many b) {
    return __builtin_shufflevector(a - b, a - b, 4, 5, 6, 7) + a[1];
}

OPAQUE long long short_products(long long sum, short a, short b) { return sum + a * b; }
OPAQUE int high_product(int sum, int a, int b) { return (((long long)sum << 32) + (long long)a * b + 0x80000000) >> 32; }
OPAQUE int doubled_product(int a, int b) { return (unsigned)((long long)a * b >> 32) << 1; }

int main(void) {
    signed_bytes(), bytes(), signed_halves(), halves(), signed_words(), words();
    CHECK(lesser_lanes((VECTOR(signed char)){-1, 0, -1, 0, 0, 0, 0, 0, 0, 0, 0, -1}, (VECTOR(signed char)){0}) == 0x805);
    CHECK(lesser_lanes((VECTOR(signed char)){0}, lanes_of(0x4321) & 1) == 0x4321);
    CHECK(any_and_all((VECTOR(int)){1, 1, 1, 1}, (VECTOR(int)){0, 0, 2, 1}) == 2);
    CHECK(any_and_all((VECTOR(int)){1, 1, 1, 1}, (VECTOR(int)){0, 0, 0, 0}) == 1);
    CHECK(short_products(1LL << 32, -32768, 32767) == (1LL << 32) - 32768 * 32767);
    CHECK(high_product(5, -0x40000001, 8) == 3 && high_product(5, -0x50000001, 8) == 2 && doubled_product(-0x40000001, 8) == -6);
    CHECK(short_vectors((Shorts){1, -64, 3, 4}, (Shorts){0, 2})[1] == -16);
    CHECK(long_vectors((Many){1, 2, 3, 4, 5, 6, 7, 8}, 0, (Many){0, 0, 0, 0, 1, 1, 3, 1})[2] == 6);
    return 0;
}
