//! The command line.

use clap::{Args, Parser, Subcommand, ValueEnum};
use lanec::{Emit, Options};
use std::{ffi::OsString, num::NonZeroUsize, path::PathBuf};

/// A fast compiler back end for AMD GPUs, R600 and Arm Helium.
#[derive(Debug, Parser)]
#[command(name = "lanec", version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Compile LLVM IR, SPIR-V or .lir to an object
    Compile(Compile),
    /// Run chosen passes, and print the result as .lir
    Opt(Opt),
    /// Compile with the options of llc, as llc spells them
    #[command(disable_help_flag = true)]
    Llc {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Run a GPU kernel on a simulator, or its IR on the interpreter
    Run(Run),
    /// Print the instructions of a GPU object
    Disassemble(Disassemble),
    /// Compare compiled kernels on a simulator with their IR on the interpreter
    #[cfg(feature = "check")]
    Check(crate::check::Check),
    /// Shrink a kernel that fails `lanec check`
    #[cfg(feature = "check")]
    Reduce(crate::check::Reduce),
    /// List a target's passes in the order in which they run
    Passes {
        /// The processor; without one, only the passes that need none
        #[arg(long)]
        target: Option<String>,
    },
    /// List the rules of the generic combiner, and of a target's
    Rules {
        /// The processor; without one, the rules of every target
        #[arg(long)]
        target: Option<String>,
    },
    /// List the processors
    Targets,
    /// Print a script that completes lanec's arguments in a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Debug, Args)]
pub struct Compile {
    /// The files to compile, or - for standard input
    #[arg(required = true, value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// The file to write, or - for standard output; for several inputs, a folder
    #[arg(short, long)]
    pub output: PathBuf,
    /// What to write
    #[arg(long, value_enum, default_value_t = Format::Obj)]
    pub emit: Format,
    /// Write each function's figures to this file, as JSON
    #[arg(long, value_name = "FILE")]
    pub stats: Option<PathBuf>,
    /// Arm: print what became of each loop, and why, to standard error
    #[arg(long)]
    pub remarks: bool,
    /// Write a page that shows each function after each pass
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// The most threads to use [default: one for each core]
    #[arg(short = 'j', long)]
    pub threads: Option<NonZeroUsize>,
    /// Arm: give each function a section of its own
    #[arg(long)]
    pub function_sections: bool,
    /// Arm: give each variable a section of its own
    #[arg(long)]
    pub data_sections: bool,
    #[command(flatten)]
    pub target: Target,
    #[command(flatten)]
    pub watch: Watch,
    /// Leave out these passes
    #[arg(long, value_name = "PASSES", value_delimiter = ',', help_heading = "Passes")]
    pub skip: Vec<String>,
    /// With --emit ir: stop after this pass
    #[arg(long, value_name = "PASS", help_heading = "Passes")]
    pub stop_after: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// An ELF object
    Obj,
    /// Assembly text
    Asm,
    /// The .lir text that the last pass leaves
    Ir,
}

impl Format {
    pub fn emit(self) -> Emit {
        match self {
            Self::Obj => Emit::Object,
            Self::Asm => Emit::Assembly,
            Self::Ir => Emit::Ir,
        }
    }

    pub fn extension(self) -> &'static str {
        match self {
            Self::Obj => "o",
            Self::Asm => "s",
            Self::Ir => "lir",
        }
    }
}

#[derive(Debug, Args)]
pub struct Opt {
    /// The file to read, or - for standard input
    pub input: PathBuf,
    /// The passes to run, in this order; with none, the input is only translated
    #[arg(long, value_delimiter = ',')]
    pub passes: Vec<String>,
    /// The file to write
    #[arg(short, long, default_value = "-")]
    pub output: PathBuf,
    #[command(flatten)]
    pub target: Target,
    #[command(flatten)]
    pub watch: Watch,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Target")]
pub struct Target {
    /// The processor; see `lanec targets` [default: the input's target-cpu]
    #[arg(long)]
    pub target: Option<String>,
    /// Features to add or take away, such as +cumode,-mve
    #[arg(long, allow_hyphen_values = true, value_delimiter = ',')]
    pub features: Vec<String>,
    /// The most vector registers that a GPU kernel may use
    #[arg(long, value_name = "N")]
    pub max_vgprs: Option<u32>,
    /// The most scalar registers that an AMDGPU kernel may use
    #[arg(long, value_name = "N")]
    pub max_sgprs: Option<u32>,
    /// The entry point to compile, where a module has several
    #[arg(long, value_name = "NAME", help_heading = "SPIR-V")]
    pub entry: Option<String>,
    /// Set a specialisation constant; may be given many times
    #[arg(long, value_name = "ID=VALUE", value_parser = specialisation, help_heading = "SPIR-V")]
    pub spec: Vec<(u32, String)>,
}

impl Target {
    pub fn options(&self) -> Options {
        Options {
            target: self.target.clone(),
            features: self.features.join(","),
            max_vgprs: self.max_vgprs,
            max_sgprs: self.max_sgprs,
            entry: self.entry.clone(),
            specialisations: self.spec.clone(),
            ..Options::default()
        }
    }
}

fn specialisation(text: &str) -> Result<(u32, String), &'static str> {
    let parts = text.split_once('=').and_then(|(id, value)| Some((id.parse().ok()?, value.to_owned())));
    parts.ok_or("expected a constant's number, `=` and a value, such as 0=64")
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Passes")]
pub struct Watch {
    /// Print each function after these passes, or after `all`, to standard error
    #[arg(long, value_name = "PASSES", value_delimiter = ',')]
    pub print_after: Vec<String>,
    /// Print only the function of this name
    #[arg(long, value_name = "NAME", requires = "print_after")]
    pub print_function: Option<String>,
    /// Print the time that each pass took, and the instructions that it left, to standard error
    #[arg(long)]
    pub time_passes: bool,
    /// Verify the IR, and check the register assignment, after each pass
    #[arg(long)]
    pub verify_each: bool,
}

#[derive(Debug, Args)]
pub struct Run {
    /// An AMDGPU or R600 object; or IR, which is compiled first
    pub input: PathBuf,
    /// The JSON file that names the kernel and gives its sizes and arguments
    #[arg(long, value_name = "FILE")]
    pub launch: PathBuf,
    /// Run the IR on the interpreter, without compiling it
    #[arg(long)]
    pub interpret: bool,
    /// With --interpret: run the passes up to this one first
    #[arg(long, value_name = "PASS", requires = "interpret")]
    pub stop_after: Option<String>,
    /// With --interpret: the lanes of a wave
    #[arg(long, value_name = "N", default_value_t = 32, value_parser = clap::value_parser!(u32).range(1..=64))]
    pub wave_size: u32,
    /// Give up after this many instructions
    #[arg(long, value_name = "N", default_value_t = lanec_launch::Steps::DEFAULT_LIMIT)]
    pub max_steps: u64,
    #[command(flatten)]
    pub target: Target,
}

#[derive(Debug, Args)]
pub struct Disassemble {
    /// An AMDGPU or R600 object
    pub object: PathBuf,
}
