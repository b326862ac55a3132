//! Kernels of the kinds on which llc aborts.

use lanec_isel_r600::Processor;
use lanec_launch::{Argument, Data, Launch};

use crate::support::*;

fn buffer(words: impl IntoIterator<Item = u32>) -> Argument {
    Argument::Buffer(Data::from_words(words))
}

fn longs(values: &[u64]) -> Vec<u32> {
    values.iter().flat_map(|&value| [value as u32, (value >> 32) as u32]).collect()
}

#[test]
fn a_global_atomic_whose_result_is_used() {
    let module = format!(
        "{DECLARATIONS}define amdgpu_kernel void @main(ptr addrspace(1) %counter, ptr addrspace(1) %tickets) {{
           %id = call i32 @llvm.r600.read.tidig.x()
           %ticket = atomicrmw add ptr addrspace(1) %counter, i32 1 monotonic
           %place = getelementptr i32, ptr addrspace(1) %tickets, i32 %ticket
           %old = atomicrmw xchg ptr addrspace(1) %place, i32 %id monotonic
           %pair = cmpxchg ptr addrspace(1) %place, i32 %id, i32 %old monotonic monotonic
           %matched = extractvalue {{ i32, i1 }} %pair, 1
           %bonus = select i1 %matched, i32 1000, i32 0
           atomicrmw add ptr addrspace(1) %place, i32 %bonus monotonic
           ret void
         }}"
    );
    let buffers = run(&module, &Launch::linear("main", 1, 130, vec![zeros(1), buffer(0..130)]));
    assert_eq!(buffers, [vec![130], (1000..1130).collect()]);
}

#[test]
fn atomics_that_the_hardware_lacks() {
    let module = "define amdgpu_kernel void @main(ptr addrspace(1) %sum, ptr addrspace(1) %bytes) {
          atomicrmw fadd ptr addrspace(1) %sum, float 0.5 monotonic
          %second = getelementptr i8, ptr addrspace(1) %bytes, i32 1
          atomicrmw add ptr addrspace(1) %second, i8 30 monotonic
          ret void
        }";
    assert_eq!(
        run(module, &Launch::linear("main", 1, 10, vec![zeros(1), zeros(1)])),
        [[5f32.to_bits()], [(300 % 256) << 8]]
    );
}

#[test]
fn vectors_of_i64() {
    let module =
        "define amdgpu_kernel void @main(ptr addrspace(1) %out, ptr addrspace(1) %left, ptr addrspace(1) %right) {
          %a = load <3 x i64>, ptr addrspace(1) %left, align 8
          %b = load <3 x i64>, ptr addrspace(1) %right, align 8
          %product = mul <3 x i64> %a, %b
          %quotient = sdiv <3 x i64> %a, %b
          %remainder = urem <3 x i64> %a, %b
          %count = and <3 x i64> %b, splat (i64 63)
          %shifted = ashr <3 x i64> %product, %count
          %sum = add <3 x i64> %quotient, %remainder
          %result = xor <3 x i64> %sum, %shifted
          store <3 x i64> %result, ptr addrspace(1) %out, align 8
          ret void
        }";
    let (left, right) = ([0xFEDC_BA98_7654_3210, 1 << 40, 77], [0x1_0000_0025, 3, u64::MAX - 4]);
    let expected = std::array::from_fn::<u64, 3, _>(|lane| {
        let (a, b): (u64, u64) = (left[lane], right[lane]);
        ((a as i64 / b as i64) as u64).wrapping_add(a % b) ^ (a.wrapping_mul(b) as i64 >> (b & 63)) as u64
    });
    let args = vec![zeros(6), buffer(longs(&left)), buffer(longs(&right))];
    assert_eq!(run(module, &Launch::linear("main", 1, 1, args))[0], longs(&expected));
}

#[test]
fn a_store_of_32_longs() {
    let module = "define amdgpu_kernel void @main(ptr addrspace(1) %out, ptr addrspace(1) %in) {
          %narrow = load <32 x i32>, ptr addrspace(1) %in
          %wide = sext <32 x i32> %narrow to <32 x i64>
          store <32 x i64> %wide, ptr addrspace(1) %out
          ret void
        }";
    let args = vec![zeros(64), buffer((-16..16).map(|value: i32| value as u32))];
    let expected: Vec<u64> = (-16..16).map(|value: i64| value as u64).collect();
    assert_eq!(run(module, &Launch::linear("main", 1, 1, args))[0], longs(&expected));
}

