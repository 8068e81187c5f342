//! The events of the ledger, and how each is written in a row of the `events` table.
//!
//! Every later release must read these rows, so the test at the end of this file holds one of each as it is stored.

use std::sync::Arc;

use anyhow::{Result, bail};
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::change::Cause;
use crate::{
    code_version,
    model::{
        Authorship, ContentKind, DocPath, EventId, Hash, LlmReading, Source, SourceName, UserDecision, Version,
        speakers,
    },
};

/// The subject of every event about a decision. No source can have this name.
pub(super) const DECISIONS: &str = "@";

#[derive(Clone, Debug, PartialEq)]
pub(super) enum LedgerEvent {
    Follow(Source),
    Unfollow(SourceName),
    /// A document has a new text or a new date.
    Put(DocPath, TextDetail),
    /// A document is unchanged, but all that is derived from it must be made again.
    Recast(DocPath, TextDetail),
    Delete(DocPath, Cause),
    /// An LLM has read a passage of a document.
    Assert(DocPath, Arc<LlmReading>),
    Decide(UserDecision),
    /// The decision that was made in this event is taken back.
    Retract(EventId),
}

/// What an event says about the text that it records.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct TextDetail {
    kind: ContentKind,
    modified: Date,
    /// The version of the code that read the file. It is kept for diagnosis only.
    reader: u32,
    /// Whether the text was put back by `skc revert`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub reverts: bool,
    #[serde(default)]
    authorship: Authorship,
}

#[derive(Serialize, Deserialize)]
struct DeleteDetail {
    cause: Cause,
}

/// The columns that say what an event is.
pub(super) struct EventRow {
    pub kind: String,
    pub subject: String,
    pub detail: Option<String>,
}

impl LedgerEvent {
    pub(crate) fn to_row(&self) -> Result<EventRow> {
        use serde_json::to_string as json;
        let (kind, subject, detail) = match self {
            Self::Follow(source) => ("follow", source.name.as_str(), Some(json(source)?)),
            Self::Unfollow(name) => ("unfollow", name.as_str(), None),
            Self::Put(path, text) => ("put", path.as_str(), Some(json(text)?)),
            Self::Recast(path, text) => ("recast", path.as_str(), Some(json(text)?)),
            Self::Delete(path, cause) => ("delete", path.as_str(), Some(json(&DeleteDetail { cause: *cause })?)),
            Self::Assert(path, reading) => ("assert", path.as_str(), Some(json(reading)?)),
            Self::Decide(decision) => ("decide", DECISIONS, Some(json(decision)?)),
            Self::Retract(event) => ("retract", DECISIONS, Some(json(event)?)),
        };
        Ok(EventRow { kind: kind.into(), subject: subject.into(), detail })
    }

    /// Reads the columns named `kind`, `subject` and `detail`.
    pub(crate) fn read(row: &rusqlite::Row) -> Result<Self> {
        Self::from_row(EventRow { kind: row.get("kind")?, subject: row.get("subject")?, detail: row.get("detail")? })
    }

    fn from_row(row: EventRow) -> Result<Self> {
        use serde_json::from_str as parse;
        let path = DocPath::new(&row.subject);
        let detail = row.detail.as_deref().unwrap_or_default();
        Ok(match row.kind.as_str() {
            "follow" => Self::Follow(parse(detail)?),
            "unfollow" => Self::Unfollow(row.subject.try_into()?),
            "put" => Self::Put(path, parse(detail)?),
            "recast" => Self::Recast(path, parse(detail)?),
            "delete" => Self::Delete(path, parse::<DeleteDetail>(detail)?.cause),
            "assert" => Self::Assert(path, parse(detail)?),
            "decide" => Self::Decide(parse(detail)?),
            "retract" => Self::Retract(parse(detail)?),
            unknown => bail!("an event is of the unknown kind {unknown:?}"),
        })
    }

    /// Who made the change, as far as the event itself tells.
    pub(crate) fn author(&self) -> &str {
        match self {
            Self::Put(path, _) => path.author(),
            Self::Recast(path, _) | Self::Delete(path, _) | Self::Assert(path, _) if path.is_remote() => path.author(),
            _ => speakers::USER,
        }
    }
}

impl TextDetail {
    pub(crate) fn of(version: &Version) -> Self {
        Self {
            kind: version.kind,
            modified: version.modified,
            reader: Hash::of(code_version::READING).as_number(),
            reverts: false,
            authorship: version.authorship,
        }
    }

