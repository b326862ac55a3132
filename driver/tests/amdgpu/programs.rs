//! Whole kernels in `programs/`, on every processor, in both wave sizes and with few registers.
//!
//! Each is `@kernel(p64.1)`, and updates one dword of that buffer for each work-item.

use crate::{compile, interpret, parse, simulate, unoptimised};
use lanec::{
    Compiler, CustomPass, Figure, Options, PassInfo,
    ir::{
        Stage,
        interpret::{Argument, Launch},
    },
};
use lanec_amdgpu_sim::{CodeObject, Reciprocal};
use lanec_isel_amdgpu::emit::Abi;
use lanec_launch::Data;

/// No multiple of either wave size, so the last wave is partly empty.
const GROUP_SIZE: u32 = 100;
const PROCESSORS: [&str; 4] = ["gfx900", "gfx1030", "gfx1100", "gfx1201"];

fn check(source: &str) {
    let program = parse(source);
    let inputs = (0..2 * GROUP_SIZE).map(|item| item.wrapping_mul(0x9e37_79b9) >> (item % 29));
    let launch = Launch::linear("kernel", 2, GROUP_SIZE, vec![Argument::Buffer(Data::from_words(inputs))]);
    let expected = [32, 64].map(|wave_size| interpret(&program, &launch, wave_size).args);
    for processor in PROCESSORS {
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
    division,
    long_calls,
    per_lane_after_loop,
    late_uses,
    indexed_array
);

/// More values than registers live through an `if` with two arms and a loop, each of which some waves enter with no
/// lane. A spill or copy that stood where `exec` is empty or partial would lose lanes.
fn crowded_kernel() -> String {
    const VALUES: usize = 40;
    let each = |line: &dyn Fn(usize, usize) -> String| -> String {
        (0..VALUES).map(|index| line(index, (index + 7) % VALUES) + "\n").collect()
    };
    let starts = each(&|n, _| format!("%v{n}:i32 = mul %x, {}:i32\n%s{n}:i32 = mul %first, {0}:i32", 2 * n + 3));
    let few = each(&|n, other| format!("%few{n}:i32 = xor %v{n}, %s{other}"));
    let looped = each(&|n, _| format!("%in{n}:i32 = phi others: %v{n}, turn: %out{n}"));
    let turn = each(&|n, other| format!("%out{n}:i32 = sub %in{other}, %s{n}"));
    let joined = each(&|n, other| format!("%j{n}:i32 = phi few: %few{n}, others: %v{other}, turn: %out{n}"));
    let sums = each(&|n, _| format!("%m{n}:i32 = mul %t{n}, 3:i32\n%t{}:i32 = add %m{n}, %j{n}", n + 1));
    let body = format!(
        "{starts}%is.few:i1 = icmp[ult] %item, 5:i32\nbranch %is.few, few, others
        few:\n{few}jump join
        others:\n%is.late:i1 = icmp[ugt] %lane, 70:i32\nbranch %is.late, turn, join
        turn:\n%i:i32 = phi others: 96:i32, turn: %next\n{looped}{turn}%next:i32 = add %i, 1:i32
        %again:i1 = icmp[ult] %next, %lane\nbranch %again, turn, join
        join:\n{joined}%t0:i32 = add %v0, %s0\n{sums}%r:i32 = copy %t{VALUES}"
    );
    kernel("", &body)
}

#[test]
fn spills_keep_the_lanes_that_are_off() {
    check(&crowded_kernel());
}

#[test]
fn scalar_spills_go_to_memory_when_no_lane_is_left() {
    const LIMIT: u32 = 24;
    let program = parse(&crowded_kernel());
    let launch = Launch::linear("kernel", 2, GROUP_SIZE, vec![Argument::Buffer(Data::from_words(0..2 * GROUP_SIZE))]);
    let info = PassInfo { name: "take-lanes", summary: "Takes back the registers for lanes", stage: Stage::Lowered };
    let take_lanes = CustomPass::new(info, |func, _| {
        Abi { max_vgprs: 1, ..Abi::of(func)? }.store(func);
        Ok(())
    });
    for processor in PROCESSORS {
        let tight = Options { max_vgprs: Some(LIMIT), max_sgprs: Some(LIMIT), ..Options::for_target(processor) };
        let pipeline = tight.pipeline.clone().insert_before("frame", take_lanes.clone());
        let output = compile(&program, &Options { pipeline, ..tight });
        let figures = &output.functions[0].figures;
        assert!(figures.iter().any(|it| matches!(*it, ("vgprs", Figure::Number(count)) if count < LIMIT.into())));
        assert!(simulate(&output, &launch).unwrap().args == interpret(&program, &launch, 32).args, "{processor}");
    }
}

/// The caller flushes, and the callee must keep denormals; then the callee scales a result, which takes flushing.
#[test]
fn a_call_may_cross_float_modes() {
    let body = "%tiny:i32 = and %x, 0x3fffff:i32\n%r:i32 = call (i32) -> (i32) @double:p64, %tiny";
    let callee = |mode: &str, start: &str| {
        format!(
            "function[internal] @double(i32) -> (i32) \"noinline\" {{{mode}\nentry:\n%bits:i32 = params
            %x:f32 = bitcast %bits\n%y:f32 = fadd[nsz] %x, {start}:f32\n%z:f32 = fmul[nsz] %y, 2.0:f32
            %r:i32 = bitcast %z\nreturn %r\n}}"
        )
    };
    check(&kernel(&callee("", "0.0"), body).replace("(p64.1) {", "(p64.1) {[flush_f32 flush_others]"));
    check(&kernel(&callee("[flush_f32 flush_others]", "3.0"), body));
}

