//! Reading compiled pages, and accounting for them.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use anyhow::{Result, ensure};
use jiff::Timestamp;
use rayon::prelude::*;

use super::{
    Engine,
    knowing::build,
    library::{Built, Edition, render},
};
use crate::{
    compile::{Input, Knowledge, View},
    model::Advice,
    pages::{compiled, count},
};

/// How long after the start of an import a page still waits for it.
const PATIENCE: Duration = Duration::from_secs(4);

const LONGEST_START: Duration = Duration::from_secs(120);

impl Engine {
    /// Whether [`Self::await_knowledge`] would have anything to wait for.
    pub fn is_compiling(&self) -> bool {
        self.shared.mailbox.pending() + self.shared.pace.pending() > 0
    }

    /// Waits until the writes noted so far are in the pages, unless they are behind a long import.
    pub fn await_knowledge(&self) {
        self.shared.mailbox.flush(super::BARRIER);
        // Until what the ledger held at the start is loaded, there is nothing to show that would be true.
        while !self.shared.pace.wait(PATIENCE)
            && self.shared.started.elapsed() < LONGEST_START
            && self.shared.pace.is_starting()
        {
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    /// The knowledge, once it has all that was written so far, however long that takes.
    pub(super) fn settled(&self) -> Arc<Edition> {
        self.shared.mailbox.flush(LONGEST_START);
        self.shared.pace.wait(Duration::from_secs(3600));
        self.edition()
    }

    pub fn edition(&self) -> Arc<Edition> {
        self.shared.library.edition()
    }

    /// The page at a path, or the listing of a folder if the path ends with `/`.
    pub fn built(&self, path: &str) -> Result<Option<Arc<Built>>> {
        let is_new = self.shared.library.kept(path).is_none();
        let was_saved = is_new && self.shared.library.times.lock().is_saved();
        let built = self.shared.library.get(path)?;
        if was_saved && built.is_some() {
            self.shared.pace.nudge();
        }
        Ok(built)
    }

    /// What a page was built from, a line each.
    pub fn why(&self, path: &str) -> Result<Vec<String>> {
        let missing = || {
            Advice::new(
                format!("{path} is not a compiled page"),
                "give one such as wiki/index.md; `skc status PATH` explains a source",
            )
        };
        let (built, edition) = (self.built(path)?.ok_or_else(missing)?, self.edition());
        let knowledge = &edition.knowledge;
        let (mut documents, mut linked, mut others) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
        for input in &built.inputs {
            match *input {
                Input::Entity(key) => {
                    documents.extend(knowledge.uses(key).into_iter().map(|(origin, _)| &origin.shown))
                }
                Input::Day(date) => documents.extend(knowledge.day(date).map(|(origin, _)| &origin.shown)),
                Input::Answers => documents.extend(
                    knowledge
                        .documents()
                        .filter(|(_, digest)| !digest.answers.is_empty())
                        .map(|(origin, _)| &origin.shown),
                ),
                Input::Name(name) => {
                    linked.extend(knowledge.entity(name).map(|entity| format!("the name of wiki/{}.md", entity.stem)))
                }
                Input::Roster => others.push("the names, types and sizes of all entities".to_owned()),
                Input::Facts => others.push("the facts of all entities".to_owned()),
                Input::Calendar => others.push("which days have anything".to_owned()),
                Input::Marks => documents.extend(knowledge.items().iter().map(|item| &item.origin.shown)),
                Input::Activity => others.push("where each project and conversation left off".to_owned()),
                Input::Attention => others.push("your pins and feedback".to_owned()),
                Input::Today => others.push("today's date".to_owned()),
            }
        }
        let is_about = |name: &str| {
            knowledge
                .entity(crate::model::NameKey::of(name))
                .is_some_and(|entity| built.inputs.contains(&Input::Entity(entity.key)))
        };
        let decisions = edition
            .catalog
            .decisions
            .iter()
            .filter(|decision| is_about(decision.subject()))
            .map(|decision| format!("your decision: {decision}"));
        let head = format!(
            "{path}: changed {}, built {}, from:",
            Timestamp::try_from(built.modified)?,
            Timestamp::try_from(built.built)?
        );
        let inputs = documents.into_iter().cloned().chain(decisions).chain(others).chain(linked);
        Ok([head].into_iter().chain(inputs.map(|input| format!("  {input}"))).collect())
    }

    /// Compares each page with that of a clean build from the ledger, and gives how many there are.
    pub fn verify(&self) -> Result<usize> {
        let (edition, clock) = (self.settled(), self.shared.clock);
        let all: Vec<_> = edition.catalog.documents().map(|(path, _)| path.clone()).collect();
        let clean = build(&self.shared, &edition.catalog, Default::default(), &all)?;
        let text = |knowledge: &Knowledge, path: &str| render(&View::new(knowledge, clock), path);
        let mut paths: Vec<String> = compiled::TOP.map(str::to_owned).into();
        let mut at = 0;
        while let Some(path) = paths.get(at).cloned() {
            let listing = path.ends_with('/').then(|| text(&clean, &path)).flatten().unwrap_or_default();
            paths.extend(listing.lines().map(|name| format!("{path}{name}")));
            at += 1;
        }
        let differs = |path: &&String| {
            let shown = self
                .shared
                .library
                .kept(path)
                .map(|built| built.text.to_string())
                .or_else(|| text(&edition.knowledge, path));
            shown != text(&clean, path)
        };
        let wrong: Vec<&String> = paths.par_iter().filter(differs).collect();
        ensure!(
            wrong.is_empty() || self.edition().number == edition.number,
            Advice::new("the store changed while it was checked", "run it again when nothing is being written")
        );
        ensure!(
            wrong.is_empty(),
            Advice::new(
                format!(
                    "{} from a clean build, such as {}",
                    count(wrong.len(), "page") + if wrong.len() == 1 { " differs" } else { " differ" },
                    wrong[0]
                ),
                "`skc rebuild`; and please report it, since it is a bug"
            )
        );
        Ok(paths.iter().filter(|path| !path.ends_with('/')).count())
    }
}
