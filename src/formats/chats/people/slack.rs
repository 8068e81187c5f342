//! Reads Slack's export, which has a list of messages for each channel and day in `channel/YYYY-MM-DD.json`.

use std::{
    collections::{HashMap, HashSet},
    sync::LazyLock,
};

use jiff::{Timestamp, civil::Date};
use regex::{Captures, Regex};
use serde_json::Value;

use super::chat::{Chat, Speaker};
use crate::{
    formats::{
        SkipReason,
        bundle::{Batch, Bundle, Packed},
        chats::message::items_of,
        decode, entities, inert,
    },
    model::Hash,
    privacy,
};

/// The lists of members, beside the channels' folders. The second is an Enterprise organisation's.
pub(crate) const ROSTER_FILES: [&str; 2] = ["users.json", "org_users.json"];

/// The names of a workspace's members, by their ids.
#[derive(Default)]
pub(crate) struct Roster(HashMap<String, String>);

impl Roster {
    /// Adds the members in one of [`ROSTER_FILES`].
    pub(crate) fn add(&mut self, bytes: &[u8]) -> Result<(), SkipReason> {
        for user in list(bytes, &mut Vec::new())? {
            if let Some(id) = text(&user["id"])
                && let Some(name) = name_in(&user["profile"]).or_else(|| name_in(&user))
            {
                self.0.insert(id.to_owned(), name.to_owned());
            }
        }
        Ok(())
    }
}

/// Returns the channel and the day of a path such as `export/general/2026-03-14.json`.
pub(crate) fn channel_and_day(path: &str) -> Option<(&str, Date)> {
    let mut names = path.rsplit('/');
    let day = names.next()?.strip_suffix(".json")?.parse().ok()?;
    Some((names.next().unwrap_or_default(), day))
}

/// Whether JSON that starts with these bytes is a list of Slack's messages.
pub(crate) fn starts(start: &[u8]) -> bool {
    static TIME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""ts"\s*:\s*"[0-9]{9,10}\.[0-9]{6}""#).expect("a constant"));
    decode(start, &mut Vec::new())
        .is_ok_and(|text| text.trim_start().starts_with('[') && text.contains("\"message\"") && TIME.is_match(&text))
}

/// Reads a zipped export. Each day of each channel is a document.
pub(crate) fn export(entries: Vec<Packed>) -> Bundle {
    let mut roster = Roster::default();
    let mut rosters_read = Vec::new();
    for entry in entries.iter().filter(|entry| is_roster(&entry.path)) {
        let read = (entry.read)().and_then(|bytes| roster.add(&bytes));
        rosters_read.push(Batch::or_warning(read.map(|()| Batch::default()), &entry.path));
    }
    let mut members = HashSet::new();
    let days = entries.into_iter().filter_map(move |entry| {
        let (channel, day) = channel_and_day(&entry.path)?;
        let mut member = inert::file_stem(&format!("{day} {}", privacy::mask(channel).text));
        // The workspaces of an organisation may each have a channel of this name.
        if !members.insert(member.clone()) {
            member = format!("{member} ({})", Hash::of(&entry.path).short());
        }
        let read = (entry.read)().and_then(|bytes| read_day(&bytes, channel, &roster, Some(&member)));
        Some(Batch::or_warning(read, &entry.path))
    });
    Bundle::new(rosters_read.into_iter().chain(days))
}

pub(crate) fn is_roster(path: &str) -> bool {
    path.rsplit('/').next().is_some_and(|name| ROSTER_FILES.contains(&name))
}

/// Reads one day of a channel. `member` is its name within a zip.
pub(crate) fn read_day(
    bytes: &[u8],
    channel: &str,
    roster: &Roster,
    member: Option<&str>,
) -> Result<Batch, SkipReason> {
    let mut chat = Chat::default();
    let mut messages = list(bytes, chat.warnings())?;
    // Replies follow the message that they answer.
    messages.sort_by_cached_key(|message| (thread_of(message).to_owned(), time_of(message).to_owned()));
    let profiles =
        messages.iter().filter_map(|message| Some((text(&message["user"])?, name_in(&message["user_profile"])?)));
    let names = Names { roster, profiles: profiles.collect() };
    if !channel.is_empty() {
        chat.set_title(&format!("#{channel}"));
    }
    for message in messages.iter().filter(|message| !is_bookkeeping(message)) {
        let (time, thread) = (time_of(message), thread_of(message));
        let id = if thread == time { time.to_owned() } else { format!("{time}, in thread {thread}") };
        let sender = names.sender(message);
        let speaker = sender.as_deref().map_or(Speaker::Unnamed, Speaker::Named);
        chat.add(speaker, id, moment(time), names.words(message));
    }
    Ok(chat.finish(member))
}

/// Joining and leaving say nothing. The record of an edit or a deletion holds words that were taken back.
fn is_bookkeeping(message: &Value) -> bool {
    let subtype = text(&message["subtype"]).unwrap_or_default();
    subtype.ends_with("_join")
        || subtype.ends_with("_leave")
        || matches!(subtype, "message_changed" | "message_deleted" | "tombstone")
}

