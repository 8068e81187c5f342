//! Gathers the fixes of all conversations, so that each error appears once in each project.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::{contents::Knowledge, origin::Origin};
use crate::{
    extract::{Fix, Signature},
    model::{DocPath, Lines, NameKey},
};

/// The best account of how an error was fixed.
#[derive(Clone, Copy)]
pub(crate) struct KnownFix<'k> {
    pub origin: &'k Origin,
    pub fix: &'k Fix,
    /// How often the error has been fixed.
    pub times: usize,
}

impl KnownFix<'_> {
    pub(crate) fn project(&self) -> Option<NameKey> {
        self.origin.project.as_deref().map(NameKey::of)
    }

    /// A fix that is sure comes first, then one that shows what to write, then one that is explained, and then the later.
    fn merit(&self) -> impl Ord {
        let Fix { added_code, names_rule, passed_as, explanation, error, .. } = self.fix;
        (*names_rule, added_code.is_some() || passed_as.is_some(), explanation.is_some(), error.date)
    }
}

impl Knowledge {
    /// One fix for each error of each project, the latest first.
    pub(crate) fn fixes(&self) -> Vec<KnownFix<'_>> {
        let mut by_error: FxHashMap<(Option<NameKey>, Signature), Vec<KnownFix>> = FxHashMap::default();
        for known in self.every_fix() {
            by_error.entry((known.project(), known.fix.signature)).or_default().push(known);
        }
        let mut fixes: Vec<KnownFix> = by_error.into_values().filter_map(best_of).collect();
        fixes.sort_by_key(|known| (Reverse(known.fix.error.date), &known.origin.path, known.fix.error.lines));
        fixes
    }

    /// The best fix for an error within one project, among the conversations that `is_wanted` accepts.
    pub(crate) fn fix_for(
        &self,
        signature: Signature,
        project: Option<NameKey>,
        is_wanted: impl Fn(&DocPath) -> bool,
    ) -> Option<KnownFix<'_>> {
        let fits = |known: &KnownFix| {
            known.fix.signature == signature && known.project() == project && is_wanted(&known.origin.path)
        };
        best_of(self.every_fix().filter(fits).collect())
    }

    /// The fix for the failure that starts on one of these lines.
    pub(crate) fn fix_at(&self, path: &DocPath, Lines(first, last): Lines) -> Option<&Fix> {
        let fixes = &self.digest(path)?.work.as_ref()?.fixes;
        fixes.iter().find(|fix| (first..=last).contains(&fix.error.lines.0))
    }

    fn every_fix(&self) -> impl Iterator<Item = KnownFix<'_>> {
        self.with_fixes
            .values()
            .flat_map(|document| document.fixes.iter().map(|fix| KnownFix { origin: &document.origin, fix, times: 1 }))
    }
}

fn best_of(mut fixes: Vec<KnownFix>) -> Option<KnownFix> {
    // A conversation may be there twice, from its log and from a hook.
    fixes.sort_by_key(|known| (known.fix.error.date, &known.fix.error.text));
    fixes.dedup_by(|next, kept| next.fix.error.repeats(&kept.fix.error));
    let best = fixes.iter().max_by(|one, other| one.merit().cmp(&other.merit()))?;
    Some(KnownFix { times: fixes.len(), ..*best })
}
