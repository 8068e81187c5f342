//! Decides whether documents say enough about a name for it to have a page.

use crate::{
    extract::{self, Standing, Usage},
    knowledge::origin::Use,
};

/// A name that is only capitalised or linked recurs once this many documents speak of it.
const LEAST_DOCUMENTS: usize = 2;
/// A linked phrase of several words that is no proper name needs more documents than a single word does.
const LEAST_DOCUMENTS_FOR_PHRASE: usize = 3;
/// One document is enough if it writes the name this many times as only a name is written.
const LEAST_REPEATS: u16 = 3;
/// Fewer repeats are enough if the name finder also takes it for a name.
const LEAST_REPEATS_IF_RECOGNISED: u16 = 2;

/// The support that a name needs depends on the strongest sign, in any document, that it is a name.
pub(super) fn deserves_page(name: &str, uses: &[Use]) -> bool {
    let has_facts = any_usage(uses, |usage| !usage.claims.is_empty());
    let is_alias = any_usage(uses, |usage| usage.alias_of.is_some());
    let meetings: usize = uses.iter().map(|(_, usage)| usage.meetings.len()).sum();
    if meetings >= LEAST_DOCUMENTS
        || any_usage(uses, |usage| usage.standing == Standing::Speaker && !usage.said.is_empty())
    {
        return true;
    }
    match uses.iter().map(|(_, usage)| usage.standing).max() {
        Some(standing @ (Standing::Title | Standing::Linked)) => {
            has_facts || title_or_link_deserves_page(name, standing, uses)
        }
        Some(Standing::Speaker) => has_facts || count_mentioning(uses, Standing::Passing) > 0,
        Some(Standing::Party) => true,
        Some(Standing::Proper) => {
            has_facts
                || is_alias
                || count_mentioning(uses, Standing::Proper) >= LEAST_DOCUMENTS
                || any_usage(uses, is_repeated)
        }
        Some(Standing::Passing) | None => has_facts && is_alias,
    }
}

/// Whether anything but the title or a heading of a meeting shows that the name is that of one thing.
pub(super) fn is_more_than_a_heading(uses: &[Use]) -> bool {
    any_usage(uses, |usage| match &usage.home {
        Some(home) if home.is_lasting => true,
        None if !usage.mentions.is_empty() => true,
        _ => usage.claims.iter().any(|claim| !claim.is_label || claim.is_change),
    })
}

/// Whether some note is about the name and has opening sentences to describe it with.
pub(super) fn has_opening(uses: &[Use]) -> bool {
    any_usage(uses, |usage| usage.home.as_ref().is_some_and(|home| !home.opening.is_empty()))
}

/// Judges a title or a link that has no facts. People link plain words and phrases in passing, so those need more
/// support than a proper name does.
fn title_or_link_deserves_page(name: &str, standing: Standing, uses: &[Use]) -> bool {
    let is_ordinary = name.to_lowercase().split(' ').all(extract::is_ordinary);
    let is_phrase = name.contains(' ');
    let is_proper = is_written_as_proper(uses, is_ordinary);
    if extract::is_action(name) && !is_proper {
        return false;
    }

    let linking_documents = count_mentioning(uses, Standing::Linked);
    let is_recurring = if is_proper {
        count_mentioning(uses, Standing::Proper) > 0
    } else if is_ordinary {
        has_opening(uses) && linking_documents >= LEAST_DOCUMENTS
    } else if is_phrase {
        linking_documents >= LEAST_DOCUMENTS_FOR_PHRASE
    } else {
        linking_documents >= LEAST_DOCUMENTS
    };
    let is_named_elsewhere = any_usage(uses, |usage| usage.home.is_none())
        && !is_ordinary
        && (!is_phrase || is_proper || linking_documents > 0);
    is_recurring || (standing == Standing::Title && has_opening(uses) && is_named_elsewhere)
}

/// Whether running text writes it as a proper name. A name made of ordinary words must be written so every time.
fn is_written_as_proper(uses: &[Use], is_ordinary: bool) -> bool {
    let spellings = || {
        uses.iter()
            .filter(|(_, usage)| matches!(usage.standing, Standing::Linked | Standing::Party | Standing::Proper))
            .map(|(_, usage)| &*usage.spelling)
    };
    spellings().any(extract::looks_proper) && (!is_ordinary || spellings().all(extract::looks_proper))
}

fn is_repeated(usage: &Usage) -> bool {
    let least = if usage.kind.is_some() { LEAST_REPEATS_IF_RECOGNISED } else { LEAST_REPEATS };
    usage.times >= least
}

/// Counts the uses that have a sentence about the name, and give it at least this standing.
fn count_mentioning(uses: &[Use], least: Standing) -> usize {
    uses.iter().filter(|(_, usage)| usage.standing >= least && !usage.mentions.is_empty()).count()
}

fn any_usage(uses: &[Use], predicate: impl Fn(&Usage) -> bool) -> bool {
    uses.iter().any(|(_, usage)| predicate(usage))
}
