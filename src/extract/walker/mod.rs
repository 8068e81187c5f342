//! Walks one document, and hands each line and sentence to the rules that may understand it.

mod asserted;
mod marking;
mod people;
mod place;
mod prose_facts;
mod sentences;
mod topic;
mod voices;

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
    sync::Arc,
};

use jiff::{Timestamp, civil::Date, tz::Offset};

use self::{place::Place, prose_facts::Antecedents, sentences::LineContext};
use super::{
    digest::{ConversationEnds, Digest, Home, Mark, MarkKind, Matter, Quote, Skill, Standing},
    prose::{
        clauses::ReadSentence,
        lexicon::is_ordinary,
        names::{self, Name},
        tokens::{self, Kind, Token, extent, spell},
    },
    received, repeatable_lines, replaces,
    structure::{
        fields, skills,
        tables::{self, Table},
    },
    summary,
    usages::Usages,
    voice::{self, Placement, Voices},
    work::WorkLog,
};
use crate::{
    formats::{
        self, Dating,
        prose::{self, Block, Part, Role},
    },
    model::{
        Content, ContentKind, DocPath, FoundName, Hash, Identity, Lines, LlmReading, Metadata, NameKind,
        SharedDocument, TurnKey, Voice, When, generated_at, speakers,
    },
};

/// A longer stretch with no full stop is data, and no sentence.
const LONGEST_QUOTE: usize = 700;
/// A longer table is a data set. Its other rows are found by search alone.
const MOST_ROWS: usize = 5000;
/// A document with more sentences or facts than these is a data set too.
const MOST_SENTENCES: usize = 200_000;
const MOST_FACTS: usize = 50_000;
/// A turn with more than this may be a block that a tool pasted.
const BLOCK_BYTES: usize = 100;
/// A turn with fewer words of its own, such as `thanks, happy new year`, says nothing of where the work stands.
const FEWEST_TELLING_WORDS: usize = 3;
const OPENING_SENTENCES: usize = 5;
const SENTENCES_A_DAY: usize = 8;

/// What is known of a document from outside it.
#[derive(Clone, Copy, Default)]
pub struct DocumentContext<'a> {
    /// Dates whatever has no date of its own.
    pub modified: Date,
    pub project: Option<&'a str>,
    pub placement: Placement<'a>,
    /// Who the user is.
    pub user: Option<&'a Identity>,
    /// Without it, only fields, tables and labels are compiled.
    pub read_sentence: Option<ReadSentence<'a>>,
    pub find_names: Option<FindNames<'a>>,
    /// What an LLM made of the passage with this identity.
    pub llm_reading: Option<&'a dyn Fn(Hash) -> Option<Arc<LlmReading>>>,
}

/// The names among the words of a sentence. `None` if the model has yet to read it.
pub type FindNames<'a> = &'a dyn Fn(&[&str]) -> Option<Vec<FoundName>>;

