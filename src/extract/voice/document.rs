//! The voice of a whole document, and of a whole turn.

use std::path::Path;

use super::{bylines, lines, mail};
use crate::{
    formats::{self, inert},
    model::{Authorship, Content, ContentKind, DocPath, Identity, Metadata, ScopeKey, Source, Trust, Voice, speakers},
};

/// Folders that hold copies of what others wrote.
const COPIES: [&str; 11] = [
    "vendor",
    "node_modules",
    "third_party",
    "third-party",
    "site-packages",
    "clippings",
    "clipping",
    "web clips",
    "clips",
    "readwise",
    "omnivore",
];
/// In a repository, these hold made-up text, whoever committed it.
const FIXTURES: [&str; 8] =
    ["test", "tests", "__tests__", "testdata", "test-data", "fixture", "fixtures", "__fixtures__"];
/// Where agents keep their logs and their own notes.
const AGENT_HOMES: [&str; 4] = [".claude", ".codex", ".gemini", ".cursor"];

/// What is known of a file from outside its text.
#[derive(Clone, Copy, Default)]
pub struct Placement<'a> {
    /// `None` for the inbox, the hooks and other devices.
    pub source: Option<&'a Source>,
    pub authorship: Authorship,
    /// The scope whose view is being compiled, if any is.
    pub scope: Option<&'a ScopeKey<'a>>,
}

impl Placement<'_> {
    /// Outside its own scope, a scoped writer's word is not taken for the user's, so it can't unsettle anything there.
    pub(crate) fn is_out_of_its_scope(self, path: &DocPath) -> bool {
        path.scoped_part().is_some_and(|part| !self.scope.is_some_and(|scope| scope.covers(&part.key)))
    }

    fn trust(self) -> Trust {
        self.source.map_or(Trust::Unstated, Source::trust)
    }
}

/// The most that a file can be trusted, by its place and its kind. Its text may lower that.
pub(crate) fn of_file(path: &DocPath, kind: ContentKind, placement: Placement) -> Voice {
    let most = if placement.is_out_of_its_scope(path) { Voice::Unsure } else { Voice::User };
    by_place_and_kind(path, kind, placement).max(most)
}

fn by_place_and_kind(path: &DocPath, kind: ContentKind, placement: Placement) -> Voice {
    let is_own = placement.trust() == Trust::Own;
    let is_in_repository = placement.source.is_some_and(|source| source.repository.is_some());
    let has_folder = |names: &[&str]| {
        let mut folders = path.relative().split('/').rev().skip(1);
        folders.any(|folder| names.iter().any(|name| name.eq_ignore_ascii_case(folder)))
    };
    let is_by_others = match placement.authorship {
        Authorship::Others => true,
        Authorship::Unrecorded => is_in_repository,
        Authorship::Own | Authorship::Agent => false,
    };
    let is_in_project = is_by_others || placement.source.is_some_and(|source| source.project.is_some());
    let is_in_copies =
        has_folder(&COPIES) || (!is_own && COPIES.iter().any(|name| name.eq_ignore_ascii_case(path.source())));

    let is_download =
        !kind.has_turns() && (has_folder(&["downloads"]) || path.source().eq_ignore_ascii_case("downloads"));
    let is_received = kind == ContentKind::Document || is_download;

    if placement.trust() == Trust::Reference || matches!(kind, ContentKind::Foreign | ContentKind::SharedForeign) {
        Voice::Foreign
    } else if kind.is_shared() {
        Voice::User
    } else if is_in_copies || (is_in_project && has_folder(&FIXTURES)) {
        Voice::Foreign
    } else if let Some(voice) = of_agents_file(path, kind, placement) {
        voice
    } else if path.is_history() || (is_by_others && !is_own) {
        Voice::Repository
    } else if (is_received && !is_own) || is_changelog(path) {
        Voice::Document
    } else {
        Voice::User
    }
}

/// Its `Always show the menu` is no order.
fn is_changelog(path: &DocPath) -> bool {
    ["changelog", "release notes"].contains(&&*path.stem().to_lowercase().replace(['-', '_'], " "))
}

/// In an agent's folder, only the logs and the user's instructions have the user's words. `None` for those, and elsewhere.
fn of_agents_file(path: &DocPath, kind: ContentKind, placement: Placement) -> Option<Voice> {
    let on_disk = placement.source.map_or(Path::new(path.as_str()).to_owned(), |source| source.on_disk(&path.file()));
    let folders: Vec<&str> = on_disk.parent()?.iter().filter_map(|name| name.to_str()).collect();
    if folders.contains(&"tool-results") {
        return Some(Voice::Foreign);
    }
    if folders.contains(&"subagents") {
        return Some(Voice::Assistant);
    }
    // Claude Code names the folder of a project after its path: `-home-ana-harbor`.
    let is_memory =
        folders.windows(2).any(|pair| pair[1] == "memory" && (pair[0].starts_with('-') || pair[0].contains("--")));
    let below_home = folders.iter().rposition(|name| AGENT_HOMES.contains(name)).map(|at| &folders[at + 1..]);
    let is_agents = below_home.is_some_and(|below| match below {
        _ if placement.trust() == Trust::Own => false,
        [] => !inert::is_instruction_file(path.name()),
        [top, ..] => !["rules", "commands", "worktrees"].contains(top),
    });
    let is_agents = is_agents || is_memory || placement.authorship == Authorship::Agent;
    (is_agents && kind != ContentKind::Session).then_some(Voice::Assistant)
}

pub(crate) fn of_document(
    path: &DocPath,
    content: &Content,
    metadata: &Metadata,
    placement: Placement,
    user: &Identity,
) -> Voice {
    let of_file = of_file(path, content.kind, placement);
    if content.kind.has_turns() || content.kind.is_shared() {
        return of_file;
    }
    let header = formats::header_fields(&content.text);
    let field = |key: &str| header.iter().find(|(own, _)| own == key).and_then(|(_, values)| values.first());
    let opening = &content.text[..content.text.floor_char_boundary(64 << 10)];
    let opening = lines::from(opening, 0);
    let authors: Vec<&str> = metadata.authors.iter().map(String::as_str).chain(bylines::author(&opening)).collect();
    let is_mail = mail::opens(&opening) || (field("from").is_some() && field("subject").is_some());
    let is_clipping = metadata.tags.iter().any(|tag| COPIES.iter().any(|name| name.eq_ignore_ascii_case(tag)));
    let is_from_the_web = ["source", "source_url", "source-url", "clipped_from"]
        .into_iter()
        .filter_map(field)
        .any(|value| value.starts_with("http"));

    let of_text = if is_mail || is_clipping {
        Voice::Foreign
    } else if placement.trust() == Trust::Own {
        Voice::User
    } else if !authors.iter().all(|author| speakers::is_user(author) || user.is(author)) {
        if authors.iter().any(|author| speakers::is_assistant(author)) { Voice::Assistant } else { Voice::Person }
    } else if is_from_the_web {
        Voice::Unsure
    } else {
        Voice::User
    };
    of_file.max(of_text)
}

/// `is_own` says that the log itself knows the speaker for the user.
pub(crate) fn of_turn(path: &DocPath, document: Voice, speaker: &str, is_own: bool, user: &Identity) -> Voice {
    if path.is_history() {
        return if is_own && document == Voice::Repository { Voice::User } else { document };
    }
    let of_speaker = if speaker == speakers::TOOL {
        Voice::Foreign
    } else if speakers::is_assistant(speaker) {
        Voice::Assistant
    } else if speakers::is_role(speaker) || user.is(speaker) {
        Voice::User
    } else {
        Voice::Person
    };
    document.max(of_speaker)
}
