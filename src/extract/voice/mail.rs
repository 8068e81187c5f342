//! Mail and letters that were saved as text, or pasted into a note.

use super::{
    Findings,
    lines::{Line, end_of_section},
};

const SENDER: [&str; 8] = ["from", "von", "de", "da", "van", "från", "fra", "от"];
/// With a sender, any of these makes a header. `To:` does not, since journeys have a `From:` and a `To:` too.
const ENVELOPE: [&str; 16] = [
    "subject",
    "sent",
    "cc",
    "received",
    "message-id",
    "mime-version",
    "return-path",
    "reply-to",
    "betreff",
    "gesendet",
    "objet",
    "envoyé",
    "asunto",
    "oggetto",
    "onderwerp",
    "тема",
];
const GREETINGS: [&str; 10] =
    ["dear", "hi", "hello", "hey", "hallo", "liebe", "lieber", "bonjour", "hola", "greetings"];

/// Whether the text is a mail from its first line.
pub(super) fn opens(lines: &[Line]) -> bool {
    !lines.is_empty() && header_end(lines, 0).1
}

pub(super) fn find(lines: &[Line], found: &mut Findings) {
    let mut at = 0;
    while at < lines.len() {
        let (header_end, is_header) = header_end(lines, at);
        let is_mail = is_header || announces_mail(lines[at].words);
        if !is_mail && !is_greeting(&lines[at]) {
            at = header_end.max(at + 1);
            continue;
        }
        let end = end_of_section(lines, at);
        let range = lines[at].range.start..lines[end - 1].next_start;
        if is_mail { &mut found.foreign } else { &mut found.pasted }.push(range);
        at = end;
    }
}

/// Where the run of fields from `start` ends, however long it is, and whether it is the header of a mail.
fn header_end(lines: &[Line], start: usize) -> (usize, bool) {
    let (mut has_sender, mut has_address, mut envelope) = (false, false, 0);
    let mut end = start;
    for line in &lines[start..] {
        let field =
            line.words.split_once(':').map(|(name, value)| (name.trim_matches(['*', '_', ' ']).to_lowercase(), value));
        match field.filter(|(name, _)| name.len() <= 40 && !name.contains(' ')) {
            Some((name, value)) if SENDER.contains(&name.as_str()) => {
                has_sender = true;
                has_address |= value.contains('@');
            }
            Some((name, _)) => envelope += usize::from(ENVELOPE.contains(&name.as_str())),
            // The first line of a message in an mbox, and a field that goes on.
            None if end == start
                && line.words.starts_with("From ")
                && line.words.ends_with(|c: char| c.is_ascii_digit()) => {}
            None if end > start && line.indent > lines[start].indent && !line.follows_gap => {}
            None => break,
        }
        end += 1;
    }
    (end, has_address || (has_sender && envelope > 0) || envelope >= 3)
}

/// `----- Original Message -----`, `Begin forwarded message:`
fn announces_mail(words: &str) -> bool {
    let words = words.trim_matches(['-', '_', '*', ' ', ':']);
    ["original message", "forwarded message", "begin forwarded message"]
        .iter()
        .any(|mark| mark.eq_ignore_ascii_case(words))
}

/// `Dear Ms Roux,` on a line of its own.
fn is_greeting(line: &Line) -> bool {
    let mut words = line.words.trim_end_matches([',', '!']).split(' ');
    line.words.ends_with([',', '!'])
        && line.words.len() <= 50
        && words
            .next()
            .is_some_and(|first| first.starts_with(char::is_uppercase) && GREETINGS.contains(&&*first.to_lowercase()))
        && words.next().is_none_or(|second| second != "diary")
}
