//! The object, the launch and memory (V27-V31), and what is refused.

use lanec::{Compiler, Emit, Options, Pipeline};
use lanec_isel_r600::Processor;
use lanec_launch::{Argument, Data, Element, Launch};
use lanec_r600_isa::{Control, Fetch, RatOp, resource};
use object::read::elf::{ElfFile32, FileHeader};
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, RelocationFlags, elf};

use crate::support::*;

fn table_lookup() -> String {
    let body = "%place = getelementptr i32, ptr addrspace(4) @primes, i32 %x\n%out = load i32, ptr addrspace(4) %place";
    format!("@primes = addrspace(4) constant [4 x i32] [i32 2, i32 3, i32 5, i32 7]\n{}", map_kernel(body))
}

#[test]
fn v27_object() {
    let module =
        table_lookup() + "define amdgpu_kernel void @second() {\nret void\n}\ndefine void @no_code() {\nret void\n}";
    for (processor, flags) in [(Processor::Redwood, 0xB), (Processor::Cypress, 0x9), (Processor::Cayman, 0xF)] {
        let bytes = compile_bytes(&module, processor).unwrap();
        let file = ElfFile32::<LittleEndian>::parse(&*bytes).unwrap();
        let header = file.elf_header();
        let identity = (header.e_type(LittleEndian), header.e_machine(LittleEndian), header.e_ident().os_abi);
        assert_eq!((identity, header.e_flags(LittleEndian)), ((elf::ET_REL, elf::EM_AMDGPU, 0), flags));
        let address = |name| file.symbol_by_name(name).map(|symbol| symbol.address());
        assert_eq!(["main", "second", "primes", "no_code"].map(address), [Some(0), Some(256), Some(272), None]);
        let kinds: Vec<_> = file.section_by_name(".text").unwrap().relocations().map(|(_, it)| it.flags()).collect();
        assert_eq!(kinds, [RelocationFlags::Elf { r_type: 6 }]);
    }
    assert_maps(&module, &[3, 0, 2], |x| [2, 3, 5, 7][x as usize]);
}

#[test]
fn v28_config() {
    let pairs = |module: &str| {
        let bytes = compile_bytes(module, Processor::Redwood).unwrap();
        let file = ElfFile32::<LittleEndian>::parse(&*bytes).unwrap();
        let section = file.section_by_name(".AMDGPU.config").unwrap().data().unwrap();
        section.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect::<Vec<_>>()
    };
    let kernel = "@bytes = addrspace(3) global [10 x i8] poison
                  define amdgpu_kernel void @k() {\nstore volatile i8 1, ptr addrspace(3) @bytes\nret void\n}";
    assert_eq!(pairs(kernel), [0x288D4, 1, 0x2880C, 0, 0x288E8, 3]);
    let killer = pixel_shader("call void @llvm.r600.kill(float -1.0)\n%out = bitcast <4 x float> %b to <4 x float>");
    assert!(matches!(pairs(&killer)[..], [0x28844, 2..=4, 0x2880C, 0x40]));
    assert_eq!(pairs("define amdgpu_vs void @v() {\nret void\n}"), [0x28860, 1 + (1 << 8), 0x2880C, 0]);
    assert_eq!(pairs("define amdgpu_gs void @g() {\nret void\n}"), [0x28878, 1, 0x2880C, 0]);
}

#[test]
fn v29_launch_sizes_and_ids() {
    let names = ["ngroups", "global.size", "local.size", "tidig", "tgid"]
        .map(|name| ["x", "y", "z"].map(|axis| format!("@llvm.r600.read.{name}.{axis}()")));
    let names = names.as_flattened();
    let declarations = lines(names.len(), |n| format!("declare i32 {}", names[n]));
    let body = lines(names.len(), |n| {
        let place = format!("%p{n} = getelementptr i32, ptr addrspace(1) %out, i32 {n}");
        format!("%v{n} = call i32 {}\n{place}\natomicrmw umax ptr addrspace(1) %p{n}, i32 %v{n} monotonic", names[n])
    });
    let module =
        format!("{declarations}\ndefine amdgpu_kernel void @main(ptr addrspace(1) %out) {{\n{body}\nret void\n}}");
    let launch = Launch { groups: [2, 3, 4], group_size: [5, 6, 7], ..Launch::linear("main", 1, 1, vec![zeros(15)]) };
    assert_eq!(run(&module, &launch)[0], [2, 3, 4, 10, 18, 28, 5, 6, 7, 4, 5, 6, 1, 2, 3]);
}

#[test]
fn v30_arguments() {
    let module = "declare ptr addrspace(7) @llvm.r600.implicitarg.ptr()
        define amdgpu_kernel void @main(ptr addrspace(1) %out, i8 %byte, i64 %long, <4 x i32> %vector,
                                        i8 %pad, i16 %short) {
          %implicit = call ptr addrspace(7) @llvm.r600.implicitarg.ptr()
          %hidden = load <4 x i32>, ptr addrspace(7) %implicit, align 4
          %a = sext i8 %byte to i32
          %b = zext i16 %short to i32
          %halves = bitcast i64 %long to <2 x i32>
          %c = shufflevector <2 x i32> %halves, <2 x i32> poison, <4 x i32> <i32 0, i32 1, i32 0, i32 0>
          %d = insertelement <4 x i32> %c, i32 %a, i32 2
          %e = insertelement <4 x i32> %d, i32 %b, i32 3
          store <4 x i32> %e, ptr addrspace(1) %out
          %second = getelementptr <4 x i32>, ptr addrspace(1) %out, i32 1
          store <4 x i32> %vector, ptr addrspace(1) %second
          %third = getelementptr <4 x i32>, ptr addrspace(1) %out, i32 2
          store <4 x i32> %hidden, ptr addrspace(1) %third
          ret void
        }";
    let bytes = |bytes: &[u8]| Argument::Value(Data { element: Element::U8, bytes: bytes.to_vec() });
    let words = |words: &[u32]| Argument::Value(Data::from_words(words.iter().copied()));
    let args = vec![zeros(12), bytes(&[0xFE]), words(&[1, 2]), words(&[3, 4, 5, 6]), bytes(&[9]), bytes(&[7, 0x80])];
    let launch = Launch { work_dim: 2, global_offset: [10, 20, 30], ..Launch::linear("main", 1, 1, args) };
    assert_eq!(run(module, &launch)[0], [1, 2, -2i32 as u32, 0x8007, 3, 4, 5, 6, 2, 10, 20, 30]);
}

