#version 450
// Each group adds up its part of `numbers`, by halves in shared memory.
layout(local_size_x = 8, local_size_x_id = 0) in;
layout(binding = 0) readonly buffer Numbers { float numbers[]; };
layout(binding = 1) writeonly buffer Sums { float sums[]; };
layout(push_constant) uniform Scale { float scale; };

shared float partial[gl_WorkGroupSize.x];

void main() {
    uint item = gl_LocalInvocationID.x;
    partial[item] = gl_GlobalInvocationID.x < numbers.length() ? numbers[gl_GlobalInvocationID.x] : 0.0;
    for (uint reach = gl_WorkGroupSize.x / 2; reach > 0; reach /= 2) {
        barrier();
        if (item < reach) partial[item] += partial[item + reach];
    }
    if (item == 0) sums[gl_WorkGroupID.x] = partial[0] * scale;
}
