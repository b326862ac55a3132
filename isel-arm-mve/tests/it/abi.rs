//! Random signatures, called each way between our code and clang's.

use std::fmt::Write;

use arbitrary::Unstructured;

use crate::board::{Board, FloatAbi, options};

const SIGNATURES: usize = 20;
const PRELUDE: &str = "#include <stdarg.h>\n#include \"check.h\"\n\
    typedef int Ints __attribute__((vector_size(16)));\ntypedef float Floats __attribute__((vector_size(16)));\n";

/// The lanes of the other vector types, and how many each has.
const VECTORS: [(&str, usize); 10] = [
    ("signed char", 2),
    ("signed char", 4),
    ("unsigned char", 8),
    ("short", 2),
    ("short", 4),
    ("int", 1),
    ("int", 2),
    ("int", 8),
    ("float", 2),
    ("long long", 1),
];

/// The scalar types. A variable argument may be one of the first four, which no promotion changes.
const SCALARS: [&str; 12] = [
    "int",
    "long long",
    "double",
    "unsigned",
    "float",
    "float",
    "_Float16",
    "signed char",
    "unsigned char",
    "short",
    "unsigned short",
    "_Bool",
];

/// A C type, and the path and scalar type of each number in it.
#[derive(Clone)]
struct CType {
    name: String,
    leaves: Vec<(String, &'static str)>,
}

struct Generator<'a> {
    random: Unstructured<'a>,
    abi: FloatAbi,
    declarations: String,
    callees: String,
    calls: String,
}

impl Generator<'_> {
    fn below(&mut self, bound: usize) -> usize {
        self.random.choose_index(bound).unwrap()
    }

    fn scalar(&mut self, choices: usize) -> CType {
        let name = SCALARS[self.below(choices)];
        // libgcc has no helpers of the run-time ABI for half precision.
        let name = if name == "_Float16" && self.abi == FloatAbi::Soft { "float" } else { name };
        CType { name: name.into(), leaves: vec![(String::new(), name)] }
    }

    fn ty(&mut self, depth: usize, scalars: usize) -> CType {
        match self.below(10) {
            0 => {
                let (name, lane) = [("Ints", "int"), ("Floats", "float")][self.below(2)];
                CType { name: name.into(), leaves: (0..4).map(|index| (format!("[{index}]"), lane)).collect() }
            }
            4 if depth == 0 && scalars == SCALARS.len() => {
                let ((lane, lanes), name) =
                    (VECTORS[self.below(VECTORS.len())], format!("V{}", self.declarations.len()));
                writeln!(
                    self.declarations,
                    "typedef {lane} {name} __attribute__((vector_size({lanes} * sizeof({lane}))));"
                )
                .unwrap();
                CType { name, leaves: (0..lanes).map(|index| (format!("[{index}]"), lane)).collect() }
            }
            1..=3 if depth < 2 => self.structure(depth),
            _ => self.scalar(scalars),
        }
    }

    /// Half of all structures have members of one type, so that homogeneous aggregates are common.
    fn structure(&mut self, depth: usize) -> CType {
        let uniform = (self.below(2) == 0).then(|| self.ty(2, SCALARS.len()));
        let (mut body, mut leaves) = (String::new(), Vec::new());
        for member in 0..=self.below(4) {
            let ty = uniform.clone().unwrap_or_else(|| self.ty(depth + 1, SCALARS.len()));
            let length = if depth == 0 && ty.leaves.len() == 1 { [1, 1, 1, 1, 2, 3, 19][self.below(7)] } else { 1 };
            write!(body, "{} m{member}[{length}]; ", ty.name).unwrap();
            let paths = (0..length).flat_map(|index| {
                ty.leaves.iter().map(move |(path, leaf)| (format!(".m{member}[{index}]{path}"), *leaf))
            });
            leaves.extend(paths);
        }
        let attribute = ["", "", "", "", "__attribute__((packed))", "__attribute__((aligned(16)))"][self.below(6)];
        let name = format!("S{}", self.declarations.len());
        writeln!(self.declarations, "typedef struct {attribute} {{ {body}}} {name};").unwrap();
        CType { name, leaves }
    }

    /// Statements that give `variable` random contents, and statements that check them.
    fn contents(&mut self, variable: &str, ty: &CType, function: usize) -> (String, String) {
        let (mut set, mut check) = (format!("{} {variable}; ", ty.name), String::new());
        for (path, leaf) in &ty.leaves {
            let value = match *leaf {
                "float" | "double" | "_Float16" => format!("({leaf}){}.5", self.below(500)),
                "_Bool" => self.below(2).to_string(),
                _ => format!("({leaf}){:#x}ull", self.random.arbitrary::<u64>().unwrap()),
            };
            write!(set, "{variable}{path} = {value}; ").unwrap();
            write!(check, "if ({variable}{path} != {value}) fail(\"f{function} {variable}{path}\"); ").unwrap();
        }
        (set, check)
    }

    fn function(&mut self, index: usize) {
        let (fixed, variable) = (1 + self.below(12), [0, 0, 0, 5][self.below(4)]);
        let (mut params, mut arguments, mut sets, mut checks) = (Vec::new(), Vec::new(), String::new(), String::new());
        for position in 0..fixed + variable {
            let is_promoted = variable > 0 && position + 1 >= fixed;
            let (ty, name) = (self.ty(0, if is_promoted { 4 } else { SCALARS.len() }), format!("a{position}"));
            if position == fixed {
                write!(checks, "va_list list; va_start(list, a{}); ", fixed - 1).unwrap();
                params.push("...".into());
            }
            if position >= fixed {
                write!(checks, "{0} {name} = va_arg(list, {0}); ", ty.name).unwrap();
            } else {
                params.push(format!("{} {name}", ty.name));
            }
            let (set, check) = self.contents(&name, &ty, index);
            (sets, checks) = (sets + &set, checks + &check);
            arguments.push(name);
        }
        let result = self.ty(0, SCALARS.len());
        let (set, check) = self.contents("result", &result, index);
        let header = format!("{} f{index}({})", result.name, params.join(", "));
        writeln!(self.declarations, "{header};").unwrap();
        writeln!(self.callees, "{header} {{ {checks}{set}return result; }}").unwrap();
        let call = format!("{} result = f{index}({});", result.name, arguments.join(", "));
        writeln!(self.calls, "OPAQUE void call{index}(void) {{ {sets}{call} {check}}}").unwrap();
    }
}

