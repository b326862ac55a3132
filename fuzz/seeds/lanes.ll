target triple = "amdgcn-amd-amdhsa"

@shared = internal addrspace(3) global [64 x float] poison, align 4

define internal float @scaled(float %value, i32 %count) noinline {
  %factor = sitofp i32 %count to float
  %product = fdiv float %value, %factor
  ret float %product
}

define amdgpu_kernel void @kernel(ptr addrspace(1) %in, ptr addrspace(1) %out, ptr addrspace(1) %total, i32 %count, i32 %limit) {
entry:
  %spare = alloca [40 x float], addrspace(5)
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr float, ptr addrspace(3) @shared, i32 %item
  %kept = getelementptr float, ptr addrspace(5) %spare, i32 %item
  br label %loop
loop:
  %index = phi i32 [ %item, %entry ], [ %next, %loop ]
  %sum = phi float [ 0.0, %entry ], [ %more, %loop ]
  %from = getelementptr inbounds float, ptr addrspace(1) %in, i32 %index
  %value = load float, ptr addrspace(1) %from, align 4
  %more = call float @llvm.fmuladd.f32(float %value, float 2.0, float %sum)
  store volatile float %more, ptr addrspace(5) %kept
  %next = add nuw i32 %index, 8
  %again = icmp ult i32 %next, %count
  br i1 %again, label %loop, label %share
share:
  store float %more, ptr addrspace(3) %own
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  %first = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %next)
  %moved = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 %next)
  %field = call i32 @llvm.amdgcn.mul.u24.i32(i32 %moved, i32 %first)
  %is_low = icmp slt i32 %field, %limit
  br i1 %is_low, label %write, label %done
write:
  %other = load float, ptr addrspace(3) @shared
  %result = call float @scaled(float %other, i32 %field)
  store float %result, ptr addrspace(1) %out
  %old = atomicrmw umax ptr addrspace(1) %total, i32 %field monotonic
  br label %done
done:
  ret void
}
