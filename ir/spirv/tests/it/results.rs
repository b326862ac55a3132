//! Expressions and their values. `i` and `f` are ones that the compiler cannot see, so nothing folds early.

use crate::glslc;
use lanec_ir::{
    interpret::{Interpreter, Launch},
    testing::lacks,
};
use lanec_spirv::{Options, read};
use std::f64::consts::PI;

type Table = &'static [(&'static str, f64)];

pub const FLOATS: Table = &[
    ("sin(f * 2) + cos(f * 3)", -0.080695),
    ("tan(f)", 1.557408),
    ("asin(f * -0.5)", -PI / 6.0),
    ("acos(f * -0.5)", PI * 2.0 / 3.0),
    ("atan(f * -3)", -1.249046),
    ("atan(f, -2 * f)", 2.677945),
    ("sinh(f) + 10 * cosh(f)", 16.606008),
    ("tanh(f * 0.5) + tanh(f * 1000)", 1.462117),
    ("asinh(-2 * f) + 10 * acosh(2 * f) + 100 * atanh(f / 2)", 66.656558),
    ("pow(2 * f, 3.5) + exp(f) + log(10 * f)", 16.334575),
    ("inversesqrt(4 * f) + sqrt(9 * f) + exp2(3 * f) + log2(32 * f)", 16.5),
    ("mod(-7 * f, 3) + fract(-1.25 * f) + 10 * roundEven(2.5 * f) + 100 * sign(-3 * f)", -77.25),
    ("mix(2 * f, 6, 0.25) + 10 * smoothstep(0, 4, f) + 100 * step(2, 3 * f)", 104.5625),
    ("degrees(f) + radians(180 * f)", 60.437372),
    ("ldexp(1.5 * f, 3 * i) + frexp(40 * f, n) + n + modf(-2.75 * f, x) + 100 * x", -182.125),
    ("length(vec2(3, 4) * f) + distance(vec3(f), vec3(2, 3, 3)) + normalize(vec2(3, 4) * f).y", 8.8),
    ("dot(cross(vec3(1, 2, 3) * f, vec3(4, 5, 7)), vec3(1, 10, 100))", -251.0),
    ("reflect(vec2(1, -2) * f, vec2(0, 1)).y + 10 * faceforward(vec2(f), vec2(1), vec2(1)).x", -8.0),
    ("refract(vec2(0.6, -0.8) * f, vec2(0, 1), 0.5).y", -0.953939),
    ("(mat2x3(1, 2, 3, 4, 5, 6) * vec2(f, 10)).y + 100 * (vec3(f, 0, 2) * mat2x3(1, 2, 3, 4, 5, 6)).y", 1652.0),
    ("(mat2(f, 2, 3, 4) * mat2(5, 6, 7, 8))[1][0] + 100 * outerProduct(vec3(f, 2, 3), vec2(4, 5))[1][2]", 1531.0),
    ("transpose(mat2x3(f, 2, 3, 4, 5, 6))[2][1]", 6.0),
    ("determinant(mat4(2 * f, 0, 1, 0, 1, 3, 0, 0, 0, 1, 4, 1, 1, 0, 0, 5))", 128.0),
    ("inverse(mat3(f, 0, 5, 2, 1, 6, 3, 4, 0))[1][0]", 18.0),
    (
        "unpackHalf2x16(packHalf2x16(vec2(f, -2.5))).y + unpackUnorm4x8(0x33000000u * i).w + unpackSnorm2x16(0x8000u * i).x",
        -3.3,
    ),
    ("packSnorm4x8(vec4(-2 * f, 0.25, 0, 0))", 8321.0),
    ("packDouble2x32(unpackDouble2x32(double(f) * 3) + uvec2(0, 1 << 20))", 6.0),
    ("float(float16_t(f) / float16_t(3)) + float(isnan(f)) + 10 * float(isinf(f / 0))", 10.333252),
    ("vec4(1, 2, 3, 4)[2 * i] + by_rows[2 * i][0] + 100 * by_rows[0].y", 1315.0),
];

