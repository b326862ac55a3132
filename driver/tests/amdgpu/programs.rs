//! Whole kernels in `programs/`, on every processor, in both wave sizes and with few registers.
//!
//! Each is `@kernel(p64.1)`, and updates one dword of that buffer for each work-item.

use crate::{compile, interpret, parse, simulate, unoptimised};
use lanec::{
    Compiler, Options,
    ir::interpret::{Argument, Launch},
};
use lanec_launch::Data;

/// No multiple of either wave size, so the last wave is partly empty.
const GROUP_SIZE: u32 = 100;

fn check(source: &str) {
    let program = parse(source);
    let inputs = (0..2 * GROUP_SIZE).map(|item| item.wrapping_mul(0x9e37_79b9) >> (item % 29));
    let launch = Launch::linear("kernel", 2, GROUP_SIZE, vec![Argument::Buffer(Data::from_words(inputs))]);
    let expected = [32, 64].map(|wave_size| interpret(&program, &launch, wave_size).args);
    for processor in ["gfx900", "gfx1030", "gfx1100", "gfx1201"] {
        let usual = Options::for_target(processor);
        let tight =
            Options { max_vgprs: Some(24), max_sgprs: Some(24), features: "+wavefrontsize64".into(), ..usual.clone() };
        for options in [usual.clone(), unoptimised(usual), unoptimised(tight)] {
            let is_wide = processor == "gfx900" || !options.features.is_empty();
            let found = simulate(&compile(&program, &options), &launch).map(|outcome| outcome.args);
            assert!(
                found.as_ref() == Ok(&expected[usize::from(is_wide)]),
                "{processor} {}: {:?}",
                options.features,
                found.err()
            );
        }
    }
}

/// A module whose kernel turns `%x` into `%r` by `body`.
fn kernel(declarations: &str, body: &str) -> String {
    format!(
        "lir 1
        {declarations}
        function[kernel] @kernel(p64.1) {{
          slot scratch[size=16 align=4]
        entry:
          %data:p64.1 = params
          %lane:i32 = local_id 0:i32
          %group:i32 = group_id 0:i32
          %first:i32 = mul %group, {GROUP_SIZE}:i32
          %item:i32 = add %first, %lane
          %bytes:i32 = shl %item, 2:i32
          %offset:i64 = zext %bytes
          %own:p64.1 = ptr_add %data, %offset
          %x:i32 = load[space=1 size=4 align=4] %own
          {body}
          store[space=1 size=4 align=4] %own, %r
          return
        }}"
    )
}

macro_rules! programs {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            let source = include_str!(concat!("programs/", stringify!($name), ".txt"));
            let (declarations, body) = source.split_once("---").unwrap();
            check(&kernel(declarations, body));
        }
    )*};
}

programs!(
    aligned_slots,
    nested_exits,
    irreducible,
    uniform_in_divergent,
    recursion,
    flat_pointers,
    across_lanes,
    division
);

#[test]
fn a_branch_reaches_past_its_field() {
    let steps = 0..17_000;
    let chain: String = steps.map(|step| format!("%v{}:i32 = mul %v{step}, %x\n", step + 1)).collect();
    let body = format!(
        "%v0:i32 = or %x, 1:i32\n%on:i1 = icmp[ult] %item, 3:i32\nbranch %on, long, end
        long:\n{chain}jump end
        end:\n%r:i32 = phi entry: %x, long: %v17000"
    );
    let program = parse(&kernel("", &body));
    let launch = Launch::linear("kernel", 1, GROUP_SIZE, vec![Argument::Buffer(Data::from_words(3..GROUP_SIZE + 3))]);
    let output = compile(&program, &unoptimised(Options::for_target("gfx1100")));
    assert!(output.bytes.len() > 4 << 15);
    assert!(simulate(&output, &launch).unwrap().args == interpret(&program, &launch, 32).args);
}

#[test]
fn what_is_unsupported_is_refused() {
    let cases = [
        (
            "function @elsewhere(i32) -> (i32)",
            "%r:i32 = call[ordered] (i32) -> (i32) @elsewhere:p64, %x",
            "`elsewhere` is not defined",
        ),
        ("", "%to:p64 = bitcast %offset\n%r:i32 = call[ordered] (i32) -> (i32) %to, %x", "may differ between lanes"),
        ("", "%at:p32.8 = bitcast %x\n%r:i32 = load[space=8 size=4 align=4] %at", "address space 8"),
    ];
    for (declarations, body, expected) in cases {
        let error = Compiler::default()
            .compile(kernel(declarations, body).as_bytes(), &Options::for_target("gfx1100"))
            .unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
    }
}
