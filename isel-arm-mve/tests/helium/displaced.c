// The lane predicate, the flags and the carry of `vadc`, each needed again after something else has taken its place.
#include <arm_mve.h>

#include "check.h"

static const int32_t numbers[] = {1, 9, 2, 8, 5, 5, 5, 5};
static const uint32_t ones[] = {~0u, ~0u, ~0u, ~0u};
static int32_t out[12];

// Leaves other values in all three.
OPAQUE void disturb(void) {
    __asm__ volatile("vmsr p0, %0\n vmsr fpscr_nzcvqc, %0\n msr apsr_nzcvq, %0" : : "r"(0) : "cc");
}

OPAQUE void predicate_is_spilled(int32x4_t a, int32x4_t b, int turns) {
    mve_pred16_t less = vcmpltq(a, b);
    for (int turn = 0; turn < turns; turn++) {
        vstrwq_p(out + 4 * turn, a, less);
        disturb();
    }
}

OPAQUE void predicate_is_remade(int32x4_t a, int32x4_t b) {
    mve_pred16_t less = vcmpltq(a, b), nine = vcmpeqq(a, 9);
    vstrwq_p(out, b, less);
    vstrwq_p(out + 4, b, nine);
    vstrwq_p(out + 8, b, less);
}

OPAQUE int flags_are_remade(int a, int b, int c) {
    int is_less = a < b;
    out[0] = is_less ? c : a;
    disturb();
    return is_less ? b : c;
}

// Two long sums, of which only the first carries into its upper half.
OPAQUE uint32_t carries_take_turns(uint32x4_t full, uint32x4_t zero) {
    unsigned first, second;
    uint32x4_t low = vadciq(full, full, &first), other_low = vadciq(full, zero, &second);
    disturb();
    uint32x4_t other_high = vadcq(zero, zero, &second), high = vadcq(zero, zero, &first);
    return high[0] << 8 | other_high[0] << 4 | (low[0] ^ other_low[0]);
}

int main(void) {
    int32x4_t a = vld1q(numbers), b = vld1q(numbers + 4);
    predicate_is_spilled(a, b, HIDE(2));
    CHECK(out[0] == 1 && out[1] == 0 && out[4] == 1 && out[5] == 0 && out[6] == 2 && out[7] == 0);
    predicate_is_remade(a, b);
    CHECK(out[0] == 5 && out[1] == 0 && out[4] == 1 && out[5] == 5 && out[8] == 5 && out[9] == 0 && out[10] == 5);
    CHECK(flags_are_remade(1, 2, 3) == 2 && out[0] == 3 && flags_are_remade(2, 1, 3) == 3 && out[0] == 2);
    CHECK(carries_take_turns(vld1q(ones), vdupq_n_u32(0)) == 0x101);
    return 0;
}
