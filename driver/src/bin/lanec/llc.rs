//! `lanec llc`: the options that build scripts give llc, as llc spells them.

use crate::{compile, failure::Failure, files};
use lanec::{Emit, FloatAbi, Options};
use std::{ffi::OsString, num::NonZeroUsize, path::PathBuf, thread};

const HELP: &str = "Usage: lanec llc [-O0..3] [-mtriple=T] [-mcpu=C] [-mattr=+a,-b] [-filetype=asm|obj] \
    [-float-abi=default|soft|hard] [-function-sections] [-data-sections] [-relocation-model=static] [-o OUTPUT] [INPUT]\n";

pub fn run(arguments: &[OsString]) -> Result<(), Failure> {
    let threads = thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let mut options = Options { emit: Emit::Assembly, threads, ..Options::default() };
    let (mut arguments, mut input, mut output) = (arguments.iter(), None, None);
    while let Some(argument) = arguments.next() {
        let Some(option) = argument.to_str().filter(|text| text.starts_with('-') && *text != "-") else {
            if input.replace(PathBuf::from(argument)).is_some() {
                return Err(Failure::usage("`lanec llc` takes one input"));
            }
            continue;
        };
        let option = option.trim_start_matches('-');
        let (name, joined) = option.split_once('=').map_or((option, None), |(name, value)| (name, Some(value.into())));
        let value = || {
            joined
                .or_else(|| arguments.next().cloned())
                .ok_or_else(|| Failure::usage(format!("`-{name}` needs a value")))
        };
        match name {
            "help" | "h" => return files::print(HELP.as_bytes()),
            "o" => output = Some(PathBuf::from(value()?)),
            "O0" | "O1" | "O2" | "O3" | "disable-verify" => {}
            "function-sections" => options.function_sections = is_on(option)?,
            "data-sections" => options.data_sections = is_on(option)?,
            "O" | "mtriple" | "mcpu" | "mattr" | "filetype" | "float-abi" | "relocation-model" => {
                set(&mut options, name, &value()?.to_string_lossy())?;
            }
            _ => return Err(Failure::usage(format!("`lanec llc` has no option `-{name}`\n{}", HELP.trim_end()))),
        }
    }
    let input = input.unwrap_or("-".into());
    let beside = || input.with_extension(if options.emit == Emit::Object { "o" } else { "s" });
    let output = output.unwrap_or_else(|| if files::is_standard(&input) { input.clone() } else { beside() });
    compile::keep_apart(&input, &output)?;
    compile::last_file(&input, &output, &compile::Settings { options, remarks: false }).map(drop)
}

fn is_on(switch: &str) -> Result<bool, Failure> {
    match switch.split_once('=') {
        None | Some((_, "true" | "1")) => Ok(true),
        Some((_, "false" | "0")) => Ok(false),
        Some((name, _)) => Err(Failure::usage(format!("`-{name}` is true or false"))),
    }
}

fn set(options: &mut Options, name: &str, value: &str) -> Result<(), Failure> {
    match (name, value) {
        ("O", "0" | "1" | "2" | "3") | ("relocation-model", "static") => {}
        ("mtriple", _) => options.triple = Some(value.to_owned()),
        ("mcpu", _) => options.target = Some(value.to_owned()),
        ("mattr", _) => options.features = format!("{},{value}", options.features),
        ("filetype", "asm") => options.emit = Emit::Assembly,
        ("filetype", "obj") => options.emit = Emit::Object,
        ("float-abi", "default") => options.float_abi = None,
        ("float-abi", "soft") => options.float_abi = Some(FloatAbi::Soft),
        ("float-abi", "hard") => options.float_abi = Some(FloatAbi::Hard),
        _ => return Err(Failure::usage(format!("`-{name}={value}` is not supported"))),
    }
    Ok(())
}
