//! Reads the text that WhatsApp's "Export chat" writes, on Android and on iOS.

use std::{collections::HashSet, sync::LazyLock};

use regex::Regex;

use super::{
    chat::{Chat, Speaker, labels_a_secret},
    stamps::{Locale, Stamp},
};
use crate::formats::{SkipReason, bundle::Batch, decode, inert, text};

/// iOS puts this left-to-right mark before the words that the app wrote, and before a line that has an attachment.
const MARK: char = '\u{200e}';
const MAX_NAME_BYTES: usize = 100;
const UNKNOWN_ORDER: &str = "its dates could be day first or month first, so its messages have no date: \
    export the chat again once it has a message from after the 12th of a month";

/// Whether a text file of this name, which starts with these bytes, is a chat.
///
/// A program's log or a diary may have the same stamps. So a chat needs a sign of the app, or else two people's names.
pub(crate) fn starts(name: &str, start: &[u8]) -> bool {
    let Ok(decoded) = decode(start, &mut Vec::new()) else { return false };
    let text = text::clean(&decoded);
    let messages = messages(&text);
    let names: HashSet<&str> = messages.iter().filter_map(|message| message.sender).collect();
    if names.is_empty() {
        return false;
    }
    let has_placeholder = messages.iter().any(|message| message.sender.is_some() && is_placeholder(message.opening));
    if name.to_lowercase().contains("whatsapp") || name == "_chat.txt" || text.contains(MARK) {
        return true;
    }
    let is_level =
        |name: &&str| name.is_ascii() && name.contains(char::is_uppercase) && !name.contains(char::is_lowercase);
    !messages[0].stamp.is_like_a_logs() && (has_placeholder || (names.len() > 1 && !names.iter().all(is_level)))
}

pub(crate) fn extract(bytes: &[u8]) -> Result<Batch, SkipReason> {
    let mut chat = Chat::default();
    let decoded = decode(bytes, chat.warnings())?;
    let text = text::clean(&decoded);
    let messages = messages(&text);
    let stamps: Vec<&Stamp> = messages.iter().map(|message| &message.stamp).collect();
    let locale = Locale::of(&stamps);
    if locale.is_none() {
        chat.warnings().push(UNKNOWN_ORDER.into());
    }
    let mut secret_labels: HashSet<&str> = messages.iter().filter_map(|message| message.sender).collect();
    secret_labels.retain(|name| labels_a_secret(name));
    for message in &messages {
        let time = locale.as_ref().and_then(|locale| locale.time(&message.stamp));
        let id = if time.is_some() { message.line.to_string() } else { visible(message.stamp.spelled) };
        let name = message.sender.map(visible).unwrap_or_default();
        // A tilde marks a name that is not in the phone's contacts.
        let speaker = if message.is_notice() { Speaker::App } else { Speaker::Named(name.trim_start_matches('~')) };
        if message.sender.is_some_and(|sender| secret_labels.contains(sender)) {
            chat.add(Speaker::Unnamed, id, time, format!("{name}: {}", message.words()));
        } else {
            chat.add(speaker, id, time, message.words());
        }
    }
    Ok(chat.finish(None))
}

struct Message<'a> {
    /// The number of its first line in the file.
    line: usize,
    stamp: Stamp<'a>,
    has_attachment: bool,
    sender: Option<&'a str>,
    /// Its text on the line of the stamp.
    opening: &'a str,
    further_lines: Vec<&'a str>,
}

impl Message<'_> {
    /// Android gives a notice no sender. iOS gives it the group's name, or that of whom it is about.
    fn is_notice(&self) -> bool {
        // A poll and a location have the same mark, and then a label.
        let has_label = self.opening.split_whitespace().next().is_some_and(|word| word.ends_with(':'));
        self.sender.is_none() || (self.opening.starts_with(MARK) && !self.has_attachment && !has_label)
    }

    /// Returns the text without what stands for a picture or an edit. The name of an attached file stays.
    fn words(&self) -> String {
        static EDITED: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?:\u{200e}|\s)<\p{Lu}\p{L}*(?: \p{L}+){2,4}\.?>$").expect("a constant"));
        let mut lines = vec![self.opening];
        lines.extend(&self.further_lines);
        if is_placeholder(self.opening) {
            lines.remove(0);
        }
        let text = lines.join("\n");
        let mut words = text.trim();
        if self.has_attachment
            && let Some((caption, label)) = words.rsplit_once(MARK)
            && label.chars().all(|c| c.is_alphabetic() || c == ' ')
        {
            words = caption;
        }
        if let Some(edited) = EDITED.find(words)
            && !opens_private_span(edited.as_str())
        {
            words = &words[..edited.start()];
        }
        visible(words)
    }
}

/// Returns no messages unless the first line that is not blank starts one.
fn messages(text: &str) -> Vec<Message<'_>> {
    let mut messages: Vec<Message> = Vec::new();
    for (content, line) in text.lines().zip(1..) {
        // A stamp of the other platform's shape was pasted into a message.
        let is_own_shape =
            |stamp: &Stamp| messages.first().is_none_or(|first| first.stamp.is_bracketed == stamp.is_bracketed);
        if let Some((stamp, rest)) = Stamp::split(content.trim_start()).filter(|(stamp, _)| is_own_shape(stamp)) {
            let (sender, opening) = split_sender(rest);
            let has_attachment = content.starts_with(MARK);
            messages.push(Message { line, stamp, has_attachment, sender, opening, further_lines: Vec::new() });
        } else if let Some(last) = messages.last_mut() {
            last.further_lines.push(content);
        } else if !content.trim().is_empty() {
            break;
        }
    }
    messages
}

/// A notice may have a colon too, within the quotation marks around a group's name.
fn split_sender(rest: &str) -> (Option<&str>, &str) {
    let has_open_quote = |name: &str| name.matches(['"', '“', '”', '„', '«', '»']).count() % 2 == 1;
    let mut cuts = rest.match_indices(':').map(|(at, _)| (&rest[..at], &rest[at + 1..]));
    match cuts.find(|(_, text)| text.is_empty() || text.starts_with(char::is_whitespace)) {
        Some((name, text)) if name.len() <= MAX_NAME_BYTES && !has_open_quote(name) => (Some(name), text.trim_start()),
        _ => (None, rest),
    }
}

/// Android writes `<Media omitted>` in the phone's language.
fn is_placeholder(line: &str) -> bool {
    let Some(words) = line.trim().strip_prefix('<').and_then(|rest| rest.strip_suffix('>')) else { return false };
    let is_tag = words.is_ascii() && !words.contains(' ');
    !is_tag && !opens_private_span(line) && words.chars().all(|c| c.is_alphabetic() || c == ' ')
}

fn opens_private_span(text: &str) -> bool {
    text.to_ascii_lowercase().contains("<private")
}

/// Takes out the marks of direction around names and numbers, and makes narrow spaces plain.
fn visible(text: &str) -> String {
    let is_mark = |c: char| matches!(c, MARK | '\u{200f}') || (inert::is_control_or_bidi(c) && !c.is_whitespace());
    text.replace(is_mark, "").replace(['\u{202f}', '\u{a0}'], " ").trim().to_owned()
}
