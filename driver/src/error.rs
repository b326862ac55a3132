//! Why a compilation fails.

/// Why a compilation failed.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The input is wrong, or uses something that is not supported. The error knows where.
    #[error(transparent)]
    Input(#[from] lanec_ir::Error),
    /// The options are wrong.
    #[error("{0}")]
    Usage(String),
    /// A pass panicked or broke a rule of the IR. Unless the pass is the caller's, that is a bug in lanec.
    #[error("internal error in `{pass}` on `{function}`: {message}")]
    Internal {
        /// The name of the pass.
        pass: &'static str,
        /// The name of the function.
        function: String,
        /// What went wrong.
        message: String,
    },
}

/// What the compiler returns.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// The [`Error::Usage`] that there is no `kind` called `name`, which offers the nearest of the `known` ones.
    pub fn unknown_name<'a>(kind: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        Self::Usage(match known.into_iter().min_by_key(|known| strsim::damerau_levenshtein(name, known)) {
            Some(nearest) => format!("there is no {kind} called `{name}`; the nearest is `{nearest}`"),
            None => format!("there is no {kind} called `{name}`"),
        })
    }
}