/// Each load has a base that undoes its index, so an address is out of bounds if its sum was taken not to wrap and did.
#[test]
fn indices_may_wrap() {
    const SUMS: i32 = 18;
    let cases = [("sext", i32::MAX, 1), ("sext", i32::MIN, -SUMS), ("zext", -1, 1), ("zext", 0, -7), ("sext", 0, -7)];
    for ((extension, edge, first), varying) in cases.into_iter().flat_map(|case| [(case, "%item"), (case, "%swing")]) {
        let each = |line: &dyn Fn(i32, i32) -> String| -> String { (0..SUMS).map(|n| line(n, first + n)).collect() };
        let bases = each(&|n, step| {
            format!(
                "%u{n}:i32 = add %hidden, {step}:i32\n%v{n}:i64 = {extension} %u{n}\n%w{n}:i64 = mul %v{n}, -4:i64
                %p{n}:p64.1 = ptr_add %own, %w{n}\n"
            )
        });
        let loads = each(&|n, step| {
            format!(
                "%i{n}:i32 = add %index, {step}:i32\n%e{n}:i64 = {extension} %i{n}\n%b{n}:i64 = shl %e{n}, 2:i64
                %a{n}:p64.1 = ptr_add %p{n}, %b{n}\n%l{n}:i32 = load[space=1 size=4 align=4] %a{n}
                %t{}:i32 = add %t{n}, %l{n}\n",
                n + 1
            )
        });
        let body = format!(
            "%swing:i32 = mul %group, 35:i32\n%moved:i32 = add {varying}, {}:i32\n%index:i32 = freeze %moved
            store[space=5 size=4 align=4 volatile] scratch:p32.5, %index
            %hidden:i32 = load[space=5 size=4 align=4 volatile] scratch:p32.5
            %t0:i32 = copy %lane\n{bases}{loads}%r:i32 = copy %t{SUMS}",
            edge.wrapping_sub(if first == -SUMS { 10 } else { 40 })
        );
        let (source, options) = (kernel("", &body), Options::for_target("gfx1100"));
        let unguarded = Options { pipeline: options.pipeline.clone().skip("guard-indices"), ..options.clone() };
        assert!(compile(&parse(&source), &options).bytes != compile(&parse(&source), &unguarded).bytes, "{body}");
        check(&source);
    }
}

#[test]
fn division_bears_a_reciprocal_that_is_one_unit_off() {
    let small = (1..=40).chain([255, 257, 65_535, 65_537, (1 << 24) - 1, (1 << 24) + 1, 0x5555_5555, 0x7fff_ffff]);
    let divisors = small.chain((0..52).map(|step| u32::MAX - step * 0x0123_4567));
    let launch = Launch::linear("kernel", 1, GROUP_SIZE, vec![Argument::Buffer(Data::from_words(divisors))]);
    let wide = "%w:i64 = zext %x\n%squared:i64 = mul %w, %w\n";
    let fold = "\n%low:i32, %high:i32 = split %q\n%r:i32 = xor %low, %high";
    let bodies = [
        "%r:i32 = udiv -1:i32, %x".to_owned(),
        "%r:i32 = urem -1:i32, %x".to_owned(),
        "%r:i32 = sdiv 0x7fffffff:i32, %x".to_owned(),
        "%r:i32 = udiv 0xfffff:i32, %x".to_owned(),
        format!("{wide}%q:i64 = udiv -1:i64, %w{fold}"),
        format!("{wide}%q:i64 = urem -1:i64, %squared{fold}"),
        format!("{wide}%q:i64 = udiv 0xffffffff:i64, %squared{fold}"),
        format!("{wide}%q:i64 = urem 0xffffffff:i64, %squared{fold}"),
    ];
    for (body, processor) in bodies.iter().flat_map(|body| PROCESSORS.map(|processor| (body, processor))) {
        let program = parse(&kernel("", body));
        let (expected, output) = (interpret(&program, &launch, 32), compile(&program, &Options::for_target(processor)));
        let object = CodeObject::load(&output.bytes).unwrap();
        for reciprocal in [Reciprocal::Smaller, Reciprocal::Nearest, Reciprocal::Larger] {
            let found = object.run(&launch, &lanec_amdgpu_sim::Options { reciprocal, ..Default::default() }).unwrap();
            assert!(found.args == expected.args, "{processor}, {reciprocal:?}: {body}");
        }
    }
}

