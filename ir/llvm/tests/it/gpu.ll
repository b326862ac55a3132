target triple = "amdgcn-amd-amdhsa"

@tile = internal addrspace(3) global [64 x float] undef, align 16

define protected amdgpu_kernel void @kernel(ptr addrspace(1) noalias readonly %in, ptr %out, <4 x half> %scales) #0 !reqd_work_group_size !0 {
entry:
  %item = call i32 @llvm.amdgcn.workitem.id.y()
  %source = getelementptr float, ptr addrspace(1) %in, i32 %item
  %value = load float, ptr addrspace(1) %source, align 4, !amdgpu.noclobber !1, !nontemporal !4
  %scale = extractelement <4 x half> %scales, i64 3
  %wide = fpext half %scale to float
  %quotient = fdiv contract float %value, %wide, !fpmath !2
  %power = call nnan float @llvm.amdgcn.exp2.f32(float %quotient)
  store float %power, ptr addrspace(3) getelementptr inbounds (i8, ptr addrspace(3) @tile, i32 8), align 8
  fence syncscope("workgroup") release, !mmra !3
  call void @llvm.amdgcn.s.barrier()
  br label %loop

loop:
  %old = atomicrmw uinc_wrap ptr %out, i32 9 syncscope("agent") monotonic, align 4, !amdgpu.no.fine.grained.memory !1
  %pair = cmpxchg weak ptr %out, i32 %old, i32 0 release acquire, align 4
  %won = extractvalue { i32, i1 } %pair, 1
  br i1 %won, label %exit, label %loop

exit:
  %places = getelementptr i16, ptr addrspace(1) %in, <2 x i64> <i64 1, i64 5>
  %found = call <2 x i16> @llvm.masked.gather.v2i16.v2p1(<2 x ptr addrspace(1)> align 2 %places, <2 x i1> splat (i1 true), <2 x i16> zeroinitializer)
  %total = call i16 @llvm.vector.reduce.umax.v2i16(<2 x i16> %found)
  %zeros = call i16 @llvm.ctlz.i16(i16 %total, i1 true)
  store atomic i16 %zeros, ptr %out seq_cst, align 2
  ret void
}

attributes #0 = { nounwind "denormal-fp-math-f32"="preserve-sign,preserve-sign" "target-cpu"="gfx1100" }

!llvm.module.flags = !{!5}
!0 = !{i32 8, i32 8, i32 1}
!1 = !{}
!2 = !{float 2.500000e+00}
!3 = !{!"amdgpu-synchronize-as", !"local"}
!4 = !{i32 1}
!5 = !{i32 1, !"wchar_size", i32 4}
