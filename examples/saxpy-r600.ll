; y[i] = a * x[i] + y[i], with one work-item for each i below n, in groups of 64.
target triple = "r600-unknown-unknown"

define amdgpu_kernel void @saxpy(ptr addrspace(1) noalias %y, ptr addrspace(1) noalias readonly %x, float %a, i32 %n) #0 {
entry:
  %group = call i32 @llvm.r600.read.tgid.x()
  %item = call i32 @llvm.r600.read.tidig.x()
  %first = shl nuw i32 %group, 6
  %i = add nuw i32 %first, %item
  %inside = icmp ult i32 %i, %n
  br i1 %inside, label %update, label %done

update:
  %x.address = getelementptr inbounds float, ptr addrspace(1) %x, i32 %i
  %y.address = getelementptr inbounds float, ptr addrspace(1) %y, i32 %i
  %x.value = load float, ptr addrspace(1) %x.address, align 4
  %y.value = load float, ptr addrspace(1) %y.address, align 4
  %sum = call float @llvm.fmuladd.f32(float %a, float %x.value, float %y.value)
  store float %sum, ptr addrspace(1) %y.address, align 4
  br label %done

done:
  ret void
}

attributes #0 = { "target-cpu"="redwood" "amdgpu-flat-work-group-size"="64,64" }
