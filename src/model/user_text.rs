//! Words of the user's that a ledger event holds outside any document.

use std::{fmt, ops::Deref};

use serde::{Deserialize, Serialize};

/// A name or a label that came from the user's own text. A purge looks at every field of this type.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct UserText(String);

impl From<String> for UserText {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl From<&str> for UserText {
    fn from(text: &str) -> Self {
        Self(text.to_owned())
    }
}

impl Deref for UserText {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for UserText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