struct Names<'a> {
    roster: &'a Roster,
    /// The names that come with the day's messages.
    profiles: HashMap<&'a str, &'a str>,
}

impl Names<'_> {
    fn of(&self, id: &str) -> Option<&str> {
        self.roster.0.get(id).map(String::as_str).or_else(|| self.profiles.get(id).copied())
    }

    /// A bot may post under any name, and an app may post for a member, so both are marked.
    fn sender(&self, message: &Value) -> Option<String> {
        let id = text(&message["user"]).or_else(|| text(&message["comment"]["user"]));
        let member = id.and_then(|id| self.of(id));
        if text(&message["bot_id"]).is_none() && message["subtype"] != "bot_message" {
            return member.or(id).map(str::to_owned);
        }
        let name = text(&message["username"]).or_else(|| name_in(&message["bot_profile"])).or(member);
        Some(format!("{} (bot)", name.unwrap_or("unnamed")))
    }

    /// Returns the text, the names of its files, and as a quotation what it shares or previews.
    fn words(&self, message: &Value) -> String {
        let typed = text(&message["text"]);
        let mut paragraphs = Vec::from_iter(typed.map(|typed| self.readable(typed)));
        // A block of rich text repeats what was typed. An app's other blocks may have all that it has to say.
        let blocks = items_of(&message["blocks"]).filter(|block| typed.is_none() || block["type"] != "rich_text");
        let lines: Vec<&str> = blocks.flat_map(texts_within).filter(|line| Some(*line) != typed).collect();
        paragraphs.push(self.readable(&lines.join("\n")));
        for file in items_of(&message["files"]) {
            paragraphs.extend(text(&file["name"]).map(|name| format!("[attached: {name}]")));
            paragraphs.extend(text(&file["plain_text"]).or(text(&file["preview"])).map(quoted));
        }
        for attachment in items_of(&message["attachments"]) {
            let mut lines = texts_within(attachment);
            if lines.is_empty() {
                lines.extend(text(&attachment["fallback"]));
            }
            paragraphs.push(quoted(&self.readable(&lines.join("\n"))));
        }
        paragraphs.retain(|paragraph| !paragraph.is_empty());
        paragraphs.join("\n\n").trim().to_owned()
    }

    /// Spells out mentions and links, which Slack writes as `<@U012AB3CD>` and `<https://example.com|label>`.
    fn readable(&self, markup: &str) -> String {
        static REFERENCE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"<([@#!]|[a-z]+:)([^<>|]*)(?:\|([^<>]*))?>").expect("a constant"));
        let spelled = REFERENCE.replace_all(markup, |found: &Captures| {
            let target = &found[2];
            let label = found.get(3).map(|label| label.as_str()).filter(|label| !label.is_empty());
            match (&found[1], label) {
                ("@", _) => format!("@{}", self.of(target).or(label).unwrap_or(target)),
                ("#", _) => format!("#{}", label.unwrap_or(target)),
                ("!", None) => format!("@{target}"),
                ("!" | "mailto:" | "tel:", _) => label.unwrap_or(target).to_owned(),
                (scheme, Some(label)) if !target.ends_with(label) => format!("{label} ({scheme}{target})"),
                (scheme, _) => format!("{scheme}{target}"),
            }
        });
        entities::decode(&spelled).into_owned()
    }
}

/// It is masked first, since the marks of a quotation could hide a secret of several lines.
fn quoted(shared: &str) -> String {
    privacy::mask(shared).text.lines().map(|line| format!("> {line}\n")).collect()
}

/// Returns the words of a block or an attachment. JSON's parser has limited how deep they nest.
fn texts_within(value: &Value) -> Vec<&str> {
    const KEYS: [&str; 9] =
        ["author_name", "pretext", "title", "text", "value", "fields", "elements", "blocks", "rows"];
    match value {
        Value::Array(items) => items.iter().flat_map(texts_within).collect(),
        Value::Object(_) => KEYS.iter().flat_map(|key| texts_within(&value[key])).collect(),
        _ => text(value).into_iter().collect(),
    }
}

fn list(bytes: &[u8], warnings: &mut Vec<String>) -> Result<Vec<Value>, SkipReason> {
    serde_json::from_str(&decode(bytes, warnings)?).map_err(SkipReason::damaged)
}

fn name_in(profile: &Value) -> Option<&str> {
    ["real_name", "display_name", "name"].iter().find_map(|key| text(&profile[key]))
}

fn text(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.trim().is_empty())
}

/// A message's time, in seconds since 1970, is also its id.
fn time_of(message: &Value) -> &str {
    text(&message["ts"]).unwrap_or_default()
}

fn thread_of(message: &Value) -> &str {
    text(&message["thread_ts"]).unwrap_or(time_of(message))
}

fn moment(time: &str) -> Option<String> {
    let seconds = time.split('.').next()?.parse().ok()?;
    Some(Timestamp::from_second(seconds).ok()?.to_string())
}