/// The C files of the callees and of their callers.
fn program(seed: u64, abi: FloatAbi) -> [String; 2] {
    let states = std::iter::successors(Some(seed), |state| {
        Some(state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407))
    });
    let bytes: Vec<u8> = states.skip(1).map(|state| (state >> 56) as u8).take(1 << 17).collect();
    let mut generator = Generator {
        random: Unstructured::new(&bytes),
        abi,
        declarations: PRELUDE.into(),
        callees: String::new(),
        calls: String::new(),
    };
    (0..SIGNATURES).for_each(|index| generator.function(index));
    let main: String = (0..SIGNATURES).map(|index| format!("call{index}(); ")).collect();
    let Generator { declarations, callees, calls, .. } = generator;
    [format!("{declarations}{callees}"), format!("{declarations}{calls}int main(void) {{ {main}return 0; }}\n")]
}

/// `LANEC_ABI_SEEDS=50` runs that many programs for each float ABI.
#[test]
fn calls_agree_with_clang() {
    let seeds = std::env::var("LANEC_ABI_SEEDS").map_or(1, |count| count.parse().unwrap());
    for abi in FloatAbi::ALL {
        let Some(board) = Board::new(abi) else { return };
        for seed in (0..seeds).map(|round| round * 3 + abi as u64) {
            let sources = program(seed, abi);
            for ours in 0..2 {
                let object = board.object("ours", &board.clang_ir("ours.c", &sources[ours], &["-O1"]), &options());
                let outcome = board.run(&[object, board.clang_object("theirs.c", &sources[1 - ours], &["-O0"])]);
                let function =
                    outcome.as_ref().err().and_then(|said| said.split(' ').find(|word| word.starts_with('f')));
                let header = function
                    .and_then(|function| sources[0].lines().find(|line| line.contains(&format!(" {function}("))));
                assert_eq!(
                    outcome,
                    Ok(String::new()),
                    "seed {seed}, {abi:?}, our {}: {header:?}",
                    ["callees", "callers"][ours]
                );
            }
        }
    }
}

/// C returns structures through `sret`, but other front ends leave the layout to the back end.
#[test]
fn aggregates_returned_in_memory_agree_with_clang() {
    const MEMBERS: [(&str, &str, u32); 13] = [
        ("i8", "i8", 0x81),
        ("i8", "i8", 2),
        ("i16", "i16", 0x8003),
        ("i1", "i1", 1),
        ("i32", "i32", 0x8765_4321),
        ("i20", "i20", 0x8_1234),
        ("<4 x i1>", "i4", 0b1101),
        ("<2 x i8>", "i16", 0x8807),
        ("<8 x i1>", "i8", 0x96),
        ("i64", "i64", 0xfedc_ba98),
        ("float", "i32", 0x4049_0fdb),
        ("<4 x i32>", "i128", 77),
        ("i8", "i8", 11),
    ];
    let Some(board) = Board::new(FloatAbi::Hard) else { return };
    let members = MEMBERS.map(|member| member.0).join(", ");
    for ty in [format!("{{ {members} }}"), format!("<{{ {members} }}>")] {
        let mut callee = format!("define {ty} @f() {{\n%v0 = freeze {ty} zeroinitializer\n");
        let mut caller = format!("declare {ty} @f()\ndefine i32 @main() {{\n%v = call {ty} @f()\n%ok0 = and i1 1, 1\n");
        for (index, (member, bits, value)) in MEMBERS.into_iter().enumerate() {
            let next = index + 1;
            writeln!(callee, "%m{index} = bitcast {bits} {value} to {member}").unwrap();
            writeln!(callee, "%v{next} = insertvalue {ty} %v{index}, {member} %m{index}, {index}").unwrap();
            writeln!(caller, "%m{index} = extractvalue {ty} %v, {index}").unwrap();
            writeln!(caller, "%b{index} = bitcast {member} %m{index} to {bits}").unwrap();
            writeln!(caller, "%e{index} = icmp eq {bits} %b{index}, {value}").unwrap();
            writeln!(caller, "%ok{next} = and i1 %ok{index}, %e{index}").unwrap();
        }
        writeln!(callee, "ret {ty} %v{}\n}}", MEMBERS.len()).unwrap();
        writeln!(caller, "%status = select i1 %ok{}, i32 0, i32 1\nret i32 %status\n}}", MEMBERS.len()).unwrap();
        for [ours, theirs] in [[&callee, &caller], [&caller, &callee]] {
            let object = board.object("ours", &board.clang_ir("ours.ll", ours, &["-O0", "-w"]), &options());
            let outcome = board.run(&[object, board.clang_object("theirs.ll", theirs, &["-O0", "-w"])]);
            assert_eq!(outcome, Ok(String::new()), "{ours}");
        }
    }
}
