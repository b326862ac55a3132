// c = a * b for square matrices. A group of 8 by 8 work-items makes 32 by 32 elements, 4 by 4 in each one's registers.
// product.ll is the kernel that clang makes of this with the flags of the OpenCL recipe, less its metadata.
enum { SIDE = 8, TILE = 4, SPAN = SIDE * TILE };

static void barrier_on_local(void) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

__attribute__((reqd_work_group_size(SIDE, SIDE, 1)))
kernel void product(global float *restrict c, global const float *a, global const float *b, uint size) {
    local float rows[SIDE][SPAN], columns[SIDE][SPAN];
    uint x = __builtin_amdgcn_workitem_id_x(), left = __builtin_amdgcn_workgroup_id_x() * SPAN + x * TILE;
    uint y = __builtin_amdgcn_workitem_id_y(), top = __builtin_amdgcn_workgroup_id_y() * SPAN + y * TILE;
    float sums[TILE][TILE] = {0};
    for (uint depth = 0; depth < size; depth += SIDE) {
        for (uint i = 0; i < TILE; i++) {
            rows[x][y * TILE + i] = a[(top + i) * size + depth + x];
            columns[y][x * TILE + i] = b[(depth + y) * size + left + i];
        }
        barrier_on_local();
#pragma nounroll
        for (uint k = 0; k < SIDE; k++)
            for (uint i = 0; i < TILE * TILE; i++)
                sums[i / TILE][i % TILE] += rows[k][y * TILE + i / TILE] * columns[k][x * TILE + i % TILE];
        barrier_on_local();
    }
    for (uint i = 0; i < TILE * TILE; i++) c[(top + i / TILE) * size + left + i % TILE] = sums[i / TILE][i % TILE];
}
