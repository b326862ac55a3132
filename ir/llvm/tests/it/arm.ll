target triple = "thumbv8.1m.main-unknown-none-eabihf"
module asm ".set answer, 42"

%pair = type { i8, %inner }
%inner = type <{ i16, [3 x i32] }>
$group = comdat any

@text = private unnamed_addr constant [4 x i8] c"a\5C\0A\00", align 1
@mixed = global %pair { i8 -1, %inner <{ i16 2, [3 x i32] [i32 3, i32 0, i32 ptrtoint (ptr @text to i32)] }> }, section ".fast"
@numbers = internal constant { float, double, half, i72, <2 x i16> } { float 0x7FF4000000000000, double -1.5, half 0xH3C00, i72 -18446744073709551617, <2 x i16> <i16 1, i16 2> }
@zeros = weak_odr hidden global [1000 x i64] zeroinitializer, comdat($group)
@labels = global [2 x ptr] [ptr blockaddress(@jump, %one), ptr getelementptr (i8, ptr @text, i32 2)]
@outside = extern_weak global i32
@second = alias i64, getelementptr ([1000 x i64], ptr @zeros, i32 0, i32 1)

declare i32 @print(ptr, ...)

define { i32, float } @aggregates([2 x i32] %both, ptr byval(%pair) align 4 %copy, i8 signext %small) {
  %first = extractvalue [2 x i32] %both, 1
  %half = insertvalue { i32, float } poison, i32 %first, 0
  %sum = call { i32, i1 } @llvm.sadd.with.overflow.i32(i32 %first, i32 1)
  %overflowed = extractvalue { i32, i1 } %sum, 1
  %chosen = select i1 %overflowed, { i32, float } %half, { i32, float } { i32 1, float 2.0 }
  store { i32, float } %chosen, ptr %copy, align 4
  %printed = tail call i32 (ptr, ...) @print(ptr @text, i128 18446744073709551616, i32 add (i32 ptrtoint (ptr @outside to i32), i32 3))
  ret { i32, float } %chosen
}

define i32 @addresses(ptr noalias %array, i16 %index, i32 %count) nounwind {
entry:
  %local = alloca %pair, align 4
  call void @llvm.lifetime.start.p0(ptr %local)
  %field = getelementptr inbounds %pair, ptr %local, i32 0, i32 1, i32 1, i32 2
  call void @llvm.memcpy.p0.p0.i32(ptr align 4 %local, ptr @text, i32 4, i1 false)
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %lanes = phi <2 x i32> [ <i32 1, i32 2>, %entry ], [ %swapped, %loop ]
  %grown = alloca i64, i32 %count
  %element = getelementptr inbounds nuw %pair, ptr %array, i32 %i, i32 1, i32 1, i16 %index
  %value = load volatile i32, ptr %element, align 1, !range !0
  %swapped = shufflevector <2 x i32> %lanes, <2 x i32> poison, <2 x i32> <i32 1, i32 poison>
  %next = add nuw nsw i32 %i, %value
  %done = icmp samesign ult i32 %next, %count
  call void @llvm.assume(i1 true) [ "align"(ptr %array, i32 4) ]
  br i1 %done, label %loop, label %exit, !prof !1, !llvm.loop !2

exit:
  %last = load i32, ptr %field, align 1
  %order = call i32 @llvm.scmp.i32.i32(i32 %last, i32 %next)
  %kept = call i32 asm sideeffect "", "=r,0,~{memory}"(i32 %order)
  ret i32 %kept
}

define void @jump(ptr %target, i8 %choice) {
entry:
  indirectbr ptr %target, [label %one, label %other]

one:
  switch i8 %choice, label %other [
    i8 -1, label %never
    i8 7, label %other
  ]

never:
  unreachable

other:
  ret void
}

!0 = !{i32 0, i32 256}
!1 = !{!"branch_weights", i32 3, i32 1}
!2 = distinct !{!2, !3}
!3 = !{!"llvm.loop.unroll.disable"}
