target triple = "thumbv8.1m.main-unknown-none-eabihf"

%pair = type { i8, [2 x i32] }

@table = internal constant [2 x %pair] [%pair { i8 1, [2 x i32] [i32 2, i32 3] }, %pair zeroinitializer], align 4
@inner = global ptr getelementptr (i8, ptr @table, i32 4), section ".data.inner"

declare i32 @print(ptr, ...)

define <4 x i32> @intrinsics(ptr %from, ptr %to, i32 %count, <4 x i32> %seed, <8 x half> %halves) {
entry:
  br label %loop
loop:
  %left = phi i32 [ %count, %entry ], [ %fewer, %loop ]
  %sum = phi <4 x i32> [ %seed, %entry ], [ %next, %loop ]
  %mask = call <4 x i1> @llvm.arm.mve.vctp32(i32 %left)
  %loaded = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr align 4 %from, <4 x i1> %mask, <4 x i32> zeroinitializer)
  %distance = call <4 x i32> @llvm.arm.mve.vabd.v4i32(<4 x i32> %loaded, <4 x i32> %sum, i32 1)
  %next = call <4 x i32> @llvm.arm.mve.add.predicated.v4i32.v4i1(<4 x i32> %sum, <4 x i32> %distance, <4 x i1> %mask, <4 x i32> %sum)
  %fewer = add nsw i32 %left, -4
  %again = icmp sgt i32 %left, 4
  br i1 %again, label %loop, label %done
done:
  %both = call { <4 x i32>, <4 x i32> } @llvm.arm.mve.vld2q.v4i32.p0(ptr %from)
  %odd = extractvalue { <4 x i32>, <4 x i32> } %both, 1
  %bits = call i32 @llvm.arm.mve.pred.v2i.v4i1(<4 x i1> %mask)
  %clamped = call i32 @llvm.arm.ssat(i32 %bits, i32 8)
  %mixed = shufflevector <4 x i32> %odd, <4 x i32> %next, <4 x i32> <i32 0, i32 5, i32 2, i32 7>
  %squares = fmul fast <8 x half> %halves, %halves
  store <8 x half> %squares, ptr %to, align 2
  store i32 %clamped, ptr %from
  ret <4 x i32> %mixed
}

define i64 @scalars(i32 %choice, i64 %wide, double %real, ptr byval(%pair) %copy) {
entry:
  %room = alloca [10 x i32], align 8
  call void @llvm.memcpy.p0.p0.i32(ptr %room, ptr %copy, i32 12, i1 false)
  switch i32 %choice, label %other [ i32 0, label %first  i32 1, label %second  i32 2, label %first  i32 3, label %exit ]
first:
  %quotient = udiv i64 %wide, 10
  %old = atomicrmw add ptr %room, i32 %choice seq_cst
  br label %exit
second:
  %whole = fptosi double %real to i64
  %turned = call i32 asm "ror $0, $1, $2", "=r,r,i"(i32 %choice, i32 3)
  br label %exit
other:
  %said = call i32 (ptr, ...) @print(ptr %room, double %real, i64 %wide)
  unreachable
exit:
  %result = phi i64 [ %quotient, %first ], [ %whole, %second ], [ 7, %entry ]
  ret i64 %result
}
