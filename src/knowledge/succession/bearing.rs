//! How a later statement bears on an earlier one.

/// The greater is the closer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Bearing {
    /// It may have changed or closed it. The number tells how close the two are, and is mostly that of their shared terms.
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

    pub(super) fn closer_by(self, more: usize) -> Self {
        match self {
            Self::Perhaps(closeness) => Self::Perhaps(closeness + more),
            Self::Ends(closeness) => Self::Ends(closeness + more),
            Self::NamesIt => self,
        }
    }
}