#[test]
fn i1_stack_slots_in_a_loop() {
    let kernel = map_kernel(
        "%flags = alloca [8 x i1], addrspace(5)
         %parity = alloca i1, addrspace(5)
         store i1 false, ptr addrspace(5) %parity
         br label %loop
         loop:
         %n = phi i32 [0, %entry], [%next, %loop]
         %shifted = lshr i32 %x, %n
         %bit = trunc i32 %shifted to i1
         %before = load i1, ptr addrspace(5) %parity
         %after = xor i1 %before, %bit
         store i1 %after, ptr addrspace(5) %parity
         %place = getelementptr i1, ptr addrspace(5) %flags, i32 %n
         store i1 %after, ptr addrspace(5) %place
         %next = add i32 %n, 1
         %more = icmp ult i32 %next, 8
         br i1 %more, label %loop, label %exit
         exit:
         %chosen = getelementptr i1, ptr addrspace(5) %flags, i32 %id
         %flag = load i1, ptr addrspace(5) %chosen
         %out = zext i1 %flag to i32",
    );
    let inputs = [0b1011_0110; 8];
    let buffers = run(&kernel, &Launch::linear("main", 1, 8, vec![zeros(8), buffer(inputs)]));
    assert_eq!(buffers[0], [0, 1, 0, 0, 1, 0, 0, 1]);
}

#[test]
fn a_clause_that_overfills() {
    // On Cayman each step takes four slots and a literal.
    let steps = lines(100, |n| format!("%m{n} = mul i32 %v{n}, {}\n%v{} = xor i32 %m{n}, %x", 1001 + 2 * n, n + 1));
    let kernel = map_kernel(&format!("%v0 = add i32 %x, 1\n{steps}\n%out = add i32 %v100, 0"));
    assert_maps(&kernel, &[1, 0xDEAD], |x| (0..100).fold(x + 1, |v: u32, n| v.wrapping_mul(1001 + 2 * n) ^ x));
    assert!(controls(&compile(&kernel, Processor::Cayman)).len() > 8);
}

#[test]
fn more_live_values_than_registers() {
    const COUNT: usize = 600;
    let place = |name: &str, n: usize, base: &str| {
        format!("%{name}{n} = getelementptr i32, ptr addrspace(1) %{base}, i32 {n}\n")
    };
    let loads = lines(COUNT, |n| place("p", n, "in") + &format!("%v{n} = load volatile i32, ptr addrspace(1) %p{n}"));
    let stores = lines(COUNT, |n| {
        let sum = format!("%s{n} = sub i32 %v{}, %v{}\n", COUNT - 1 - n, (n * 7 + 1) % COUNT);
        place("q", n, "out") + &sum + &format!("store volatile i32 %s{n}, ptr addrspace(1) %q{n}")
    });
    let module = format!(
        "define amdgpu_kernel void @main(ptr addrspace(1) %out, ptr addrspace(1) %in) {{
           {loads}
           {stores}
           ret void
         }}"
    );
    let input = |n: usize| (n * n) as u32;
    let buffers = run(&module, &Launch::linear("main", 1, 2, vec![zeros(COUNT), buffer((0..COUNT).map(input))]));
    assert_eq!(
        buffers[0],
        (0..COUNT).map(|n| input(COUNT - 1 - n).wrapping_sub(input((n * 7 + 1) % COUNT))).collect::<Vec<_>>()
    );
    assert_ne!(compile(&module, Processor::Redwood).kernels[0].config.scratch_dwords, 0);
}

#[test]
fn halves_bfloats_and_float_classes() {
    let kernel = map_kernel(
        "%float = bitcast i32 %x to float
         %half = fptrunc float %float to half
         %square = fmul half %half, %half
         %back = fpext half %square to float
         %brain = fptrunc float %back to bfloat
         %bits = bitcast bfloat %brain to i16
         %wide = zext i16 %bits to i32
         %infinite = call i1 @llvm.is.fpclass.f16(half %square, i32 516)
         %out = select i1 %infinite, i32 1, i32 %wide",
    );
    assert_maps(&kernel, &[1.5, -3.0, 300.0].map(f32::to_bits), |x| match f32::from_bits(x).powi(2) {
        65520.0.. => 1,
        square => square.to_bits() >> 16,
    });
}

#[test]
fn the_address_of_a_constant_travels_back_along_a_chain_of_phis() {
    const PHIS: usize = 12;
    let phis = lines(PHIS, |at| format!("%p{at} = phi ptr addrspace(4) [null, %entry], [%p{}, %turn]", at + 1));
    let kernel = map_kernel(&format!(
        "br label %turn
         turn:
           %count = phi i32 [0, %entry], [%next, %turn]
           {phis}
           %p{PHIS} = getelementptr i32, ptr addrspace(4) @table, i32 %x
           %next = add i32 %count, 1
           %limit = add i32 %x, {PHIS}
           %is_done = icmp ugt i32 %next, %limit
           br i1 %is_done, label %done, label %turn
         done:
           %out = load i32, ptr addrspace(4) %p0"
    ));
    let table = "@table = addrspace(4) constant [3 x i32] [i32 10, i32 11, i32 12]";
    assert_maps(&format!("{table}\n{kernel}"), &[0, 1, 2], |x| 10 + x);
}
