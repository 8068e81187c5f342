//! Says which part of memory someone is to see, as the user has put it on a command line or in `config.toml`.

use std::{fmt, sync::LazyLock};

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::DocumentFilter;
use crate::{
    error::Error,
    formats::inert,
    model::{ScopeKey, ScopedPart},
};

const LONGEST_NAME: usize = 60;
/// A scope's key is the name of a folder.
const LONGEST_KEY: usize = 255;
const HOW_TO_WRITE: &str = "give filters such as in:SOURCE, project:NAME and tag:TAG, or the name of one scope";

/// A name is looked up whenever it is used, so a change of `config.toml` reaches all who have the scope.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "ScopeWords", into = "ScopeWords")]
pub(crate) enum Scope {
    Named(ScopeName),
    Given(ScopeDefinition),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct ScopeName(String);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "ScopeWords")]
pub(crate) struct ScopeDefinition {
    /// It has at least one filter.
    pub filter: DocumentFilter,
    /// Whether the user's rules for all projects come along.
    pub with_rules: bool,
}

/// A scope as it is written.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ScopeWords {
    pub only: Vec<String>,
    #[serde(default)]
    pub rules: bool,
}

/// A scope, and the name under which its holder writes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Access {
    pub scope: Scope,
    pub writer: String,
}

impl Access {
    /// For someone who is given no way to write.
    pub(crate) fn for_reading(scope: Scope) -> Self {
        Self { scope, writer: "(reader)".into() }
    }

    /// The writer's own part of the inbox, while its scope has this definition.
    pub(crate) fn part(&self, definition: &ScopeDefinition) -> Result<ScopedPart<'static>, Error> {
        let label = match &self.scope {
            Scope::Named(name) => name.to_string(),
            Scope::Given(_) => inert::folder_name(&definition.filter.to_string()),
        };
        let key = ScopeKey::new(&label, &definition.filter.projects);
        if key.as_str().len() > LONGEST_KEY {
            return Err(Error::invalid(
                "the names of the scope's projects are too long together",
                "use `in:` or `tag:`",
            ));
        }
        if self.writer.trim().is_empty() {
            return Err(Error::invalid("the author's name is empty", "give one with `--author`"));
        }
        Ok(ScopedPart { key, writer: inert::folder_name(&self.writer).into() })
    }
}

impl Scope {
    /// The arguments of a command that give this scope.
    pub(crate) fn arguments(&self) -> Vec<String> {
        let ScopeWords { only, rules } = self.clone().into();
        only.iter().map(|word| format!("--only={word}")).chain(rules.then(|| "--with-rules".into())).collect()
    }
}

impl TryFrom<ScopeWords> for Scope {
    type Error = Error;

    fn try_from(words: ScopeWords) -> Result<Self, Error> {
        match &words.only[..] {
            [name] if !name.contains(':') && words.rules => Err(Error::invalid(
                format!("only config.toml can give the scope {name} the user's rules"),
                format!("put `rules = true` under [scopes.{name}]"),
            )),
            [name] if !name.contains(':') => Ok(Self::Named(name.clone().try_into()?)),
            _ => Ok(Self::Given(words.try_into()?)),
        }
    }
}

impl From<Scope> for ScopeWords {
    fn from(scope: Scope) -> Self {
        match scope {
            Scope::Named(name) => Self { only: vec![name.0], rules: false },
            Scope::Given(ScopeDefinition { filter, with_rules }) => {
                Self { only: filter.parts().map(|(key, value)| format!("{key}:{value}")).collect(), rules: with_rules }
            }
        }
    }
}

impl TryFrom<ScopeWords> for ScopeDefinition {
    type Error = Error;

    fn try_from(words: ScopeWords) -> Result<Self, Error> {
        let mut filter = DocumentFilter::default();
        for part in words.only.iter().flat_map(|word| filters_in(word)) {
            let (key, value) = part.split_once(':').unwrap_or_default();
            let is_known = filter.add(&key.to_lowercase(), value.trim().trim_matches('"'));
            if !is_known || filter.parts().any(|(_, value)| value.is_empty()) {
                return Err(Error::invalid(format!("{part:?} is no filter of a scope"), HOW_TO_WRITE));
            }
        }
        if filter.parts().next().is_none() {
            return Err(Error::invalid("a scope needs at least one filter", HOW_TO_WRITE));
        }
        // The same filters in another order are the same scope.
        for values in [&mut filter.places, &mut filter.projects, &mut filter.tags] {
            values.sort();
            values.dedup();
        }
        Ok(Self { filter, with_rules: words.rules })
    }
}

/// One argument may hold several filters, as a query does. A value may have spaces in it, as in `in:My Vault`.
fn filters_in(word: &str) -> Vec<&str> {
    static NEXT_FILTER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i-u)\s(?:in|project|tag):").expect("a constant pattern"));
    let mut starts: Vec<usize> = vec![0];
    starts.extend(NEXT_FILTER.find_iter(word).map(|found| found.start()).filter(|&start| start > 0));
    starts.push(word.len());
    starts.windows(2).map(|pair| word[pair[0]..pair[1]].trim()).collect()
}

impl TryFrom<String> for ScopeName {
    type Error = Error;

    fn try_from(name: String) -> Result<Self, Error> {
        let is_plain = name.starts_with(char::is_alphanumeric)
            && name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c))
            && name.len() <= LONGEST_NAME;
        if is_plain {
            return Ok(Self(name));
        }
        Err(Error::invalid(format!("{name:?} is neither a filter nor the name of a scope"), HOW_TO_WRITE))
    }
}

impl fmt::Display for ScopeName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Display for ScopeDefinition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.filter, if self.with_rules { ", with the user's rules" } else { "" })
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named(name) => write!(f, "the scope {name}"),
            Self::Given(definition) => definition.fmt(f),
        }
    }
}