pub fn digest(path: &DocPath, content: &Content, context: DocumentContext) -> Digest {
    if content.kind.is_shared() {
        return received::digest(formats::title_of(path), SharedDocument::recorded(&content.text));
    }
    let mut metadata = formats::describe(path, content);
    let is_out_of_its_scope = context.placement.is_out_of_its_scope(path);
    // Within a scope that names no project, a note may have any, since it is seen only there.
    if let Some(part) = path.scoped_part().filter(|part| is_out_of_its_scope || part.key.names_projects()) {
        part.key.confine(&mut metadata.projects);
    }
    let mut walker = Walker {
        when: formats::date_of_path(path, context.modified),
        saved: context.modified,
        read_sentence: context.read_sentence,
        find_names: context.find_names,
        moment_in_name: path
            .stated_time()
            .and_then(|time| Offset::UTC.to_timestamp(time).ok())
            .map(Timestamp::as_second),
        ..Walker::default()
    };
    walker.user = context.user.cloned().unwrap_or_default();
    walker.document_voice = voice::of_document(path, content, &metadata, context.placement, &walker.user);
    walker.is_history = path.is_history();
    walker.is_converted = content.kind == ContentKind::Document;
    walker.has_topic = content.kind != ContentKind::Foreign;
    // A repository can't put its decisions into another project's brief by naming that project.
    let stated_project = metadata.projects.first().filter(|_| walker.document_voice != Voice::Repository);
    walker.usages.project = stated_project.map(String::as_str).or(context.project).map(str::to_owned);
    if !content.kind.has_turns() && is_prose(path, content) {
        let dating = Dating::of(path, &content.text);
        walker.when = dating.whole.unwrap_or(walker.when);
        walker.guessed_dating = dating.whole.is_none().then(|| Dating::guessed(path, &content.text, context.modified));
        walker.dating = Some(dating);
    }
    walker.last = walker.when.stated().map(|when| when.date);
    if is_prose(path, content) && !metadata.is_template {
        prose::each_part(content, |part| walker.part(part, path, &metadata));
        if let Some(asked) = context.llm_reading {
            for passage in formats::parse(path, content, context.modified).passages {
                asked(passage.identity()).into_iter().for_each(|asked| walker.take_in(&passage, &asked));
            }
        }
    }
    let work = std::mem::take(&mut walker.work);
    let mut digest = walker.finish(metadata);
    if is_out_of_its_scope {
        // It must not become an entity's own note, which would give that page its lead.
        digest.names.iter_mut().for_each(|usage| Arc::make_mut(usage).home = None);
    }
    if content.kind.has_turns() && digest.voice == Voice::User && !path.is_history() {
        digest.work = work.finish(formats::parse_heading(&content.text).branch);
    }
    if !content.kind.has_turns() && is_prose(path, content) {
        digest.replaces = replaces::in_note(path, &content.text, digest.voice, context.modified);
        digest.text_hash = Hash::of(content.text.trim()).as_u32();
        digest.repeatable_lines = repeatable_lines::of(&content.text, &digest);
    }
    digest
}

/// Templates assert nothing, and code, logs and data are not sentences.
pub(crate) fn is_prose(path: &DocPath, content: &Content) -> bool {
    let is_template = |name: &str| {
        name.to_lowercase().split(|c: char| !c.is_alphabetic()).any(|word| matches!(word, "template" | "templates"))
    };
    let is_text =
        content.kind != ContentKind::Text || matches!(path.extension().as_str(), "" | "txt" | "text" | "org" | "rst");
    is_text && !content.kind.is_shared() && (content.kind.has_turns() || !is_template(path.relative()))
}

#[derive(Default)]
struct Walker<'a> {
    read_sentence: Option<ReadSentence<'a>>,
    find_names: Option<FindNames<'a>>,
    antecedents: Antecedents,
    /// The people whom the document has named in full so far.
    full_names: BTreeSet<String>,
    matters: Vec<Matter>,
    /// The time that the name of the file starts with, in seconds since 1970.
    moment_in_name: Option<i64>,
    usages: Usages,
    /// The name that the note is about.
    topic: Option<String>,
    home: Home,
    days: BTreeMap<Date, Vec<Arc<Quote>>>,
    answers: Vec<[Arc<Quote>; 2]>,
    /// The date of what is being read.
    when: When,
    saved: Date,
    /// A conversation has none, since each turn has its own time.
    dating: Option<Dating>,
    /// The dates of a note that states no year, and the one of them that holds for what is being read.
    guessed_dating: Option<Dating>,
    guessed_day: Option<When>,
    /// The latest stated date so far.
    last: Option<Date>,
    /// The speaker of the turn or the author of the note, unless that is the user.
    by: Option<Box<str>>,
    turn: Option<TurnKey>,
    user: Identity,
    document_voice: Voice,
    /// Of the part that is being read.
    voices: Voices,
    other_voices: Vec<(Lines, Voice)>,
    /// The lines whose `I` may be someone else's, though their facts stand.
    doubted_lines: Vec<(Lines, Voice)>,
    /// It holds the commits of a repository.
    is_history: bool,
    sentence_count: usize,
    /// The subject of a mail and the title of a web page name no entity.
    has_topic: bool,
    /// It was made from a spreadsheet, a PDF or the like.
    is_converted: bool,
    speeches: Vec<(Lines, Box<str>)>,
    rows: usize,
    marks: Vec<Mark>,
    skills: Vec<Skill>,
    is_record: bool,

    /// What the note's title makes of its bullets, as `lessons.md` does.
    title_kind: Option<(MarkKind, bool)>,
    talk: Option<Box<ConversationEnds>>,
    work: WorkLog,
    /// The sentences of the part that is being read.
    sentences: Vec<Arc<Quote>>,
    /// How many words of those are more than grammar and good manners.
    telling_words: usize,
}

