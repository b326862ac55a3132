//! `lanec compile` and `lanec opt`.

use crate::{
    arguments::{Compile, Format, Opt},
    failure::Failure,
    files,
    page::Recorder,
    report,
    watch::Watcher,
};
use indicatif::ProgressBar;
use lanec::{Compiler, Emit, FunctionStatistics, Options, Output, Pipeline, share_out};
use std::{
    collections::HashSet,
    fs, mem,
    num::NonZeroUsize,
    path::{Path, PathBuf},
    thread,
};

/// What is done with each input.
#[derive(Debug)]
pub struct Settings {
    pub options: Options,
    pub remarks: bool,
}

pub fn compile(arguments: &Compile) -> Result<(), Failure> {
    if arguments.stop_after.is_some() && arguments.emit != Format::Ir {
        return Err(Failure::usage("`--stop-after` needs `--emit ir`"));
    }
    arguments.inputs.iter().try_for_each(|input| keep_apart(input, &arguments.output))?;
    let pipeline = arguments.stop_after.iter().fold(Pipeline::default(), |pipeline, name| pipeline.stop_after(name));
    let mut options = Options {
        emit: arguments.emit.emit(),
        threads: arguments.threads.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get),
        statistics: arguments.stats.is_some() || arguments.html.is_some() || arguments.remarks,
        function_sections: arguments.function_sections,
        data_sections: arguments.data_sections,
        pipeline: arguments.skip.iter().fold(pipeline, |pipeline, name| pipeline.skip(name)),
        ..arguments.target.options()
    };
    let watcher = Watcher::attach(&arguments.watch, &mut options)?;
    let mut settings = Settings { options, remarks: arguments.remarks };
    let functions = match (&arguments.inputs[..], &arguments.html) {
        ([input], Some(html)) => {
            let recorder = Recorder::attach(&mut settings.options);
            let output = last_file(input, &arguments.output, &settings)?;
            files::write(html, recorder.page(input, &output).as_bytes())?;
            output.functions
        }
        (_, Some(_)) => return Err(Failure::usage("`--html` takes one input")),
        ([input], _) if !arguments.output.is_dir() => last_file(input, &arguments.output, &settings)?.functions,
        (inputs, _) => many_files(inputs, &arguments.output, arguments.emit, settings)?,
    };
    watcher.report();
    arguments.stats.as_ref().map_or(Ok(()), |path| files::write(path, report::statistics(&functions).as_bytes()))
}

pub fn opt(arguments: &Opt) -> Result<(), Failure> {
    let pipeline = Pipeline::default().only(&arguments.passes);
    let mut options = Options { emit: Emit::Ir, pipeline, ..arguments.target.options() };
    let watcher = Watcher::attach(&arguments.watch, &mut options)?;
    last_file(&arguments.input, &arguments.output, &Settings { options, remarks: false })?;
    watcher.report();
    Ok(())
}

fn one_file(
    compiler: &mut Compiler,
    input: &Path,
    output: &Path,
    Settings { options, remarks }: &Settings,
) -> Result<Output, Failure> {
    let bytes = files::read(input)?;
    let compiled = compiler.compile(&bytes, options).map_err(|error| Failure::compilation(input, &bytes, error))?;
    if *remarks {
        report::remarks(input, &bytes, &compiled.functions);
    }
    files::write(output, &compiled.bytes).map(|()| compiled)
}

/// Compiles the only file of this process, whose end frees the buffers faster than dropping them would.
pub fn last_file(input: &Path, output: &Path, settings: &Settings) -> Result<Output, Failure> {
    one_file(&mut mem::ManuallyDrop::new(Compiler::default()), input, output, settings)
}

/// Compiles each input into `folder`, a file to a thread. One that fails does not stop the others.
fn many_files(
    inputs: &[PathBuf],
    folder: &Path,
    format: Format,
    mut settings: Settings,
) -> Result<Vec<FunctionStatistics>, Failure> {
    let outputs = output_names(inputs, folder, format)?;
    fs::create_dir_all(folder).map_err(|error| Failure::file(folder, error))?;
    let threads = settings.options.threads.min(inputs.len());
    settings.options.threads /= threads;
    let progress = ProgressBar::new(inputs.len() as u64);
    let mut compilers: Vec<_> = (0..threads).map(|_| Compiler::default()).collect();
    let jobs: Vec<_> = inputs.iter().zip(&outputs).collect();
    let results = share_out(&mut compilers, &jobs, |compiler, (input, output)| {
        let output = one_file(compiler, input, output, &settings);
        progress.inc(1);
        output.map(|output| output.functions)
    });
    progress.finish_and_clear();
    let mut functions = Vec::new();
    let failures = results.into_iter().filter_map(|result| result.map(|more| functions.extend(more)).err());
    failures.reduce(Failure::and).map_or(Ok(functions), Err)
}

fn output_names(inputs: &[PathBuf], folder: &Path, format: Format) -> Result<Vec<PathBuf>, Failure> {
    let mut seen = HashSet::new();
    let name = |input: &PathBuf| {
        let name = input.file_name().filter(|_| !files::is_standard(input) && !files::is_standard(folder));
        let name = name.ok_or_else(|| Failure::usage("with several inputs, each must be a file and `-o` a folder"))?;
        let output = folder.join(name).with_extension(format.extension());
        if !seen.insert(output.clone()) {
            return Err(Failure::usage(format!("two inputs would both be written to {}", output.display())));
        }
        keep_apart(input, &output)?;
        Ok(output)
    };
    inputs.iter().map(name).collect()
}

pub fn keep_apart(input: &Path, output: &Path) -> Result<(), Failure> {
    if input.file_name() == output.file_name()
        && fs::canonicalize(output).is_ok_and(|output| fs::canonicalize(input).is_ok_and(|input| input == output))
    {
        return Err(Failure::usage(format!("{} would be overwritten by its own output", input.display())));
    }
    Ok(())
}
