#version 450
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_null_initializer : require
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 8) in;
layout(constant_id = 3) const int COUNT = 2;
layout(buffer_reference) buffer Node;
layout(buffer_reference) buffer Node { Node next; int number; };
struct Pair { vec3 place; uint marks[2]; };
layout(binding = 0) coherent buffer Data { Node first; layout(row_major) mat2x3 turn; Pair pairs[]; };
layout(push_constant) uniform Push { uint choice; };
shared uint counts[COUNT * 3] = {};
const int PRIMES[8] = int[](2, 3, 5, 7, 11, 13, 17, 19);
int calls = 0;

bool visit(inout Pair pair, uint item) {
    calls++;
    switch (item) {
    case 1: return false;
    case 2: pair.marks[item & 1] = 7;
    default: pair.place += turn * vec2(PRIMES[item]);
    }
    return true;
}

void main() {
    for (uint i = gl_LocalInvocationIndex; i < pairs.length() && i != choice; i += 8) {
        Pair pair = pairs[i];
        if (!visit(pair, i & 7) || COUNT > 4) continue;
        pairs[i] = pair;
        atomicAdd(counts[i % 6], subgroupAdd(calls));
    }
    barrier();
    for (Node node = first; node.number < 0; node = node.next) node.number = int(counts[0]);
}
