atomic_add:
	mov r1, r0
.L16_1:
	ldaex r0, [r1]
	adds r2, r0, #1
	strex r3, r2, [r1]
	cmp r3, #0
	bne .L16_1
.L16_2:
	bx lr
bit_fields:
	lsrs r1, r1, #5
	bfi r0, r1, #0, #10
	bx lr
conditional_store:
	cmp r1, #9
	it gt
	strgt r1, [r0]
.L14_1:
	bx lr
fused:
	vfms.f32 s0, s1, s2
	bx lr
long_compare:
	cmp r0, r2
	sbcs r1, r3
	csinc r0, zr, zr, ge
	bx lr
multiply_accumulate:
	smlal r0, r1, r2, r3
	bx lr
reused_flags:
	subs r0, r0, r1
	csel r0, r2, r0, lo
	bx lr
root_calls_only_below_zero:
	vsqrt.f32 s1, s0
	vcmp.f32 s0, #0
	vmrs APSR_nzcv, fpscr
	blt .L18_2
.L18_1:
	vadd.f32 s0, s1, s1
	bx lr
.L18_2:
	push {r7, lr}
	bl sqrtf
	vmov.f32 s1, s0
.L18_3:
	vadd.f32 s0, s1, s1
	pop {r7, pc}
root_of_the_users_own:
	b.w sqrtf
saturate:
	ssat r0, #16, r0, asr #3
	bx lr
scaled_index:
	ldrsh.w r0, [r0, r1, lsl #1]
	bx lr
shared_address:
	ldr r2, .L11_1
	strd r0, r1, [r2, #4]
	bx lr
.L11_1:
	.4byte counter
shrink_wrapped:
	cbz r0, .L12_3
.L12_1:
	push {r7, lr}
	bl work
.L12_2:
	movs r0, #0
	pop {r7, pc}
.L12_3:
	movs r0, #0
	bx lr
tail_call:
	cmp r0, #0
	bmi .L13_2
.L13_1:
	b.w other
.L13_2:
	push {r7, lr}
	bl abort
write_back:
.L10_1:
	ldrb r1, [r0], #1
	cmp r1, #0
	bne .L10_1
.L10_2:
	bx lr