/// What a field with no subject of its own is about.
struct Implied {
    name: String,
    /// The heading that qualifies its keys: `staging` in `staging port`.
    qualifier: Option<String>,
}

impl Walker<'_> {
    fn part(&mut self, part: &Part, path: &DocPath, metadata: &Metadata) {
        self.set_date(part.date.map_or(self.when, When::day));
        let voice = match part.speaker {
            Some(speaker) => voice::of_turn(path, self.document_voice, speaker, part.is_own, &self.user),
            None => self.document_voice,
        };
        self.note_voice(part.lines(&(0..part.text.len())), voice);
        self.prolong_talk(part);
        if part.speaker.is_some() && self.document_voice == Voice::User && generated_at(part.text).is_none() {
            self.work.add(part, self.when.date, self.usages.project.as_deref());
        }
        // What an assistant or skc said adds no support to anything.
        let is_echo = part.speaker.is_some_and(|speaker| speakers::is_assistant(speaker) || speaker == speakers::SHELL);
        if is_echo || voice == Voice::Assistant || generated_at(part.text).is_some() {
            self.doubted_lines.push((part.lines(&(0..part.text.len())), Voice::Assistant));
            return;
        }
        self.find_voices(part, voice, metadata);
        self.turn = part.key;
        self.antecedents = Antecedents::default();
        let author = metadata.authors.first().filter(|_| metadata.authors.len() == 1).map(String::as_str);
        let speaker = part.speaker.filter(|_| voice != Voice::User || self.is_history);
        self.by = speaker.or(author).filter(|name| !speakers::is_role(name)).map(Into::into);
        self.note_attendees(part);
        match self.by.clone() {
            Some(speaker) if part.speaker.is_some() => {
                self.usages.note(&speaker, Standing::Speaker);
                if !self.is_history {
                    self.note_first_name(&speaker);
                }
            }
            _ if part.speaker.is_none() && self.has_topic => self.open_note(part, path, metadata),
            _ => {}
        }
        let (mut place, marks_before) = (Place::default(), self.marks.len());
        for (index, block) in part.blocks.iter().enumerate() {
            self.block(part, block, &part.blocks[index + 1..], &mut place);
        }
        let last = std::mem::take(&mut self.sentences);
        if part.speaker.is_none() {
            if voice == Voice::User && !self.is_record {
                self.skills = skills::in_note(part, path, metadata, &self.voices.not_own());
            }
            return;
        }
        let is_block = last.len() > 1 && part.text.len() > BLOCK_BYTES;
        let is_small_talk = std::mem::take(&mut self.telling_words) < FEWEST_TELLING_WORDS && !self.is_history;
        let last = last.into_iter().filter(|quote| quote.voice == Voice::User && !is_small_talk).collect();
        self.marks[marks_before..].iter_mut().for_each(|mark| mark.is_in_block = is_block);
        self.talked(part, last);
    }

    /// The date of the text at `offset` in the part that is being read.
    fn when_at(&self, offset: usize) -> When {
        self.dating.as_ref().map_or(self.when, |dating| dating.at(offset).unwrap_or(When::saved(self.saved)))
    }

    fn set_date(&mut self, when: When) {
        self.when = when;
        self.usages.date = when.date;
        // A plan may have sections for days to come, on which nothing has happened yet.
        if when.is_stated() && (self.dating.is_none() || when.date <= self.saved) {
            self.last = self.last.max(Some(when.date));
        }
    }

    fn is_full(&self) -> bool {
        self.sentence_count >= MOST_SENTENCES || self.usages.claim_count + self.marks.len() >= MOST_FACTS
    }

    /// `following` are the blocks after it.
    fn block(&mut self, part: &Part, block: &Block, following: &[Block], place: &mut Place) {
        if self.is_full() || self.voices.attendees.has_item_at(block.range.start) {
            return;
        }
        let tokens = tokens::tokenise(part.text, block);
        let Some(first) = tokens.first() else { return };
        self.set_date(self.when_at(block.range.start));
        let question = place.question.take();
        place.enter_block(block.depth);
        match block.role {
            Role::Heading(level) => {
                self.antecedents = Antecedents::default();
                place.enter_heading(level, spell(&tokens));
                place.question = self.question(part, &tokens).map(|question| (question, 0));
                return self.links(&tokens);
            }
            Role::Row { is_head: true } => return self.enter_table(part, &tokens, following, place),
            Role::Row { is_head: false } if self.rows >= MOST_ROWS => return,
            Role::Row { is_head: false } => return self.row(part, block, &tokens, place),
            Role::Text | Role::Task { .. } => {}
        }
        place.top_blocks += usize::from(block.depth <= 1);
        if block.depth == 0 && part.speaker.is_none() {
            self.antecedents.forget_subject();
        }
        place.items.resize(block.depth, None);
        let lines = self.stretches(&tokens, part.speaker.is_none());
        let mut implied = self.implied(place, block.depth);
        let (mut first_quote, mut asked) = (None, None);
        for (number, line) in lines.iter().enumerate() {
            let is_label =
                |token: &Token, labels| token.is_any(labels) && line.get(1).is_some_and(|colon| colon.is_any(&[":"]));
            self.set_date(self.when_at(line[0].range.start));
            let guessed = self.guessed_dating.as_ref().filter(|_| !self.when.is_stated());
            self.guessed_day = guessed.and_then(|dating| dating.at(line[0].range.start));
            let labelled = self.mark_labelled(part, block, line, number == 0, place);
            let before = self.days.get(&self.when.date).map_or(0, Vec::len);
            let may_define = part.speaker.is_none()
                && number == 0
                && block.depth <= 1
                && place.top_blocks <= 2
                && place.headings.is_empty();
            // Logseq gives each bullet its own properties.
            let of_bullet = number > 0
                && block.depth > 0
                && fields::is_property(line)
                && !fields::is_property(&lines[0])
                && sole_name(&lines[0]).is_none();
            let asserts = place.asserts() && block.role == Role::Text && !of_bullet;
            let context = LineContext { implied: implied.as_ref(), asserts, may_define, labelled: &labelled, place };
            let quote = self.line(part, line, &context);
            if block.role != Role::Text || block.is_quoted {
                self.days.entry(self.when.date).or_default().truncate(before);
            }
            match (asked.take(), quote) {
                (Some(question), Some(answer)) if is_label(&line[0], &["a", "answer"]) => {
                    self.answers.push([question, answer])
                }
                (_, quote) => first_quote = first_quote.or(quote),
            }
            asked = self.question(part, line);
            if let Some(name) = sole_name(line).filter(|_| number == 0) {
                implied = Some(Implied { name: name.spelling, qualifier: None });
            }
        }
        if let Some(line) = lines.last() {
            place.leave_block(block.depth, line);
        }
        if let Some(item) = place.items.last_mut() {
            *item = lines.first().and_then(|line| sole_name(line));
        }
        if let Some(((question, depth), answer)) = question.zip(first_quote) {
            let is_answer = (block.depth >= depth
                || first.is_any(&["a", "answer"]) && tokens.get(1).is_some_and(|colon| colon.is_any(&[":"])))
                && asked.is_none();
            self.answers.extend((is_answer && block.role == Role::Text).then_some([question, answer]));
        }
        place.question = asked
            .filter(|_| block.depth > 0 || first.is_any(&["q", "question"]))
            .map(|question| (question, block.depth + 1));
    }

    /// A long table is cut into several with the same headings, and they all keep the layout of the first.
    fn enter_table(&self, part: &Part, head: &[Token], following: &[Block], place: &mut Place) {
        let mut headings: Vec<String> =
            head.split(|token| token.kind == Kind::CellEnd).map(|cell| spell(cell).to_lowercase()).collect();
        headings.pop();
        if headings == place.table.headings && self.is_converted {
            return;
        }
        let rows = following.iter().take_while(|block| block.role == Role::Row { is_head: false });
        let rows: Vec<_> = rows.take(tables::SAMPLE_ROWS).map(|row| tokens::tokenise(part.text, row)).collect();
        place.table = Table::new(headings, &rows, !self.is_converted);
    }

    fn implied(&self, place: &Place, depth: usize) -> Option<Implied> {
        let named = |name: &str| Implied { name: name.to_owned(), qualifier: None };
        if depth > 1 {
            return Some(named(&place.items[depth - 2].as_ref()?.spelling));
        }
        match place.headings.last().map(|(_, heading)| heading).filter(|heading| !names::is_generic(heading)) {
            None => self.topic.as_deref().map(named),
            Some(heading) if !names::can_name(heading) || heading.split(' ').count() > 3 => None,
            Some(heading) if heading.to_lowercase().split(' ').all(is_ordinary) => {
                Some(Implied { qualifier: Some(heading.to_lowercase()), ..named(self.topic.as_ref()?) })
            }
            Some(heading) => heading
                .split(' ')
                .all(|word| !word.starts_with(char::is_lowercase) || !is_ordinary(word))
                .then(|| named(heading)),
        }
    }

    fn finish(mut self, metadata: Metadata) -> Digest {
        if let Some(topic) = &self.topic {
            self.home.links.sort_unstable();
            self.home.links.dedup();
            let usage = self.usages.note(topic, Standing::Title);
            usage.mentions.clear();
            usage.home = Some(Box::new(Home { tags: metadata.tags, ..self.home }));
        }
        // With no date of its own, a note only stands for the day on which it was last saved.
        let day = |mut quotes: Vec<Arc<Quote>>| match quotes.first()?.is_dated() || quotes[0].by.is_some() {
            true => {
                Some(summary::representative(&quotes, |quote| quote, SENTENCES_A_DAY).into_iter().cloned().collect())
            }
            false => {
                quotes.sort_by_key(|quote| quote.model().is_none());
                Some(quotes.drain(..quotes.len().min(2)).collect())
            }
        };
        let marks: Vec<Arc<Mark>> = self.marks.into_iter().map(Arc::new).collect();
        for mark in marks.iter().filter(|mark| mark.record.is_none() && mark.kind <= MarkKind::Task) {
            self.usages.file_mark(mark);
        }
        Digest {
            voice: self.document_voice,
            other_voices: self.other_voices,
            speeches: self.speeches,
            repeatable_lines: Box::default(),
            text_hash: 0,
            title: metadata.title,
            project: self.usages.project.clone(),
            replaces: None,
            names: self.usages.finish(),
            days: self.days.into_values().filter_map(day).collect(),
            answers: self.answers,
            marks,
            matters: self.matters.into_iter().map(Arc::new).collect(),
            skills: self.skills,
            last: self.last.unwrap_or(self.saved),
            talk: self.talk,
            work: None,
        }
    }
}

