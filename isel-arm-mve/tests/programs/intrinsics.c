// The builtins behind ACLE and CMSIS.
#include <arm_acle.h>
#include <stdint.h>
#include "check.h"

register uintptr_t stack_pointer __asm__("sp");

struct { uint8_t byte, guard; uint16_t half; uint32_t word; } shared = {255, 7, 0xffff, 41};

#define INCREMENT(place, load, store) while (store(load(&place) + 1, &place))

int main(void) {
    INCREMENT(shared.byte, __builtin_arm_ldrex, __builtin_arm_strex);
    INCREMENT(shared.half, __builtin_arm_ldaex, __builtin_arm_stlex);
    INCREMENT(shared.word, __builtin_arm_ldrex, __builtin_arm_stlex);
    CHECK(shared.byte == 0 && shared.guard == 7 && shared.half == 0 && shared.word == 42);
    __builtin_arm_ldrex(&shared.word);
    __builtin_arm_clrex();
    CHECK(__builtin_arm_strex(0, &shared.word) == 1 && shared.word == 42);

    CHECK(__cls(HIDE(0)) == 31 && __cls(HIDE(-1)) == 31 && __cls(HIDE(1)) == 30 && __cls(HIDE(0x80000000)) == 0);
    CHECK(__clsll(HIDE(-5ll)) == 60 && __clsll(HIDE(1ll << 40)) == 22);

    __arm_wsr("basepri", 0x40);
    CHECK(__arm_rsr("basepri") == 0x40);
    CHECK(stack_pointer == __arm_rsr("msp") && stack_pointer <= (uintptr_t)__builtin_frame_address(0));
    return 0;
}