#[test]
fn v31_memory() {
    let lookup = decode(&compile(&table_lookup(), Processor::Cayman));
    let buffer = |fetch: &Fetch| if let Fetch::Buffer(fetch) = fetch { fetch.buffer } else { 0 };
    let buffers: Vec<_> = lookup.statements.iter().flat_map(|statement| &statement.fetches).map(buffer).collect();
    assert_eq!(buffers, [resource::GLOBAL_BUFFER, resource::TEXT_BUFFER]);

    let narrow = "@first = addrspace(3) global i32 poison
        define amdgpu_kernel void @main(ptr addrspace(1) %out, ptr addrspace(3) %block, i32 %at) {
          store volatile i32 5, ptr addrspace(3) @first
          %offset = ptrtoint ptr addrspace(3) %block to i32
          %byte = trunc i32 %offset to i8
          %place = getelementptr i8, ptr addrspace(1) %out, i32 %at
          store i8 %byte, ptr addrspace(1) %place
          %half = getelementptr i8, ptr addrspace(1) %place, i32 5
          store i16 -2, ptr addrspace(1) %half, align 2
          ret void
        }";
    let args = vec![
        Argument::Buffer(Data::from_words([0x1111_1111; 2])),
        Argument::Local(4),
        Argument::Value(Data::from_words([1])),
    ];
    assert_eq!(run(narrow, &Launch::linear("main", 1, 1, args))[0], [0x1111_1011, 0xFFFE_1111]);

    let ops = |module: &str, processor| {
        let controls = controls(&compile(module, processor));
        controls
            .iter()
            .filter_map(|control| if let Control::Rat(rat) = control { Some(rat.op) } else { None })
            .collect::<Vec<_>>()
    };
    assert_eq!(ops(narrow, Processor::Redwood), [RatOp::MaskOr; 2]);
    assert_eq!(
        [Processor::Redwood, Processor::Cayman].map(|it| ops(&table_lookup(), it)[0]),
        [RatOp::StoreRaw, RatOp::StoreDword]
    );
}

#[test]
fn calls_are_inlined() {
    let callee = "define internal i32 @twice(i32 %x) noinline {\n%y = shl i32 %x, 1\nret i32 %y\n}\n";
    assert_maps(&(map_kernel("%out = call i32 @twice(i32 %x)") + callee), &[21], |x| x * 2);
}

/// The message with which `module` is refused, and the line that it points at.
fn refusal(module: &str) -> (String, &str) {
    let error = compile_bytes(module, Processor::Cypress).unwrap_err();
    let offset = error.origin().offset().unwrap();
    let start = module[..offset].rfind('\n').map_or(0, |newline| newline + 1);
    (error.to_string(), module[start..].lines().next().unwrap().trim())
}

#[test]
fn doubles_recursion_and_oversized_memory_are_refused_with_their_place() {
    let double = map_kernel(
        "%wide = load double, ptr addrspace(1) %input
         %sum = fadd double %wide, %wide
         %bits = bitcast double %sum to i64
         %out = trunc i64 %bits to i32",
    );
    let (message, line) = refusal(&double);
    assert!(message.contains("f64") && line.starts_with("%sum"), "{message}: {line}");

    let recursive = map_kernel("%out = call i32 @again(i32 %x)")
        + "define i32 @again(i32 %x) {\n%y = call i32 @again(i32 %x)\nret i32 %y\n}";
    let (message, line) = refusal(&recursive);
    assert!(message.contains("recurs") && line.contains("call i32 @again"), "{message}: {line}");

    let lds = |bytes| {
        format!("@big = addrspace(3) global [{bytes} x i8] poison\n")
            + &map_kernel("%out = load volatile i32, ptr addrspace(3) @big")
    };
    assert!(compile_bytes(&lds(32768), Processor::Cypress).is_ok());
    assert!(refusal(&lds(32769)).1.starts_with("@big"));
}

#[test]
fn compiling_goes_on_from_the_text_of_any_machine_pass() {
    let kernel = map_kernel(
        "%other = load volatile i32, ptr addrspace(1) %output
         %third = load i32, ptr addrspace(1) %input
         %sum = add i32 %other, %third
         %out = mul i32 %sum, %x",
    );
    let whole = compile_bytes(&kernel, Processor::Cayman).unwrap();
    for pass in ["select", "combine", "schedule", "relax-channels", "allocate", "leave-ssa", "flatten", "expand-slots"]
    {
        let pipeline = Pipeline::default().stop_after(pass);
        let options = Options { emit: Emit::Ir, pipeline, ..Options::for_target("cayman") };
        let text = String::from_utf8(Compiler::default().compile(kernel.as_bytes(), &options).unwrap().bytes).unwrap();
        assert_eq!(compile_bytes(&text, Processor::Cayman).unwrap(), whole, "{pass}");
    }
}
