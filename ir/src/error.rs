//! Where things come from, and what can go wrong with them.

/// A place in the input, as a byte offset. Every instruction keeps that of the one it was made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Origin(u32);

impl Origin {
    /// No place.
    pub const UNKNOWN: Self = Self(u32::MAX);

    /// The place `offset` bytes into the input; unknown from 4 GiB on.
    #[inline]
    pub fn at(offset: usize) -> Self {
        u32::try_from(offset).map_or(Self::UNKNOWN, Self)
    }

    /// How many bytes into the input it is.
    pub fn offset(self) -> Option<usize> {
        (self != Self::UNKNOWN).then_some(self.0 as usize)
    }
}

impl Default for Origin {
    fn default() -> Self {
        Self::UNKNOWN
    }
}

/// Why an input was turned down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// It cannot be read.
    Syntax,
    /// It breaks a rule of the IR.
    Invalid,
    /// It is right, but the target or this compiler cannot do it.
    Unsupported,
    /// It is past a stated limit.
    Limit,
    /// A pass was given a function of a stage that it does not work on.
    Stage,
}

/// An error with its place and cause.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", .0.message)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    origin: Origin,
    message: String,
}

/// What readers and passes return.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// An error at `origin`. The message starts in lower case and has no full stop.
    #[cold]
    pub fn new(kind: ErrorKind, origin: Origin, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, origin, message: message.into() }))
    }

    /// An [`ErrorKind::Syntax`] error.
    pub fn syntax(origin: Origin, message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Syntax, origin, message)
    }

    /// An [`ErrorKind::Invalid`] error.
    pub fn invalid(origin: Origin, message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, origin, message)
    }

    /// An [`ErrorKind::Unsupported`] error.
    pub fn unsupported(origin: Origin, message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unsupported, origin, message)
    }

    /// An [`ErrorKind::Limit`] error.
    pub fn limit(origin: Origin, message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Limit, origin, message)
    }

    /// Its kind.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Its place.
    pub fn origin(&self) -> Origin {
        self.0.origin
    }

    /// The same error, at `origin` if it had no place.
    pub fn or_at(mut self, origin: Origin) -> Self {
        if self.0.origin == Origin::UNKNOWN {
            self.0.origin = origin;
        }
        self
    }
}
