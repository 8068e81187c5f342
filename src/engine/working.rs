//! What an agent asks for in its working day: a brief, to remember, and to say what was worth remembering.

use std::{
    collections::BTreeMap,
    io::{ErrorKind, Write},
};

use anyhow::{Context, Result, bail, ensure};

use super::Engine;
use crate::{
    compile::{Item, Knowledge, View},
    formats::{inert, periods},
    model::{Advice, Decision, DocPath, FactId, Hash, NameKey, ProjectFolder, speakers},
    pages::{self, count, patterns::Act},
    store::Change,
};

pub const LONGEST_NOTE: usize = 1 << 20;
/// Naming an entity or a note stands for no more of its facts than this.
const MOST_TARGETS: usize = 50;

impl Engine {
    /// The name of a project. `here` is the caller's working folder, which tells which of several namesakes `name` is.
    pub fn project_name(&self, name: Option<&str>, here: Option<&ProjectFolder>) -> Option<String> {
        let here = here.filter(|here| name.is_none_or(|name| NameKey::of(name) == NameKey::of(&here.name)));
        here.map(|here| self.shared.projects.name_of(here)).or(name.map(str::to_owned))
    }

    /// The brief of a project. If nothing is known of it, that is the brief of all memory, unless a namesake's rules would
    /// be mistaken for its own there.
    pub fn brief(&self, name: Option<&str>, here: Option<&ProjectFolder>) -> Result<String> {
        let edition = self.edition();
        let project = |name: &str| edition.knowledge.project(NameKey::of(name));
        let name = self.project_name(name, here);
        let path = match name.as_deref().map(|name| (name, project(name))) {
            Some((_, Some(known))) => pages::project::path_of(known),
            Some((name, None)) if here.is_some_and(|here| here.name != name) => {
                return Ok(pages::project::of_unknown(&View::new(&edition.knowledge, self.shared.clock), name));
            }
            _ => "MEMORY.md".into(),
        };
        Ok(self.built(&path)?.map(|page| page.text.to_string()).unwrap_or_default())
    }

    /// Like [`Self::project_name`], for a note that is about to name the project.
    pub fn claim_project(&self, name: &str, here: Option<&ProjectFolder>) -> String {
        let here = here.filter(|here| NameKey::of(name) == NameKey::of(&here.name));
        here.map_or_else(|| name.to_owned(), |here| self.shared.projects.claim(here))
    }

    /// Writes a new note into the inbox, in its author's folder, and gives its path.
    pub fn remember(&self, text: &str, author: &str, project: Option<&str>) -> Result<DocPath> {
        ensure!(!text.trim().is_empty(), Advice::new("there is nothing to remember", "give some text"));
        ensure!(
            text.len() <= LONGEST_NOTE,
            Advice::new(
                format!("the text is longer than {} MiB", LONGEST_NOTE >> 20),
                "write a file into inbox/ instead"
            )
        );
        ensure!(!text.contains('\0'), Advice::new("the text holds a NUL", "give plain text"));
        self.check_not_purged(text)?;
        let field =
            project.map(|project| format!("project: {}\n", serde_json::Value::from(project))).unwrap_or_default();
        let note = match text.strip_prefix("---\n") {
            _ if field.is_empty() => text.to_owned(),
            Some(rest) => format!("---\n{field}{rest}"),
            None => format!("---\n{field}---\n{text}"),
        };
        let now = jiff::tz::TimeZone::system().to_datetime(self.shared.clock.now());
        let name = format!("{} {}.md", now.strftime(DocPath::TIME_IN_NAME), Hash::of(&note).short());
        let path = DocPath::new(DocPath::REMEMBERED).join(&inert::file_stem(author)).join(&name);
        let on_disk = self.layout().inbox().join(path.relative());
        let folder = on_disk.parent().unwrap_or(&on_disk);

        let write = || {
            crate::store::create_parents(self.layout().root(), path.as_str().as_ref())?;
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            writeln!(file, "{}", note.trim_end())?;
            file.persist_noclobber(&on_disk).map(drop).map_err(|failure| failure.error)
        };
        // The same text in the same second is a retry.
        write()
            .or_else(|error| if error.kind() == ErrorKind::AlreadyExists { Ok(()) } else { Err(error) })
            .context("writing the note")?;
        self.touched(&on_disk);
        Ok(path)
    }

    /// `target` is a prefix of an id, an entity or its page, or a document.
    pub fn pin(&self, target: &str, document: Option<DocPath>, pinned: bool) -> Result<String> {
        let targets = targets(&self.edition().knowledge, target, document)?;
        let said = format!("{} {}.", if pinned { "Pinned" } else { "Unpinned" }, count(targets.len(), "item"));
        self.record(vec![Change::Decide(
            targets.into_iter().map(|(id, subject)| Decision::Pin { subject, id, pinned }).collect(),
        )])
        .map(|()| said)
    }

