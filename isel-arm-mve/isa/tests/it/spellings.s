ADD R0, #1
adds r0, r1
add r8, r9
adds r0, r0, #1
subs r1, #200
add sp, #16
sub sp, #1024
add r0, r1, #-4
add r0, r1, #4000
and r0, r1, #0xffffff00
cmp r0, #-1
mov r0, #-1
mov r0, #0x1234
movs r0, r1, lsl #2
mov r0, r1, ror r2
lsls r0, r1, #0
negs r0, r1
muls r0, r1
mul r0, r1
orr r0, #(1 << 4) | 1
ands r0, r1, r0
cset r0, ne
csetm r1, lo
cinc r0, r1, gt
cneg r0, r1, mi
push {r4-r7, lr}
pop {r8}
ldmia r0!, {r1-r3}
stmia r0, {r1, r2}
stmfd r0!, {r1, r2}
ldr r0, [r1]
ldr r0, [pc, #8]
ldr.w r0, [r1, #4]
ldrd r0, [r2]
str r0, [r1, r2]
ldrb r0, [r1, #-1]
uxtb r0, r1, ror #8
ssat r0, 8, r1
mrs r0, BASEPRI
msr CONTROL, r0
dsb
isb 0xf
dmb ish
dmb ISHST
dsb st
dsb nsh
dmb unst
dsb osh
dmb #5
dmb frob
isb ish
dmb #16
bkpt 0xab
nop.w
vmov s0, s1
vmov q0, q1
vldr.32 s0, [r0]
vpush {d8-d15}
vldm r0, {s0-s3}
vadd.f32 s0, s1
vadd.s32 q0, q1, q2
vmov.f32 s0, #1.500000e+00
vand.i32 q0, q1, q2
vldrw.32 q0, [r0]
add r0, r1, #0x12345
ldr r0, [r1, #4096]
addeq r0, r1
frobnicate r0
pkhtb r2, r4, r1
ldmia sp!, {r0}
stmfd r8!, {r1}
mov r0, r1, rrx
cmp r0, #'0'
mov r0, #1 == 1 && 2 > 3 || !0
vcmp.f32 s0, #0.0
fmrx r0, fpscr
vmlava.s32 r0, q0, q1
vmlalv.s16 r0, r1, q0, q1
vrmlalvha.u32 r0, r1, q0, q1
mrc p1, 2, r0, c3, c4, 5
ldrb r0, [pc, #8]
mov r0, #(~0 >> 56)