#[test]
fn statistics_name_what_limits_the_occupancy() {
    let shared = "%at:p32.3 = ptr_add @shared:p32.3, %bytes
        store[space=3 size=4 align=4 volatile] %at, %x\n%r:i32 = copy %x";
    let loads = (0..120).map(|n| format!("%v{n}:i32 = load[space=1 size=4 align=4 volatile] %own\n"));
    let stores = (0..120).map(|n| format!("store[space=1 size=4 align=4 volatile] %own, %v{n}\n"));
    let cases = [
        ("", "%r:i32 = copy %x".to_owned(), "hardware"),
        ("", loads.chain(stores).collect::<String>() + "%r:i32 = copy %x", "vgprs"),
        ("variable[internal align=4 space=3 size=60000] @shared = \"\"", shared.to_owned(), "lds"),
    ];
    for (declarations, body, expected) in cases {
        let source = kernel(declarations, &body).replace("(p64.1) {", r#"(p64.1) "reqd_work_group_size"="64,1,1" {"#);
        let figures = &compile(&parse(&source), &Options::for_target("gfx1100")).functions[0].figures;
        assert!(figures.contains(&("occupancy_limit", Figure::Text(expected.into()))), "{expected}: {figures:?}");
    }
}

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
        ("", "%at:p32.8 = bitcast %x\n%r:i32 = load[space=8 size=4 align=4] %at", "no pointers of type"),
    ];
    for (declarations, body, expected) in cases {
        let error = Compiler::default()
            .compile(kernel(declarations, body).as_bytes(), &Options::for_target("gfx1100"))
            .unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
    }
}

/// 16 sums of 16 products fill all registers, so the factors must not all be loaded at once.
#[test]
fn a_loop_that_spills_loads_late() {
    let each = |count: usize, line: &dyn Fn(usize) -> String| -> String { (0..count).map(line).collect() };
    let phis = each(256, &|n| format!("%in{n}:i32 = phi entry: {n}:i32, turn: %out{n}\n"));
    let loads = each(32, &|n| {
        format!("%a{n}:p64.1 = ptr_add %row, {}:i64\n%l{n}:i32 = load[space=1 size=4 align=4] %a{n}\n", n * 8)
    });
    let sums =
        each(256, &|n| format!("%p{n}:i32 = xor %l{}, %l{}\n%out{n}:i32 = add %in{n}, %p{n}\n", n / 16, 16 + n % 16));
    let total = each(256, &|n| format!("%t{}:i32 = xor %t{n}, %out{n}\n", n + 1));
    let body = format!(
        "%t0:i32 = copy %x\njump turn
        turn:\n%i:i32 = phi entry: %lane, turn: %next\n%turns:i32 = phi entry: %group, turn: %more\n{phis}
        %at:i32 = and %i, 0xfc:i32\n%wide:i64 = zext %at\n%row:p64.1 = ptr_add %data, %wide\n{loads}{sums}
        %next:i32 = add %i, %x\n%more:i32 = add %turns, 1:i32\n%again:i1 = icmp[ult] %more, 4:i32
        branch %again, turn, done
        done:\n{total}%r:i32 = copy %t256"
    );
    let source = kernel("", &body).replace("(p64.1) {", r#"(p64.1) "amdgpu-flat-work-group-size"="1,32" {"#);
    let (program, words) = (parse(&source), (0..GROUP_SIZE * 2).map(|word| word * 0x0101_0107));
    let launch = Launch::linear("kernel", 1, 1, vec![Argument::Buffer(Data::from_words(words))]);
    let output = compile(&program, &Options::for_target("gfx1100"));
    let scratch = output.functions[0].figures.iter().find(|figure| figure.0 == "scratch_bytes");
    assert!(matches!(scratch, Some((_, Figure::Number(..144)))), "{scratch:?}");
    assert!(simulate(&output, &launch).unwrap().args == interpret(&program, &launch, 32).args);
}