pub const INTEGERS: Table = &[
    ("(-7 * i) % 3 + 10 * ((-7 * i) % 4) + 100 * ((7 * i) % (-3 * i))", -188.0),
    ("bitfieldExtract(0x5f0 * i, 4, 4) + 100 * bitfieldExtract(0x5f0u * i, 4 * i, 7 * i)", 9499.0),
    ("int(bitfieldExtract(uint(-i), 0, 32 * i)) + bitfieldExtract(-i, 3, i - 1)", -1.0),
    ("bitfieldInsert(0xfff * i, 0x12, 4, 4 * i)", 3887.0),
    ("findLSB(8 * i) + 10 * findMSB(-5 * i) + 100 * findMSB(uint(i - 1)) + 1000 * bitCount(255 * i)", 7923.0),
    ("bitfieldReverse(0x30000000u * i) + 100 * abs(-4 * i) + 1000 * clamp(-9 * i, 2, 5)", 2412.0),
    ("uaddCarry(uint(-i), 3u, u) + 10 * u + 100 * (usubBorrow(uint(i), 2u, u) + 1 + u)", 112.0),
    ("(umulExtended(0x80000000u * i, 6u, u, v), u + v)", 3.0),
    ("int(int8_t(200 * i)) + int(uint16_t(-i)) + int((int64_t(-i) << 40) >> 39)", 65477.0),
    ("unpack8(0x04030201u * i).z + pack32(u16vec2(i, 2))", 131076.0),
    ("subgroupAdd(lane) + 100 * subgroupExclusiveAdd(lane) + 10000 * subgroupClusteredMax(lane, 4)", 71028.0),
    (
        "subgroupShuffleXor(lane, 3) + 10 * subgroupShuffleUp(lane, 2) + 100 * subgroupQuadSwapVertical(lane) + 1000 * subgroupQuadBroadcast(lane, 2)",
        6736.0,
    ),
    (
        "subgroupBallot(lane > 2).x + 1000 * subgroupBallotExclusiveBitCount(subgroupBallot(lane != 1)) + 10000 * gl_SubgroupLeMask.x",
        634248.0,
    ),
    (
        "int(subgroupElect()) + 2 * int(subgroupAny(lane == 7)) + 4 * int(subgroupAll(lane < 7)) + 8 * int(subgroupAllEqual(f))",
        10.0,
    ),
    ("subgroupBroadcast(lane, 2) + 10 * int(subgroupInclusiveXor(lane > 2)) + 100 * gl_NumSubgroups", 112.0),
    (
        "(atomicMax(cleared[1], lane), barrier(), cleared[1] + 10 * cleared[4] + 100 * atomicCompSwap(cleared[2], 1, 2))",
        7.0,
    ),
    ("pick(-4 * i) + 10 * pick(i) + 100 * pick(0)", 321.0),
    ("SIZE * 100 + DOUBLED + by_rows[0].x", 724.0),
];

/// A shader in which the sixth of eight work-items writes the value of each expression.
pub fn shader(table: Table) -> String {
    let extensions = ["arithmetic", "ballot", "clustered", "quad", "shuffle", "shuffle_relative", "vote"]
        .map(|name| format!("KHR_shader_subgroup_{name}"));
    let extensions =
        extensions.iter().map(String::as_str).chain(["EXT_shader_explicit_arithmetic_types", "EXT_null_initializer"]);
    let extensions: String = extensions.map(|name| format!("#extension GL_{name} : require\n")).collect();
    let lines = table
        .iter()
        .enumerate()
        .map(|(index, (expression, _))| format!("r = float({expression}); if (lane == 5) results[{index}] = r;\n"));
    format!(
        "#version 450\n{extensions}
        layout(local_size_x = 8) in;
        layout(constant_id = 9) const int SIZE = 1;
        const int DOUBLED = SIZE * 2;
        layout(binding = 7) buffer Results {{ float results[]; }};
        layout(binding = 2, row_major) uniform Given {{ mat3x2 by_rows; }};
        layout(push_constant) uniform Ones {{ int i; float f; }};
        shared uint cleared[5] = {{}};
        int pick(int n) {{ switch (n) {{ case -4: return 1; case 1: return 2; }} return 3; }}
        void main() {{ uint lane = gl_SubgroupInvocationID, u, v; int n; float r, x;\n{} }}",
        lines.collect::<String>()
    )
}

fn check(table: Table) {
    if lacks("glslc") {
        return;
    }
    let launch = format!(
        r#"{{"kernel": "main", "groups": [1, 1, 1], "group_size": [8, 1, 1], "args": [
            {{"buffer": "f32", "values": [10, 11, 12, 0, 13, 14, 15, 0]}}, {{"buffer": "f32", "zeros": {}}},
            {{"value": "u32", "values": [1, {}]}}]}}"#,
        table.len(),
        1f32.to_bits()
    );
    for level in ["-O0", "-O"] {
        let program = read(
            &glslc(&shader(table), level),
            &Options { specialisations: &[(9, "7".to_owned())], ..Options::default() },
        )
        .unwrap();
        let outcome = Interpreter::new(&program.module, &program.functions)
            .unwrap()
            .launch(&Launch::parse(&launch).unwrap())
            .unwrap();
        let results = outcome.args[1]
            .as_ref()
            .unwrap()
            .bytes
            .as_chunks()
            .0
            .iter()
            .map(|&bytes| f64::from(f32::from_le_bytes(bytes)));
        let is_near = |found: f64, expected: f64| (found - expected).abs() <= (1e-4 * expected.abs()).min(0.01);
        let wrong: Vec<_> = results.zip(table).filter(|(found, row)| !is_near(*found, row.1)).collect();
        assert!(wrong.is_empty(), "{level}: {wrong:#?}");
    }
}

#[test]
fn float_functions() {
    check(FLOATS);
}

#[test]
fn integer_and_subgroup_functions() {
    check(INTEGERS);
}
