//! How a later statement bears on an earlier one.

/// The greater is the closer. A number is the chance in percent, or without vectors the number of shared terms.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Bearing {
    /// It may have changed or closed it.
    Perhaps(usize),
    /// It is about the same matter, and gives another value or reports the work done.
    Ends(usize),
    /// It names the earlier value as the one that it replaces.
    NamesIt,
}

impl Bearing {
    pub(super) fn doubted(self) -> Self {
        match self {
            Self::Perhaps(closeness) | Self::Ends(closeness) => Self::Perhaps(closeness),
            Self::NamesIt => Self::Perhaps(usize::from(u8::MAX)),
        }
    }
}
