//! Building programs with clang and lanec, and running them on QEMU's Cortex-M55 board.

use std::path::{Path, PathBuf};
use std::process::Command;

use lanec::{Compiler, Emit, Options};
use tempfile::TempDir;

const SUPPORT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/board");
const TOOLS: [&str; 6] =
    ["clang-22", "llvm-mc-22", "arm-none-eabi-gcc", "arm-none-eabi-objcopy", "qemu-system-arm", "timeout"];

/// How floats are computed and passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatAbi {
    Hard,
    SoftFp,
    Soft,
}

impl FloatAbi {
    pub const ALL: [FloatAbi; 3] = [FloatAbi::Hard, FloatAbi::SoftFp, FloatAbi::Soft];

    fn flag(self) -> &'static str {
        ["-mfloat-abi=hard", "-mfloat-abi=softfp", "-mfloat-abi=soft"][self as usize]
    }
}

/// A folder in which programs of one float ABI are built and run.
pub struct Board {
    folder: TempDir,
    abi: FloatAbi,
}

/// Options for the Cortex-M55 that check every pass.
pub fn options() -> Options {
    Options { verify_each: true, ..Options::for_target("cortex-m55") }
}

/// What lanec makes of `ir`.
pub fn compile(ir: impl AsRef<[u8]>, options: &Options) -> Vec<u8> {
    Compiler::default().compile(ir.as_ref(), options).unwrap_or_else(|error| panic!("{error}")).bytes
}

/// The assembly text for `ir`.
pub fn assembly(ir: &str, options: &Options) -> String {
    String::from_utf8(compile(ir, &Options { emit: Emit::Assembly, ..options.clone() })).unwrap()
}

impl Board {
    /// A board, unless a tool that it needs is missing.
    pub fn new(abi: FloatAbi) -> Option<Board> {
        let board = (!TOOLS.into_iter().any(lanec_ir::testing::lacks))
            .then(|| Board { folder: tempfile::tempdir().unwrap(), abi })?;
        board.clang_object("start.c", include_str!("../board/start.c"), &["-O1"]);
        Some(board)
    }

    /// Writes a file, and gives its path.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.folder.path().join(name);
        std::fs::write(&path, contents).unwrap();
        path
    }

    /// Runs a tool that must succeed, and gives what it prints.
    pub fn tool(&self, name: &str, prepare: impl FnOnce(&mut Command) -> &mut Command) -> String {
        let output = prepare(Command::new(name).current_dir(&self.folder)).output().unwrap();
        assert!(output.status.success(), "{name}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    fn clang(&self, name: &str, source: &str, flags: &[&str], mode: &[&str]) -> String {
        let target = ["--target=thumbv8.1m.main-none-eabi", "-mcpu=cortex-m55", "-fshort-enums", "-w", self.abi.flag()];
        let source = self.write(name, source);
        self.tool("clang-22", |clang| clang.args(target).args(["-I", SUPPORT]).args(flags).args(mode).arg(source))
    }

    /// The LLVM IR of the C or C++ file `name`.
    pub fn clang_ir(&self, name: &str, source: &str, flags: &[&str]) -> String {
        self.clang(name, source, flags, &["-S", "-emit-llvm", "-o", "-"])
    }

    /// The object that clang's own back end makes.
    pub fn clang_object(&self, name: &str, source: &str, flags: &[&str]) -> PathBuf {
        let object = format!("{name}.o");
        self.clang(name, source, flags, &["-c", "-o", &object]);
        object.into()
    }

    /// The object that lanec makes.
    pub fn object(&self, name: &str, ir: &str, options: &Options) -> PathBuf {
        self.write(&format!("{name}.lanec.o"), compile(ir, options))
    }

    /// The object that `llvm-mc` makes of `text`.
    pub fn assemble(&self, name: &str, text: &str) -> PathBuf {
        let (text, object) = (self.write(&format!("{name}.s"), text), format!("{name}.mc.o"));
        self.tool("llvm-mc-22", |mc| {
            mc.args(["-triple=thumbv8.1m.main-none-eabi", "-filetype=obj", "-o", &object]).arg(text)
        });
        object.into()
    }

    /// Links `objects` with GNU `ld`, newlib and libgcc, and gives the path of the program.
    pub fn link(&self, objects: &[PathBuf]) -> PathBuf {
        let flags =
            ["-mthumb", "-march=armv8-m.main+fp.dp", "-nostartfiles", "--specs=nosys.specs", "-Wl,--gc-sections"];
        let script = Path::new(SUPPORT).join("link.ld");
        self.tool("arm-none-eabi-gcc", |gcc| {
            gcc.args(flags)
                .arg(self.abi.flag())
                .arg("-T")
                .arg(script)
                .arg("start.c.o")
                .args(objects)
                .args(["-lm", "-o", "program"])
        });
        self.folder.path().join("program")
    }

    /// The bytes that the linked `objects` load, but for the vectors.
    pub fn image(&self, objects: &[PathBuf]) -> Vec<u8> {
        let program = self.link(objects);
        self.tool("arm-none-eabi-objcopy", |copy| {
            copy.args(["-O", "binary", "-R", ".vectors"]).arg(program).arg("image")
        });
        std::fs::read(self.folder.path().join("image")).unwrap()
    }

    /// Links and runs `objects`, and gives what the program said: as an error, unless `main` returned 0.
    pub fn run(&self, objects: &[PathBuf]) -> Result<String, String> {
        let qemu = "60 qemu-system-arm -M mps3-an547 -nodefaults -nic none -display none -semihosting -kernel";
        let output = Command::new("timeout").args(qemu.split(' ')).arg(self.link(objects)).output().unwrap();
        let printed = String::from_utf8_lossy(&output.stderr);
        let said = printed.lines().filter(|line| !line.contains("warning:")).collect::<Vec<_>>().join("\n");
        if output.status.success() { Ok(said) } else { Err(format!("{}: {said}", output.status)) }
    }
}