    pub fn feedback(&self, target: &str, document: Option<DocPath>, useful: bool) -> Result<String> {
        let knowledge = &self.edition().knowledge;
        let targets = targets(knowledge, target, document)?;
        let said = format!("Marked {} as {}.", count(targets.len(), "item"), if useful { "useful" } else { "wrong" });
        let on = self.shared.clock.today();
        let mut decisions = Vec::new();
        for (id, subject) in targets {
            for (id, stated_in) in
                statements(knowledge, id, &subject).into_iter().filter(|(own, _)| !useful || *own == id)
            {
                let stated_in = if useful { Vec::new() } else { stated_in };
                decisions.push(Decision::Feedback { subject: subject.clone(), id, useful, on, stated_in });
            }
        }
        self.record(vec![Change::Decide(decisions)]).map(|()| said)
    }

    pub fn patterns(&self, when: &str) -> Result<String> {
        let unreadable = || {
            Advice::new(format!("{when:?} names no period"), "try \"this week\", \"last month\", yesterday or 2026-03")
        };
        let (period, snapshot) =
            (periods::parse(when, self.shared.clock.today()).ok_or_else(unreadable)?, self.snapshot());
        let is_act = |path: &DocPath, speaker: &str| {
            path.is_history() || speaker == speakers::SHELL || speaker == speakers::TOOL
        };
        let act = |(entry, passage): (&crate::search::Entry, crate::model::Passage)| Act {
            speaker: passage.speaker.unwrap_or_default(),
            text: passage.text,
            date: passage.date,
            project: entry.metadata.projects.first().cloned(),
        };
        Ok(pages::patterns::page(
            period,
            &snapshot.index.turns(period, is_act)?.into_iter().map(act).collect::<Vec<_>>(),
        ))
    }
}

/// The documents that state a fact or an item, by each id that it has in them. An alias gives a fact more than one.
fn statements(knowledge: &Knowledge, id: FactId, subject: &str) -> BTreeMap<FactId, Vec<Hash>> {
    let mut found = BTreeMap::from([(id, Vec::new())]);
    let facts = knowledge.entity(NameKey::of(subject)).into_iter().flat_map(|entity| &entity.facts);
    for evidence in facts.filter(|fact| fact.id == id).flat_map(|fact| &fact.evidence) {
        found.entry(evidence.claim.id).or_default().push(evidence.origin.path.hash());
    }
    for (origin, _) in knowledge.documents().filter(|(_, digest)| digest.marks.iter().any(|mark| mark.id == id)) {
        found.entry(id).or_default().push(origin.path.hash());
    }
    found
}

/// The facts, decisions, lessons and tasks that the user means, each with its entity's name if it has one.
fn targets(knowledge: &Knowledge, target: &str, document: Option<DocPath>) -> Result<Vec<(FactId, String)>> {
    let stem = target.strip_prefix("wiki/").and_then(|name| name.strip_suffix(".md"));
    let is_id = target.starts_with("f-") && target.len() > 2;
    let named = knowledge.entity(NameKey::of(target)).filter(|_| !is_id).map(|entity| entity.key);
    let is_by_id = |id: FactId| named.is_none() && (is_id || target.len() >= 6) && id.starts_with(target);
    let mut found: Vec<(FactId, String)> = Vec::new();
    for entity in knowledge.entities() {
        let is_whole = named == Some(entity.key) || stem == Some(&entity.stem);
        let facts = entity.facts.iter().filter(|fact| {
            is_by_id(fact.id)
                || (fact.until.is_none()
                    && (is_whole
                        || fact.evidence.iter().any(|evidence| Some(&evidence.origin.path) == document.as_ref())))
        });
        found.extend(
            facts.filter(|fact| !fact.is_foreign() || is_by_id(fact.id)).map(|fact| (fact.id, entity.name.clone())),
        );
    }
    // What is not the user's own is accepted one by one, and never with the rest of its note.
    let is_meant =
        |item: &&Item| is_by_id(item.mark.id) || (item.is_own() && Some(&item.origin.path) == document.as_ref());
    found.extend(knowledge.items().iter().filter(is_meant).map(|item| (item.mark.id, String::new())));
    if found.is_empty() {
        let wrong = knowledge.withdrawn().find(|(_, wrong)| is_by_id(wrong.id));
        found.extend(wrong.map(|(_, wrong)| (wrong.id, wrong.subject.to_string())));
    }
    match &found[..] {
        [] => bail!(Advice::new(
            format!("no fact, decision, lesson or task of your own is known as {target}"),
            "give an id from facts/, decisions.md, lessons.md or tasks.md, an entity, or a note"
        )),
        [(a, _), (b, _), ..] if is_by_id(*a) => {
            bail!(Advice::new(format!("{target} could be {a} or {b}"), "give more of the id"))
        }
        _ if found.len() > MOST_TARGETS => bail!(Advice::new(
            format!("{target} stands for {} items", found.len()),
            "give the id of the one that you mean"
        )),
        _ => Ok(found),
    }
}
