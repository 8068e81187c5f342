//! What is known of English words. The lists are in `words.txt`.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Class {
    Determiner,
    Pronoun,
    Preposition,
    Auxiliary,
    Conjunction,
    /// Makes a whole sentence a condition, a guess or a joke.
    Hedge,
    /// May come before the subject.
    Opener,
    /// May come around the verb.
    Adverb,
    /// Says that something is different from before.
    Change,
    /// Any other word that is never a name.
    Function,
    Number,
    /// A verb that takes named things for its subject.
    Naming,
    /// A verb of thinking, wishing or saying.
    Reporting,
    Verb,
    Feeling,
    Relation,
    Label,
    Bookkeeping,
    Generic,
    Hypothetical,
    /// The name of well-known software, and so the one class that is not ordinary.
    Product,
    Common,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Base,
    /// `runs`
    Third,
    Past,
    Participle,
    /// `running`
    Gerund,
}

/// What the lists say of one word in lower case.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Word {
    classes: u32,
    forms: u8,
    /// The base form, if it is a verb.
    pub base: &'static str,
}

impl Word {
    pub(crate) fn of(lower: &str) -> Self {
        static WORDS: LazyLock<FxHashMap<String, Word>> = LazyLock::new(read_lists);
        WORDS.get(lower).copied().unwrap_or_default()
    }

    pub(crate) fn is(self, class: Class) -> bool {
        self.classes & 1 << class as u32 != 0
    }

    pub(crate) fn has_form(self, form: Form) -> bool {
        self.forms & 1 << form as u8 != 0
    }

    pub(crate) fn is_verb(self) -> bool {
        self.forms != 0
    }

    /// A word of grammar, which is no part of a name however it is written.
    pub(crate) fn is_closed(self) -> bool {
        self.classes & ((1 << Class::Number as u32) - 1) != 0
    }
}

/// Whether a capital letter on this word says nothing about its being a name.
pub(crate) fn is_ordinary(lower: &str) -> bool {
    const ENDINGS: [&str; 22] = [
        "ing", "tion", "sion", "ness", "ment", "ity", "ally", "ely", "tly", "sly", "ance", "ence", "ism", "ship",
        "able", "ible", "ful", "less", "ous", "ive", "ical", "ed",
    ];
    let is_listed = |word: &str| Word::of(word).classes & !(1 << Class::Product as u32) != 0;
    let singular = lower.strip_suffix('s').unwrap_or(lower);
    let has_ending =
        |ending: &&str| singular.len() > ending.len() + 3 && (singular.ends_with(ending) || lower.ends_with(ending));
    match lower.split_once('-') {
        Some((left, right)) => (left.len() < 4 || is_ordinary(left)) && is_ordinary(right),
        None => {
            is_listed(lower)
                || (singular.len() > 2 && is_listed(singular))
                || lower.strip_suffix("ies").is_some_and(|stem| is_listed(&format!("{stem}y")))
                || ENDINGS.iter().any(has_ending)
        }
    }
}

/// `run` gives `runs`.
pub(crate) fn third_person(base: &str) -> String {
    match base.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'o', 'u'])) {
        Some(stem) => format!("{stem}ies"),
        None if base == "have" => "has".into(),
        None if base.ends_with(['s', 'x', 'z', 'o']) || base.ends_with("ch") || base.ends_with("sh") => {
            format!("{base}es")
        }
        None => format!("{base}s"),
    }
}

fn read_lists() -> FxHashMap<String, Word> {
    let (mut words, mut class) = (FxHashMap::<String, Word>::default(), Class::Function);
    let lines = include_str!("words.txt").lines().filter(|line| !line.starts_with('#'));
    for entry in lines.flat_map(str::split_whitespace) {
        if let Some(name) = entry.strip_prefix('[').and_then(|name| name.strip_suffix(']')) {
            class = serde_json::from_value(name.into()).expect("each heading is a class");
        } else if matches!(class, Class::Naming | Class::Reporting | Class::Verb) {
            let base = entry.split('/').next().unwrap_or(entry);
            for (spelling, form) in inflections(entry) {
                let word = words.entry(spelling).or_default();
                // `found` is of `find` far more often than it is a verb of its own.
                if form != Form::Base || !word.is_verb() {
                    word.base = base;
                }
                (word.classes, word.forms) = (word.classes | 1 << class as u32, word.forms | 1 << form as u8);
            }
        } else {
            words.entry(entry.to_owned()).or_default().classes |= 1 << class as u32;
        }
    }
    words
}

/// Both `-ed` and a doubled consonant are taken. The wrong one is no word, so it does no harm.
fn inflections(entry: &str) -> Vec<(String, Form)> {
    let mut given = entry.split('/');
    let base = given.next().unwrap_or(entry);
    let stems = match base.strip_suffix('e') {
        Some(stem) => vec![stem.to_owned(), base.to_owned()],
        None => vec![base.to_owned(), format!("{base}{}", &base[base.len() - 1..])],
    };
    let mut all = vec![(base.to_owned(), Form::Base), (third_person(base), Form::Third)];
    all.extend(stems.iter().map(|stem| (format!("{stem}ing"), Form::Gerund)));
    match given.next() {
        Some(past) => all.extend([(past.into(), Form::Past), (given.next().unwrap_or(past).into(), Form::Participle)]),
        None => {
            let with_i = base.strip_suffix('y').map(|stem| format!("{stem}i"));
            for past in stems.into_iter().chain(with_i).map(|stem| stem + "ed") {
                all.extend([(past.clone(), Form::Past), (past, Form::Participle)]);
            }
        }
    }
    all
}
