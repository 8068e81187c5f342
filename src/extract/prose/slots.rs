//! The predicates that have one value at a time. Those that share a slot answer the same question.

use std::sync::LazyLock;

use super::lexicon::{Class, Word};
use crate::formats::{dates, terms};

/// `values` are the object, and what that replaces. A verb with several senses has a slot only for a value of a known kind,
/// so `moved to Ghostty` replaces no place.
pub(crate) fn of(predicate: &str, values: &[&str]) -> Option<&'static str> {
    Some(match predicate {
        "moved to" if values.iter().copied().any(is_day) => "schedule",
        "moved to" if values.iter().copied().any(is_product) || !values.iter().copied().any(is_place) => return None,
        "listens on" | "costs" if !values[0].contains(|c: char| c.is_ascii_digit()) => return None,
        "launches on" | "is launching on" if values.iter().copied().any(is_day) => "launch date",
        "lives in" | "is living in" | "is based in" | "is located in" | "moved to" | "relocated to" => "place",
        "works at" | "works for" | "is working at" | "is employed by" | "started working at" | "started job at" => {
            "employer"
        }
        "is owned by" => "owner",
        "is led by" => "lead",
        "is called" | "is named" | "was renamed to" => "name",
        "is married to" => "spouse",
        "is due" | "is due on" | "is due by" => "due date",
        "is scheduled for" => "schedule",
        "reports to" => "manager",
        "listens on" => "port",
        "deploys with" => "deploys with",
        "is hosted on" => "hosting",
        "is written in" | "was rewritten in" => "language",
        "costs" => "cost",
        "expires on" => "expiry",
        _ => return None,
    })
}

/// `19 March`, `next Tuesday at 10` or `2026-03-19`, but not `Mar del Plata`.
fn is_day(value: &str) -> bool {
    let lower = value.to_lowercase();
    let words = || lower.split([' ', ',']);
    let names_day = |word: &str| dates::month_number(word).is_some() || dates::weekday(word).is_some();
    let goes_with_day = |word: &str| {
        !word.starts_with(char::is_alphabetic) || matches!(word, "the" | "of" | "next" | "at" | "am" | "pm")
    };
    words().all(|word| names_day(word) || goes_with_day(word))
        && (words().any(names_day) || dates::in_text(value).is_some())
}

/// `Lisbon`, `Seattle for Microsoft`, `Arnö, Sweden`, or a name with a word that only places have, such as `Mar Vista`.
fn is_place(value: &str) -> bool {
    /// In order.
    static PLACES: LazyLock<Vec<&str>> =
        LazyLock::new(|| include_str!("places.txt").lines().filter(|line| !line.starts_with('#')).collect());
    const PLACE_WORDS: [&str; 16] = [
        "san", "santa", "saint", "st.", "bad", "lake", "city", "beach", "heights", "hills", "valley", "vista",
        "island", "county", "street", "road",
    ];
    let is_listed = |name: &str| PLACES.binary_search(&terms::comparable(name).as_str()).is_ok();
    let has_place = |part: &str| {
        let words: Vec<&str> = part.trim().trim_start_matches("the ").split(' ').collect();
        let name = &words[..words.iter().take_while(|word| !word.starts_with(char::is_lowercase)).count()];
        let has_place_word = name.len() > 1 && name.iter().any(|word| PLACE_WORDS.contains(&&*word.to_lowercase()));
        has_place_word || is_listed(&name.join(" ")) || is_listed(&words.join(" "))
    };
    value.split(',').flat_map(|part| part.split(" in ")).any(has_place)
}

/// `Postgres 16`, `Fly.io` or `v2`.
fn is_product(value: &str) -> bool {
    let first = value.split(' ').next().unwrap_or_default();
    let is_domain = first.split_once('.').is_some_and(|(_, end)| end.starts_with(char::is_lowercase));
    let is_version = first.strip_prefix('v').is_some_and(|number| number.starts_with(|c: char| c.is_ascii_digit()));
    is_domain || is_version || Word::of(&first.to_lowercase()).is(Class::Product)
}
