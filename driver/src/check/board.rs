//! Running Arm objects on QEMU's Cortex-M55 board.
//!
//! One QEMU serves all of a thread's programs: its firmware, `monitor.c`, takes each through a pipe, calls it and
//! sends its memory back. GNU `ld` links each with newlib and libgcc first.

use crate::FloatAbi;
use lanec_launch::{Argument, Data, Launch, Outcome};
use object::{Object, ObjectSegment};
use std::{
    cell::RefCell,
    fs,
    io::{self, Read, Write},
    ops::Range,
    path::Path,
    process::{Child, ChildStdin, ChildStdout, Command, Stdio},
};

/// The programs that checking Arm code needs.
pub const ARM_TOOLS: [&str; 3] = [QEMU, COMPILER, LINKER];
const QEMU: &str = "qemu-system-arm";
const COMPILER: &str = "arm-none-eabi-gcc";
const LINKER: &str = "arm-none-eabi-ld";

/// Counting instructions makes the time limit the same on every host.
const QEMU_ARGUMENTS: &str = "-M mps3-an547 -nodefaults -nic none -display none -semihosting -icount shift=3 -kernel";
const MONITOR_ARGUMENTS: &str = "-O1 -mcpu=cortex-m55 -mfloat-abi=hard -ffreestanding -nostdlib monitor.c -o monitor \
    -Wl,-e,reset,--section-start=.vectors=0,-Ttext=0x400,-Tdata=0x20000000";
/// Nothing unwinds, so the routine that each function's table names need not bring in most of the C library.
/// libgcc has the conversions of half precision under names of its own.
const LINKER_ARGUMENTS: &str = "-N -S -z noexecstack --defsym=__aeabi_unwind_cpp_pr0=0 \
    --defsym=__aeabi_unwind_cpp_pr1=0 --defsym=__aeabi_h2f=__gnu_h2f_ieee --defsym=__aeabi_f2h=__gnu_f2h_ieee \
    --defsym=__aeabi_d2h=__gnu_d2h_ieee";

// Places in the board's DDR.
const CODE: u32 = 0x6000_0000;
const ARENA: u32 = 0x6400_0000;
const STACK: u32 = 0x7000_0000;

/// The bytes before and after each buffer, which must not change.
const GUARD: [u8; 64] = [0xc7; 64];
/// `s16` to `s31` and `r4` to `r11`.
const KEPT_REGISTERS: usize = 24;
/// What `LTPSIZE` holds outside a tail-predicated loop.
const NO_TAIL_PREDICATION: u32 = 4;
const MOST_ARGUMENTS: usize = 8;
const REGISTER_WORDS: usize = KEPT_REGISTERS + 1 + MOST_ARGUMENTS;
/// The number of the timer's exception.
const SYSTICK: u32 = 15;

/// Links `object`, and calls the function that `launch` names with its arguments.
pub(super) fn run(object: &[u8], abi: FloatAbi, launch: &Launch) -> io::Result<Outcome> {
    thread_local!(static BOARD: RefCell<Option<Board>> = const { RefCell::new(None) });
    let mut board = BOARD.take().map_or_else(Board::start, Ok)?;
    let outcome = board.link(object, abi, &launch.kernel).and_then(|image| board.call(&image, launch));
    // A program that goes wrong may have spoilt the firmware's state.
    BOARD.set(outcome.is_ok().then_some(board));
    outcome
}

struct Board {
    qemu: Child,
    input: ChildStdin,
    output: ChildStdout,
    /// The archives to link with, by [`FloatAbi`].
    libraries: [Vec<String>; 2],
}

/// A linked program, from [`CODE`] on.
struct Image {
    bytes: Vec<u8>,
    entry: u32,
}