fn names_in(sentence: &[Token], find: Option<FindNames>) -> (Vec<Name>, Vec<(String, NameKind)>) {
    let mut names = names::in_sentence(sentence);
    let found = find
        .filter(|_| names::has_unknown(sentence))
        .and_then(|find| find(&sentence.iter().map(|token| token.text).collect::<Vec<_>>()));
    let kinds = found.map(|found| names::revise(&mut names, sentence, found)).unwrap_or_default();
    (names, kinds)
}

/// Where the names are in some Markdown, for measuring how well they are found.
pub fn name_spans(markdown: &str, find: Option<FindNames>) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    for block in &prose::blocks(markdown, 0) {
        for sentence in tokens::sentences(&tokens::tokenise(markdown, block)) {
            let names = names_in(sentence, find)
                .0
                .into_iter()
                .filter(|name| !name.is_ordinary && name.spelling.contains(char::is_uppercase));
            spans.extend(names.map(|name| extent(markdown, &sentence[name.tokens])));
        }
    }
    spans
}

fn sole_name(line: &[Token]) -> Option<Name> {
    let line = &line[..line.len() - usize::from(line.last()?.is_any(&[":"]))];
    let name = names::in_sentence(line.get(..line.len().min(7))?).into_iter().next()?;
    Some(name).filter(|name| {
        name.tokens == (0..line.len()) && !name.is_ordinary && !is_ordinary(&name.spelling.to_lowercase())
    })
}