    /// The version that an event recorded, from its `detail` column and the hash of its text.
    pub(crate) fn version(json: &str, event: EventId, hash: Hash) -> serde_json::Result<Version> {
        let Self { kind, modified, authorship, .. } = serde_json::from_str(json)?;
        Ok(Version { event, changed: event, kind, hash, modified, authorship })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A kind, a subject and a detail on each line. A renamed type or field must leave these as they are.
    const STORED_ROWS: &str = r#"
follow notes {"name":"notes","root":"/notes","only":null,"device":7,"is_reference":false,"is_own":true,"url":null,"repository":"notes","project":null}
unfollow notes
put inbox/a.md {"kind":"markdown","modified":"2026-06-10","reader":3,"reverts":true,"authorship":"own"}
put inbox/a.txt {"kind":"text","modified":"2026-06-10","reader":3,"authorship":"unrecorded"}
put inbox/a.jsonl {"kind":"conversation","modified":"2026-06-10","reader":3,"authorship":"others"}
put inbox/b.jsonl {"kind":"session","modified":"2026-06-10","reader":3,"authorship":"agent"}
put inbox/a.pdf {"kind":"document","modified":"2026-06-10","reader":3,"authorship":"own"}
put inbox/a.eml {"kind":"foreign","modified":"2026-06-10","reader":3,"authorship":"own"}
put @desk/a.md {"kind":"shared","modified":"2026-06-10","reader":3,"authorship":"own"}
recast @desk/b.md {"kind":"shared_foreign","modified":"2026-06-10","reader":3,"authorship":"own"}
delete inbox/a.md {"cause":"gone"}
delete inbox/a.md {"cause":"ignored"}
delete inbox/a.md {"cause":"private"}
delete inbox/a.md {"cause":"skipped"}
delete inbox/a.md {"cause":"unfollowed"}
delete inbox/a.md {"cause":"reverted"}
assert inbox/a.md {"passage":[1,2,3,4,5,6,7,8,9,0,1,2,3,4,5,6],"model":"m","accepted":{"facts":[{"quote":"q","subject":"s","predicate":"p","object":"o"}],"leads":[{"quote":"q","sentence":"s"}]}}
decide @ {"decision":"alias","name":"Harbor","alias":"Port"}
decide @ {"decision":"unalias","name":"Harbor","alias":"Port"}
decide @ {"decision":"hide","name":"Harbor","hidden":true}
decide @ {"decision":"retype","name":"Harbor","kind":"service"}
decide @ {"decision":"split","name":"Harbor","new_name":"Port","paths":["inbox/trips"]}
decide @ {"decision":"unsplit","name":"Harbor","new_name":"Port"}
decide @ {"decision":"resolve","subject":"Harbor","conflict":"c-916f3824b3ac","kept":[],"dropped":[],"on":"2026-06-10"}
decide @ {"decision":"pin","subject":"","id":"f-108af2465d6c45e888cff64ef474340a","pinned":true}
decide @ {"decision":"feedback","subject":"","id":"f-108af2465d6c45e888cff64ef474340a","useful":false,"on":"2026-06-10"}
decide @ {"decision":"me","identity":{"names":["Imani"]}}
decide @ {"decision":"forget","id":"x-878e642c6f8c","label":"Quill","traces":{"facts":[],"phrases":[{"hash":[1,2,3,4,5,6,7,8,9,0,1,2,3,4,5,6],"cue":1,"words":1,"bytes":5,"reach":"cased_name"}],"documents":[]},"shared":{"facts":[],"phrases":[],"documents":[],"is_purge":true},"purged":false}
decide @ {"decision":"share","source":"notes","sharing":"facts"}
retract @ 1798894929323833"#;

    #[test]
    fn each_stored_row_is_read_and_written_back_the_same() {
        for line in STORED_ROWS.trim().lines() {
            let columns: Vec<String> = line.split(' ').map(str::to_owned).collect();
            let row =
                EventRow { kind: columns[0].clone(), subject: columns[1].clone(), detail: columns.get(2).cloned() };
            let EventRow { kind, subject, detail } = LedgerEvent::from_row(row).unwrap().to_row().unwrap();
            assert_eq!(format!("{kind} {subject} {}", detail.unwrap_or_default()).trim_end(), line);
        }
    }
}
