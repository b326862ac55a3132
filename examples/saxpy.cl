// y = a * x + y. The builtins stand in for `get_global_id`, so that no device library is needed.
#ifdef __AMDGCN__
#define GLOBAL_ID (__builtin_amdgcn_workgroup_id_x() * __builtin_amdgcn_workgroup_size_x() + __builtin_amdgcn_workitem_id_x())
#else
uint group_size(void) __asm("llvm.r600.read.local.size.x");
#define GLOBAL_ID (__builtin_r600_read_tgid_x() * group_size() + __builtin_r600_read_tidig_x())
#endif

kernel void saxpy(global float *y, global const float *x, float a, uint count) {
    uint i = GLOBAL_ID;
    if (i < count) y[i] += a * x[i];
}