/// Runs a tool in `folder`, and gives what it prints.
fn tool(folder: &Path, command: &mut Command) -> io::Result<String> {
    let name = command.get_program().display().to_string();
    let output = command.current_dir(folder).output().map_err(|error| cannot_run(&name, &error))?;
    if !output.status.success() {
        return Err(io::Error::other(String::from_utf8_lossy(&output.stderr).replace('\n', " ")));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

fn cannot_run(tool: &str, error: &io::Error) -> io::Error {
    io::Error::other(format!("cannot run `{tool}`: {error}"))
}

fn require(holds: bool, otherwise: &str) -> io::Result<()> {
    if holds { Ok(()) } else { Err(io::Error::other(otherwise)) }
}

impl Board {
    fn start() -> io::Result<Self> {
        let folder = tempfile::tempdir()?;
        let folder = folder.path();
        fs::write(folder.join("monitor.c"), include_str!("monitor.c"))?;
        let places = [format!("-DCODE={CODE}"), format!("-DARENA={ARENA}"), format!("-DSTACK={STACK}")];
        tool(folder, Command::new(COMPILER).args(MONITOR_ARGUMENTS.split_whitespace()).args(places))?;
        let libraries = |abi: &str| -> io::Result<Vec<String>> {
            let target = ["-mthumb", "-march=armv8-m.main+fp.dp", &format!("-mfloat-abi={abi}")];
            let find = |name| tool(folder, Command::new(COMPILER).args(target).arg(format!("-print-file-name={name}")));
            ["libm.a", "libc.a", "libgcc.a"].into_iter().map(find).collect()
        };
        let libraries = [libraries("softfp")?, libraries("hard")?];
        let mut command = Command::new(QEMU);
        command.args(QEMU_ARGUMENTS.split(' ')).arg(folder.join("monitor"));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut qemu = command.spawn().map_err(|error| cannot_run(QEMU, &error))?;
        let (input, output) = qemu.stdin.take().zip(qemu.stdout.take()).expect("both are piped");
        let mut board = Self { qemu, input, output, libraries };
        // Once a bare `bx lr` has run, QEMU has no more need of the folder.
        let empty = Image { bytes: vec![0x70, 0x47], entry: CODE + 1 };
        board.call(&empty, &Launch::linear("", 1, 1, Vec::new()))?;
        Ok(board)
    }

    fn link(&self, object: &[u8], abi: FloatAbi, entry: &str) -> io::Result<Image> {
        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join("program.o"), object)?;
        let mut linker = Command::new(LINKER);
        linker.args(LINKER_ARGUMENTS.split_whitespace()).arg(format!("-Ttext={CODE:#x}"));
        linker.args(["--require-defined", entry, "-e", entry, "program.o", "-("]);
        tool(folder.path(), linker.args(&self.libraries[abi as usize]).arg("-)"))?;
        let linked = fs::read(folder.path().join("a.out"))?;
        let file = object::File::parse(&*linked).map_err(io::Error::other)?;
        let mut bytes = Vec::new();
        for segment in file.segments().filter(|segment| segment.address() >= CODE.into()) {
            let (start, data) = (segment.address() as usize - CODE as usize, segment.data().map_err(io::Error::other)?);
            require(start as u64 + segment.size() <= (ARENA - CODE).into(), "the program is too large for the board")?;
            bytes.resize(bytes.len().max(start + segment.size() as usize), 0);
            bytes[start..][..data.len()].copy_from_slice(data);
        }
        Ok(Image { bytes, entry: file.entry() as u32 })
    }

    fn call(&mut self, image: &Image, launch: &Launch) -> io::Result<Outcome> {
        let (mut arena, arguments, places) = lay_out(launch)?;
        let mut registers: Vec<u32> = (0xdead_0001..).take(KEPT_REGISTERS).collect();
        registers.push(NO_TAIL_PREDICATION);
        registers.extend(arguments);
        registers.resize(REGISTER_WORDS, 0);
        let header = [image.entry, image.bytes.len() as u32, arena.len() as u32];
        let words: Vec<u8> = header.iter().chain(&registers).flat_map(|word| word.to_le_bytes()).collect();
        self.input.write_all(&[&words[..], &image.bytes, &arena].concat())?;
        match self.read_words::<3>()? {
            [0, ..] => {}
            [SYSTICK, ..] => return Err(io::Error::other("the program does not end")),
            [exception, pc, cause] => {
                return Err(io::Error::other(format!("exception {exception} at {pc:#x}, with CFSR {cause:#x}")));
            }
        }
        let after: [u32; REGISTER_WORDS] = self.read_words()?;
        self.output.read_exact(&mut arena)?;
        require(after[KEPT_REGISTERS] == NO_TAIL_PREDICATION, "tail predication is still on after the call")?;
        require(after[..] == registers, "a register that calls must keep has changed")?;
        let is_guarded =
            |place: &Range<usize>| arena[..place.start].ends_with(&GUARD) && arena[place.end..].starts_with(&GUARD);
        require(places.iter().flatten().all(is_guarded), "a store went outside its buffer")?;
        let buffer = |(argument, place): (&Argument, Option<Range<usize>>)| match argument {
            Argument::Buffer(data) => Some(Data { element: data.element, bytes: arena[place?].to_vec() }),
            _ => None,
        };
        Ok(Outcome { args: launch.args.iter().zip(places).map(buffer).collect(), instructions: 0, cycles: None })
    }

    fn read_words<const N: usize>(&mut self) -> io::Result<[u32; N]> {
        let mut words = [[0; 4]; N];
        self.output
            .read_exact(words.as_flattened_mut())
            .map_err(|_| io::Error::other("the processor has locked up"))?;
        Ok(words.map(u32::from_le_bytes))
    }
}

impl Drop for Board {
    fn drop(&mut self) {
        let _ = self.qemu.kill().and_then(|()| self.qemu.wait());
    }
}

/// Where an argument's buffer lies in the arena.
type Place = Option<Range<usize>>;

/// The contents of the arena, the word of each argument, and the place of each.
fn lay_out(launch: &Launch) -> io::Result<(Vec<u8>, Vec<u32>, Vec<Place>)> {
    let (mut arena, mut words, mut places) = (Vec::new(), Vec::new(), Vec::new());
    for argument in &launch.args {
        let (word, place) = match argument {
            Argument::Buffer(data) => {
                let start = arena.len().next_multiple_of(GUARD.len()) + GUARD.len();
                arena.resize(start, GUARD[0]);
                arena.extend(data.bytes.iter().chain(&GUARD));
                (Some(ARENA + start as u32), Some(start..start + data.bytes.len()))
            }
            Argument::Value(data) => (data.bytes[..].try_into().ok().map(u32::from_le_bytes), None),
            Argument::Null => (Some(0), None),
            Argument::Local(_) => (None, None),
        };
        words.extend(word);
        places.push(place);
    }
    let fits = words.len() == places.len() && words.len() <= MOST_ARGUMENTS && arena.len() < (ARENA - CODE) as usize;
    require(fits, "the board takes up to 8 pointers and 32-bit integers, and buffers of under 64 MiB")?;
    Ok((arena, words, places))
}
