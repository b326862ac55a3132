; The tiled matrix product of product.cl.
target triple = "amdgcn-amd-amdhsa"

@product.rows = internal unnamed_addr addrspace(3) global [8 x [32 x float]] undef, align 4
@product.columns = internal unnamed_addr addrspace(3) global [8 x [32 x float]] undef, align 4

define protected amdgpu_kernel void @product(ptr addrspace(1) noalias noundef writeonly align 4 captures(none) %0, ptr addrspace(1) noundef readonly align 4 captures(none) %1, ptr addrspace(1) noundef readonly align 4 captures(none) %2, i32 noundef %3) local_unnamed_addr "target-cpu"="gfx1100" {
  %5 = tail call i32 @llvm.amdgcn.workitem.id.x()
  %6 = tail call i32 @llvm.amdgcn.workgroup.id.x()
  %7 = shl i32 %6, 5
  %8 = shl nuw nsw i32 %5, 2
  %9 = add i32 %7, %8
  %10 = tail call i32 @llvm.amdgcn.workitem.id.y()
  %11 = icmp eq i32 %3, 0
  br i1 %11, label %89, label %12

12:
  %13 = tail call i32 @llvm.amdgcn.workgroup.id.y()
  %14 = shl i32 %13, 5
  %15 = shl nuw nsw i32 %10, 2
  %16 = add i32 %14, %15
  %17 = getelementptr inbounds nuw [32 x float], ptr addrspace(3) @product.rows, i32 %5
  %18 = getelementptr inbounds nuw float, ptr addrspace(3) %17, i32 %15
  %19 = getelementptr inbounds nuw [32 x float], ptr addrspace(3) @product.columns, i32 %10
  %20 = getelementptr inbounds nuw float, ptr addrspace(3) %19, i32 %8
  %21 = getelementptr inbounds nuw float, ptr addrspace(3) @product.rows, i32 %15
  %22 = getelementptr inbounds nuw float, ptr addrspace(3) @product.columns, i32 %8
  %23 = mul i32 %16, %3
  %24 = or disjoint i32 %16, 1
  %25 = mul i32 %24, %3
  %26 = getelementptr inbounds nuw i8, ptr addrspace(3) %18, i32 4
  %27 = getelementptr inbounds nuw i8, ptr addrspace(3) %20, i32 4
  %28 = or disjoint i32 %16, 2
  %29 = mul i32 %28, %3
  %30 = getelementptr inbounds nuw i8, ptr addrspace(3) %18, i32 8
  %31 = getelementptr inbounds nuw i8, ptr addrspace(3) %20, i32 8
  %32 = or disjoint i32 %16, 3
  %33 = mul i32 %32, %3
  %34 = getelementptr inbounds nuw i8, ptr addrspace(3) %18, i32 12
  %35 = getelementptr inbounds nuw i8, ptr addrspace(3) %20, i32 12
  br label %36

36:
  %37 = phi float [ 0.000000e+00, %12 ], [ %183, %213 ]
  %38 = phi float [ 0.000000e+00, %12 ], [ %186, %213 ]
  %39 = phi float [ 0.000000e+00, %12 ], [ %189, %213 ]
  %40 = phi float [ 0.000000e+00, %12 ], [ %192, %213 ]
  %41 = phi float [ 0.000000e+00, %12 ], [ %195, %213 ]
  %42 = phi float [ 0.000000e+00, %12 ], [ %196, %213 ]
  %43 = phi float [ 0.000000e+00, %12 ], [ %197, %213 ]
  %44 = phi float [ 0.000000e+00, %12 ], [ %198, %213 ]
  %45 = phi float [ 0.000000e+00, %12 ], [ %201, %213 ]
  %46 = phi float [ 0.000000e+00, %12 ], [ %202, %213 ]
  %47 = phi float [ 0.000000e+00, %12 ], [ %203, %213 ]
  %48 = phi float [ 0.000000e+00, %12 ], [ %204, %213 ]
  %49 = phi float [ 0.000000e+00, %12 ], [ %207, %213 ]
  %50 = phi float [ 0.000000e+00, %12 ], [ %208, %213 ]
  %51 = phi float [ 0.000000e+00, %12 ], [ %209, %213 ]
  %52 = phi float [ 0.000000e+00, %12 ], [ %210, %213 ]
  %53 = phi i32 [ 0, %12 ], [ %214, %213 ]
  %54 = add i32 %53, %5
  %55 = add i32 %53, %10
  %56 = mul i32 %55, %3
  %57 = add i32 %56, %9
  %58 = add i32 %54, %23
  %59 = zext i32 %58 to i64
  %60 = getelementptr inbounds nuw float, ptr addrspace(1) %1, i64 %59
  %61 = load float, ptr addrspace(1) %60, align 4
  store float %61, ptr addrspace(3) %18, align 4
  %62 = zext i32 %57 to i64
  %63 = getelementptr inbounds nuw float, ptr addrspace(1) %2, i64 %62
  %64 = load float, ptr addrspace(1) %63, align 4
  store float %64, ptr addrspace(3) %20, align 4
  %65 = add i32 %54, %25
  %66 = zext i32 %65 to i64
  %67 = getelementptr inbounds nuw float, ptr addrspace(1) %1, i64 %66
  %68 = load float, ptr addrspace(1) %67, align 4
  store float %68, ptr addrspace(3) %26, align 4
  %69 = add i32 %57, 1
  %70 = zext i32 %69 to i64
  %71 = getelementptr inbounds nuw float, ptr addrspace(1) %2, i64 %70
  %72 = load float, ptr addrspace(1) %71, align 4
  store float %72, ptr addrspace(3) %27, align 4
  %73 = add i32 %54, %29
  %74 = zext i32 %73 to i64
  %75 = getelementptr inbounds nuw float, ptr addrspace(1) %1, i64 %74
  %76 = load float, ptr addrspace(1) %75, align 4
  store float %76, ptr addrspace(3) %30, align 4
  %77 = add i32 %57, 2
  %78 = zext i32 %77 to i64
  %79 = getelementptr inbounds nuw float, ptr addrspace(1) %2, i64 %78
  %80 = load float, ptr addrspace(1) %79, align 4
  store float %80, ptr addrspace(3) %31, align 4
  %81 = add i32 %54, %33
  %82 = zext i32 %81 to i64
  %83 = getelementptr inbounds nuw float, ptr addrspace(1) %1, i64 %82
  %84 = load float, ptr addrspace(1) %83, align 4
  store float %84, ptr addrspace(3) %34, align 4
  %85 = add i32 %57, 3
  %86 = zext i32 %85 to i64
  %87 = getelementptr inbounds nuw float, ptr addrspace(1) %2, i64 %86
  %88 = load float, ptr addrspace(1) %87, align 4
  store float %88, ptr addrspace(3) %35, align 4
  fence syncscope("workgroup") release
  tail call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  br label %161

89:
  %90 = phi i32 [ 0, %4 ], [ %33, %213 ]
  %91 = phi i32 [ 0, %4 ], [ %29, %213 ]
  %92 = phi i32 [ 0, %4 ], [ %25, %213 ]
  %93 = phi i32 [ 0, %4 ], [ %23, %213 ]
  %94 = phi float [ 0.000000e+00, %4 ], [ %183, %213 ]
  %95 = phi float [ 0.000000e+00, %4 ], [ %186, %213 ]
  %96 = phi float [ 0.000000e+00, %4 ], [ %189, %213 ]
  %97 = phi float [ 0.000000e+00, %4 ], [ %192, %213 ]
  %98 = phi float [ 0.000000e+00, %4 ], [ %195, %213 ]
  %99 = phi float [ 0.000000e+00, %4 ], [ %196, %213 ]
  %100 = phi float [ 0.000000e+00, %4 ], [ %197, %213 ]
  %101 = phi float [ 0.000000e+00, %4 ], [ %198, %213 ]
  %102 = phi float [ 0.000000e+00, %4 ], [ %201, %213 ]
  %103 = phi float [ 0.000000e+00, %4 ], [ %202, %213 ]
  %104 = phi float [ 0.000000e+00, %4 ], [ %203, %213 ]
  %105 = phi float [ 0.000000e+00, %4 ], [ %204, %213 ]
  %106 = phi float [ 0.000000e+00, %4 ], [ %207, %213 ]
  %107 = phi float [ 0.000000e+00, %4 ], [ %208, %213 ]
  %108 = phi float [ 0.000000e+00, %4 ], [ %209, %213 ]
  %109 = phi float [ 0.000000e+00, %4 ], [ %210, %213 ]
  %110 = add i32 %9, %93
  %111 = zext i32 %110 to i64
  %112 = getelementptr inbounds nuw float, ptr addrspace(1) %0, i64 %111
  store float %94, ptr addrspace(1) %112, align 4
  %113 = or disjoint i32 %9, 1
  %114 = add i32 %113, %93
  %115 = zext i32 %114 to i64
  %116 = getelementptr inbounds nuw float, ptr addrspace(1) %0, i64 %115
  store float %95, ptr addrspace(1) %116, align 4
  %117 = or disjoint i32 %9, 2
  %118 = add i32 %117, %93
  %119 = zext i32 %118 to i64
  %120 = getelementptr inbounds nuw float, ptr addrspace(1) %0, i64 %119
  store float %96, ptr addrspace(1) %120, align 4
  %121 = or disjoint i32 %9, 3
  %122 = add i32 %121, %93
  %123 = zext i32 %122 to i64
  %124 = getelementptr inbounds nuw float, ptr addrspace(1) %0, i64 %123
  store float %97, ptr addrspace(1) %124, align 4
  %125 = add i32 %9, %92
  %126 = zext i32 %125 to i64
  %127 = getelementptr inbounds nuw float, ptr addrspace(1) %0, i64 %126
  store float %98, ptr addrspace(1) %127, align 4
  %128 = add i32 %113, %92
  %129 = zext i32 %128 to i64
  %130 = getelementptr inbounds nuw float, ptr addrspace(1) %0, i64 %129
  store float %99, ptr addrspace(1) %130, align 4
  %131 = add i32 %117, %92
  %132 = zext i32 %131 to i64
  %133 = getelementptr inbounds nuw float, ptr addrspace(1) %0, i64 %132
  store float %100, ptr addrspace(1) %133, align 4
  %134 = add i32 %121, %92
  %135 = zext i32 %134 to i64
  %136 = getelementptr inbounds nuw float, ptr addrspace(1) %0, i64 %135
  store float %101, ptr addrspace(1) %136, align 4
  %137 = add i32 %9, %91
  %138 = zext i32 %137 to i64
  %139 = getelementptr inbounds nuw float, ptr addrspace(1) %0, i64 %138
  store float %102, ptr addrspace(1) %139, align 4
  %140 = add i32 %113, %91
  %141 = zext i32 %140 to i64
  %142 = getelementptr inbounds nuw float, ptr addrspace(1) %0, i64 %141
  store float %103, ptr addrspace(1) %142, align 4
  %143 = add i32 %117, %91
  %144 = zext i32 %143 to i64
  %145 = getelementptr inbounds nuw float, ptr addrspace(1) %0, i64 %144
  store float %104, ptr addrspace(1) %145, align 4
  %146 = add i32 %121, %91
  %147 = zext i32 %146 to i64
  %148 = getelementptr inbounds nuw float, ptr addrspace(1) %0, i64 %147
  store float %105, ptr addrspace(1) %148, align 4
  %149 = add i32 %9, %90
  %150 = zext i32 %149 to i64
  %151 = getelementptr inbounds nuw float, ptr addrspace(1) %0, i64 %150
  store float %106, ptr addrspace(1) %151, align 4
  %152 = add i32 %113, %90
  %153 = zext i32 %152 to i64
  %154 = getelementptr inbounds nuw float, ptr addrspace(1) %0, i64 %153
  store float %107, ptr addrspace(1) %154, align 4
  %155 = add i32 %117, %90
  %156 = zext i32 %155 to i64
  %157 = getelementptr inbounds nuw float, ptr addrspace(1) %0, i64 %156
  store float %108, ptr addrspace(1) %157, align 4
  %158 = add i32 %121, %90
  %159 = zext i32 %158 to i64
  %160 = getelementptr inbounds nuw float, ptr addrspace(1) %0, i64 %159
  store float %109, ptr addrspace(1) %160, align 4
  ret void

161:
  %162 = phi float [ %37, %36 ], [ %183, %161 ]
  %163 = phi float [ %38, %36 ], [ %186, %161 ]
  %164 = phi float [ %39, %36 ], [ %189, %161 ]
  %165 = phi float [ %40, %36 ], [ %192, %161 ]
  %166 = phi float [ %41, %36 ], [ %195, %161 ]
  %167 = phi float [ %42, %36 ], [ %196, %161 ]
  %168 = phi float [ %43, %36 ], [ %197, %161 ]
  %169 = phi float [ %44, %36 ], [ %198, %161 ]
  %170 = phi float [ %45, %36 ], [ %201, %161 ]
  %171 = phi float [ %46, %36 ], [ %202, %161 ]
  %172 = phi float [ %47, %36 ], [ %203, %161 ]
  %173 = phi float [ %48, %36 ], [ %204, %161 ]
  %174 = phi float [ %49, %36 ], [ %207, %161 ]
  %175 = phi float [ %50, %36 ], [ %208, %161 ]
  %176 = phi float [ %51, %36 ], [ %209, %161 ]
  %177 = phi float [ %52, %36 ], [ %210, %161 ]
  %178 = phi i32 [ 0, %36 ], [ %211, %161 ]
  %179 = getelementptr inbounds nuw [32 x float], ptr addrspace(3) %21, i32 %178
  %180 = getelementptr inbounds nuw [32 x float], ptr addrspace(3) %22, i32 %178
  %181 = load float, ptr addrspace(3) %179, align 4
  %182 = load float, ptr addrspace(3) %180, align 4
  %183 = tail call float @llvm.fmuladd.f32(float %181, float %182, float %162)
  %184 = getelementptr inbounds nuw i8, ptr addrspace(3) %180, i32 4
  %185 = load float, ptr addrspace(3) %184, align 4
  %186 = tail call float @llvm.fmuladd.f32(float %181, float %185, float %163)
  %187 = getelementptr inbounds nuw i8, ptr addrspace(3) %180, i32 8
  %188 = load float, ptr addrspace(3) %187, align 4
  %189 = tail call float @llvm.fmuladd.f32(float %181, float %188, float %164)
  %190 = getelementptr inbounds nuw i8, ptr addrspace(3) %180, i32 12
  %191 = load float, ptr addrspace(3) %190, align 4
  %192 = tail call float @llvm.fmuladd.f32(float %181, float %191, float %165)
  %193 = getelementptr inbounds nuw i8, ptr addrspace(3) %179, i32 4
  %194 = load float, ptr addrspace(3) %193, align 4
  %195 = tail call float @llvm.fmuladd.f32(float %194, float %182, float %166)
  %196 = tail call float @llvm.fmuladd.f32(float %194, float %185, float %167)
  %197 = tail call float @llvm.fmuladd.f32(float %194, float %188, float %168)
  %198 = tail call float @llvm.fmuladd.f32(float %194, float %191, float %169)
  %199 = getelementptr inbounds nuw i8, ptr addrspace(3) %179, i32 8
  %200 = load float, ptr addrspace(3) %199, align 4
  %201 = tail call float @llvm.fmuladd.f32(float %200, float %182, float %170)
  %202 = tail call float @llvm.fmuladd.f32(float %200, float %185, float %171)
  %203 = tail call float @llvm.fmuladd.f32(float %200, float %188, float %172)
  %204 = tail call float @llvm.fmuladd.f32(float %200, float %191, float %173)
  %205 = getelementptr inbounds nuw i8, ptr addrspace(3) %179, i32 12
  %206 = load float, ptr addrspace(3) %205, align 4
  %207 = tail call float @llvm.fmuladd.f32(float %206, float %182, float %174)
  %208 = tail call float @llvm.fmuladd.f32(float %206, float %185, float %175)
  %209 = tail call float @llvm.fmuladd.f32(float %206, float %188, float %176)
  %210 = tail call float @llvm.fmuladd.f32(float %206, float %191, float %177)
  %211 = add nuw nsw i32 %178, 1
  %212 = icmp eq i32 %211, 8
  br i1 %212, label %213, label %161

213:
  fence syncscope("workgroup") release
  tail call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %214 = add i32 %53, 8
  %215 = icmp ult i32 %214, %3
  br i1 %215, label %36, label %89
}
