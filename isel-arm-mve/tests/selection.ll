target triple = "thumbv8.1m.main-unknown-none-eabihf"

declare void @work(ptr)
declare i32 @other(i32)
declare void @abort() noreturn nounwind
@counter = external global [4 x i32]

define i32 @scaled_index(ptr %p, i32 %i) nounwind {
  %at = getelementptr i16, ptr %p, i32 %i
  %half = load i16, ptr %at
  %wide = sext i16 %half to i32
  ret i32 %wide
}

define i32 @bit_fields(i32 %a, i32 %b) nounwind {
  %down = lshr i32 %b, 5
  %field = and i32 %down, 1023
  %kept = and i32 %a, -1024
  %both = or i32 %kept, %field
  ret i32 %both
}

define i64 @multiply_accumulate(i64 %sum, i32 %a, i32 %b) nounwind {
  %x = sext i32 %a to i64
  %y = sext i32 %b to i64
  %product = mul i64 %x, %y
  %total = add i64 %sum, %product
  ret i64 %total
}

define i1 @long_compare(i64 %a, i64 %b) nounwind {
  %less = icmp slt i64 %a, %b
  ret i1 %less
}

define i32 @saturate(i32 %a) nounwind {
  %scaled = ashr i32 %a, 3
  %low = call i32 @llvm.smax.i32(i32 %scaled, i32 -32768)
  %both = call i32 @llvm.smin.i32(i32 %low, i32 32767)
  ret i32 %both
}

define i32 @reused_flags(i32 %a, i32 %b, i32 %c) nounwind {
  %difference = sub i32 %a, %b
  %below = icmp ult i32 %a, %b
  %chosen = select i1 %below, i32 %c, i32 %difference
  ret i32 %chosen
}

define ptr @write_back(ptr %p) nounwind {
  br label %loop
loop:
  %at = phi ptr [ %p, %0 ], [ %next, %loop ]
  %byte = load i8, ptr %at
  %next = getelementptr i8, ptr %at, i32 1
  %done = icmp eq i8 %byte, 0
  br i1 %done, label %end, label %loop
end:
  ret ptr %next
}

define void @shared_address(i32 %a, i32 %b) nounwind {
  store i32 %a, ptr getelementptr (i8, ptr @counter, i32 4), align 4
  store i32 %b, ptr getelementptr (i8, ptr @counter, i32 8), align 4
  ret void
}

define i32 @shrink_wrapped(ptr %p) nounwind {
  %null = icmp eq ptr %p, null
  br i1 %null, label %end, label %busy
busy:
  call void @work(ptr %p)
  br label %end
end:
  ret i32 0
}

define i32 @tail_call(i32 %a) nounwind {
  %bad = icmp slt i32 %a, 0
  br i1 %bad, label %stop, label %go
stop:
  call void @abort()
  unreachable
go:
  %result = tail call i32 @other(i32 %a)
  ret i32 %result
}

define void @conditional_store(ptr %p, i32 %a) nounwind {
  %large = icmp sgt i32 %a, 9
  br i1 %large, label %then, label %end
then:
  store i32 %a, ptr %p
  br label %end
end:
  ret void
}

define float @fused(float %a, float %b, float %c) nounwind {
  %negated = fneg float %b
  %sum = call float @llvm.fma.f32(float %negated, float %c, float %a)
  ret float %sum
}

define i32 @atomic_add(ptr %p) nounwind {
  %old = atomicrmw add ptr %p, i32 1 acquire
  ret i32 %old
}

declare i32 @llvm.smax.i32(i32, i32)
declare i32 @llvm.smin.i32(i32, i32)
declare float @llvm.fma.f32(float, float, float)

declare float @sqrtf(float)

define float @root_calls_only_below_zero(float %x) {
  %root = call float @sqrtf(float %x)
  %r = fadd float %root, %root
  ret float %r
}

define float @root_of_the_users_own(float %x) {
  %r = tail call float @sqrtf(float %x) nobuiltin
  ret float %r
}
