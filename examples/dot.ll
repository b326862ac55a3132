; The dot product of two arrays of n 16-bit integers, four lanes at a time. The last round is masked.
target triple = "thumbv8.1m.main-unknown-none-eabihf"

define i32 @dot(ptr readonly %a, ptr readonly %b, i32 %n) #0 {
entry:
  %empty = icmp eq i32 %n, 0
  br i1 %empty, label %done, label %start

start:
  %padded = add i32 %n, 3
  %end = and i32 %padded, -4
  br label %round

round:
  %i = phi i32 [ 0, %start ], [ %next, %round ]
  %sum = phi i32 [ 0, %start ], [ %new.sum, %round ]
  %mask = call <4 x i1> @llvm.get.active.lane.mask.v4i1.i32(i32 %i, i32 %n)
  %a.address = getelementptr inbounds i16, ptr %a, i32 %i
  %b.address = getelementptr inbounds i16, ptr %b, i32 %i
  %a.narrow = call <4 x i16> @llvm.masked.load.v4i16.p0(ptr align 2 %a.address, <4 x i1> %mask, <4 x i16> poison)
  %b.narrow = call <4 x i16> @llvm.masked.load.v4i16.p0(ptr align 2 %b.address, <4 x i1> %mask, <4 x i16> poison)
  %a.wide = sext <4 x i16> %a.narrow to <4 x i32>
  %b.wide = sext <4 x i16> %b.narrow to <4 x i32>
  %products = mul nsw <4 x i32> %a.wide, %b.wide
  %wanted = select <4 x i1> %mask, <4 x i32> %products, <4 x i32> zeroinitializer
  %part = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %wanted)
  %new.sum = add i32 %part, %sum
  %next = add i32 %i, 4
  %finished = icmp eq i32 %next, %end
  br i1 %finished, label %done, label %round

done:
  %result = phi i32 [ 0, %entry ], [ %new.sum, %round ]
  ret i32 %result
}

attributes #0 = { nounwind "target-cpu"="cortex-m55" }
