//! Running random loops on the board at every length up to three vectors and one, against the interpreter.
//!
//! Each works within one arena, all of whose bytes are compared, so those round its arrays are guards.

use std::fmt::Write;
use std::ops::Range;

use lanec_ir::interpret::{Datum, Interpreter};
use lanec_ir::{Function, Isa, Type};
use lanec_isel_arm_mve::machine::POINTER;

use crate::board::{Board, options};

const LOOPS: u64 = 64;
const ARENA: usize = 1536;
/// Where the two inputs, the output and the values that outlive the loop lie in the arena.
pub const ARRAYS: [usize; 3] = [16, 304, 592];
pub const RESULTS: usize = 880;

#[derive(Clone, Copy)]
pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Random {
        Random(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15))
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }
}

/// A function `@loop{seed}(arena, length, 0 or 1)`.
pub struct Subject {
    pub seed: u64,
    pub text: String,
    /// The same for the interpreter, which knows no MVE intrinsics.
    pub reference: String,
    pub lanes: usize,
}

/// The seeds of one run, which start from `LANEC_SEED`.
pub fn seeds() -> Range<u64> {
    let first = std::env::var("LANEC_SEED").map_or(0, |seed| seed.parse().unwrap());
    first..first + LOOPS
}

const MULTIPLIER: u32 = 16_777_619;

/// The hash of the arena after each run of the loop in `text`, as the interpreter has it.
fn expected(text: &str, runs: usize) -> Vec<String> {
    let (module, bodies) = lanec_llvm::read(text.as_bytes(), Some(lanec_llvm::Family::Arm)).unwrap();
    let symbol = module.symbols.iter().find(|(_, data)| data.name.starts_with("loop")).unwrap().0;
    let mut functions = [Function::new(symbol, Isa::GENERIC)];
    bodies
        .read(&module, &mut lanec_llvm::Context::default(), &mut functions[0])
        .unwrap_or_else(|error| panic!("{error}\n{text}"));
    let mut interpreter = Interpreter::new(&module, &functions).unwrap();
    let run = |run: u32| {
        let states = std::iter::successors(Some(run), |state| Some(state.wrapping_mul(MULTIPLIER).wrapping_add(12345)));
        let arena = interpreter.allocate(states.skip(1).take(ARENA).map(|state| (state >> 17) as u8).collect());
        let numbers = [run / 2, run % 2].map(|number| Datum::scalar(Type::I32, number.into()));
        interpreter.call(symbol, &[&[Datum::scalar(POINTER, arena)], &numbers[..]].concat()).unwrap();
        let bytes = interpreter.bytes(arena, ARENA).unwrap();
        format!("{}u", bytes.iter().fold(0u32, |hash, &byte| (hash ^ u32::from(byte)).wrapping_mul(MULTIPLIER)))
    };
    (0..runs as u32).map(run).collect()
}

/// Runs the `subjects`, and gives the module that they make. If any is wrong, that is saved under `name`.
pub fn check_on_board(board: &Board, name: &str, subjects: &[Subject]) -> String {
    let (mut module, mut checks) = (String::new(), String::new());
    for Subject { seed, text, reference, lanes } in subjects {
        let hashes = expected(reference, 2 * (3 * lanes + 2));
        module += text;
        writeln!(
            checks,
            "Loop loop{seed}; static const unsigned hashes{seed}[] = {{{}}}; check(\"loop{seed} \", loop{seed}, hashes{seed}, {});",
            hashes.join(","),
            hashes.len()
        )
        .unwrap();
    }
    let driver = format!(
        "#include \"check.h\"
        typedef void Loop(unsigned char *, int, int);
        static _Alignas(16) unsigned char arena[{ARENA}];
        static int faults;
        OPAQUE void check(const char *name, Loop *loop, const unsigned *hashes, int runs) {{
            for (unsigned run = 0; run < runs; run++) {{
                unsigned state = run, hash = 0;
                for (int at = 0; at < {ARENA}; at++) arena[at] = (state = state * {MULTIPLIER} + 12345) >> 17;
                loop(arena, run / 2, run % 2);
                for (int at = 0; at < {ARENA}; at++) hash = (hash ^ arena[at]) * {MULTIPLIER};
                if (hash != hashes[run]) {{ faults++; return say(name); }}
            }}
        }}
        int main(void) {{ {checks} return faults != 0; }}"
    );
    let objects = [board.object("loops", &module, &options()), board.clang_object("driver.c", &driver, &["-O1"])];
    if let Err(said) = board.run(&objects) {
        let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.ll"));
        std::fs::write(&path, module).unwrap();
        panic!("{said}\nThe loops are in {}.", path.display());
    }
    module
}
