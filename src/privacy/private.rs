//! What the author marked as private.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{Kind, Secret, Unbalanced, pattern};

/// Whether a note's header says `private: true`.
///
/// This goes by lines and not by YAML, so that a mistake elsewhere in the header can't publish the note.
pub(crate) fn declares_private(header: &str) -> bool {
    static FLAG: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(?im)(?:^(?:- )?|[{,])[ \t]*["']?private["']?[ \t]*(?:::?|=)\s*(?:!!bool +|- )?["']?(?:true|yes|on|1)\b"#,
        )
    });
    FLAG.is_match(header.as_bytes())
}

static TAG: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)<(/?)private(?:\s[^<>]{0,200})?>"));

/// The text of a span as it stood before the tags were put in.
pub(super) fn without_tags(span: &str) -> String {
    String::from_utf8_lossy(&TAG.replace_all(span.as_bytes(), &b""[..])).into_owned()
}

/// The outermost `<private>` spans, and what is wrong with the tags.
pub(super) fn spans(text: &str) -> (Vec<Secret>, Option<Unbalanced>) {
    let (mut spans, mut fault) = (Vec::new(), None);
    let (mut depth, mut start) = (0_usize, 0);
    let mut tags = text.match_indices('<').map(|(at, _)| text[at + 1..].trim_start_matches('/').as_bytes());
    if !tags.any(|tag| tag.get(..7).is_some_and(|name| name.eq_ignore_ascii_case(b"private"))) {
        return (Vec::new(), None);
    }
    for tag in TAG.find_iter(text.as_bytes()) {
        let only_named = text[..tag.start()].ends_with('`') && text[tag.end()..].starts_with('`');
        let closes = tag.as_bytes()[1] == b'/';
        match (closes, depth) {
            _ if only_named => {}
            (false, 0) => (depth, start) = (1, tag.start()),
            (false, _) => depth += 1,
            (true, 0) => fault = Some(Unbalanced::NeverOpened),
            (true, 1) => {
                depth = 0;
                spans.push(start..tag.end());
            }
            (true, _) => depth -= 1,
        }
    }
    if depth > 0 {
        spans.push(start..text.len());
        fault = Some(Unbalanced::NeverClosed);
    }
    (spans.into_iter().map(|range| Secret { range, kind: Kind::PrivateSpan }).collect(), fault)
}
