//! The reader, a small model that tags the clauses of a sentence that are worth remembering. It is built into the program.

use std::{ops::Range, sync::LazyLock};

use anyhow::{Result, ensure};
use regex::Regex;

use super::{models::Models, pieces::Pieces, session::Encoder};
use crate::model::{ClauseKind, ClauseVector, NameKind, Reading, Tag, TaggedSpan};

static MODEL: &[u8] = include_bytes!("../../ort-models/reader/model.onnx.zst");
pub(super) static TOKENIZER: &[u8] = include_bytes!("../../ort-models/reader/tokenizer.json.zst");

// The limits and the order of the tags are those of its training, in `scripts/reader`.
const MOST_PIECES: usize = 128;
const MOST_PIECES_A_WORD: usize = 4;
/// The scores of a piece are for no part, these parts, these kinds of verb, no name, these names, the whole sentence, and
/// then its share in the vector of its clause.
const PARTS: [Tag; 4] = [Tag::Subject, Tag::Object, Tag::Time, Tag::Old];
const KINDS: [ClauseKind; 8] = [
    ClauseKind::Fact,
    ClauseKind::Change,
    ClauseKind::Event,
    ClauseKind::Rule,
    ClauseKind::Decision,
    ClauseKind::Lesson,
    ClauseKind::Task,
    ClauseKind::Done,
];
const NAMES: [Tag; 8] = [
    Tag::Name(Some(NameKind::Person)),
    Tag::Name(Some(NameKind::Organisation)),
    Tag::Name(Some(NameKind::Place)),
    Tag::Name(Some(NameKind::Software)),
    Tag::Name(Some(NameKind::Work)),
    Tag::Name(Some(NameKind::Event)),
    Tag::Name(None),
    Tag::Denial,
];
const FIRST_KIND: usize = 1 + PARTS.len();
const FIRST_NAME_SCORE: usize = FIRST_KIND + KINDS.len();
const SENTENCE_SCORE: usize = FIRST_NAME_SCORE + 1 + NAMES.len();
const WIDTH: usize = SENTENCE_SCORE + 1 + ClauseVector::WIDTH;

/// A sentence with a lower chance of having a clause gets no tags but those of its people.
const LEAST_CHANCE: f32 = 0.1;

/// A word is left out of a clause only if that is this many times as likely as its best tag.
const ODDS_FOR_NO_PART: f32 = 2.0;

pub(crate) struct Reader {
    encoder: Encoder,
    pieces: Pieces,
}

/// What the model makes of one word.
struct TaggedWord {
    range: Range<usize>,
    part: Part,
    /// The chance of each kind of verb.
    kinds: [f32; KINDS.len()],
    name: Option<Tag>,
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    None,
    Verb,
    Other(Tag),
}

impl Reader {
    pub(crate) fn load(models: &Models) -> Result<Self> {
        Ok(Self {
            encoder: Encoder::from_bytes(&models.checked_runtime()?, &zstd::decode_all(MODEL)?)?,
            pieces: Pieces::from_bytes(&zstd::decode_all(TOKENIZER)?)?,
        })
    }

    pub(crate) fn read(&self, sentence: &str) -> Result<Reading> {
        static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[\p{L}\p{N}]+|\S").expect("a constant pattern"));
        let mut ids = self.pieces.prefix.clone();
        let mut capitals = vec![false; ids.len()];
        let mut first_pieces = Vec::new();
        for word in WORD.find_iter(sentence) {
            let mut pieces = self.pieces.encode(word.as_str())?;
            pieces.truncate(MOST_PIECES_A_WORD);
            if ids.len() + pieces.len() >= MOST_PIECES {
                break;
            }
            if !pieces.is_empty() {
                first_pieces.push((word.range(), ids.len()));
            }
            ids.extend(pieces);
            capitals.resize(ids.len(), word.as_str().starts_with(char::is_uppercase));
        }
        ids.extend(&self.pieces.suffix);
        capitals.resize(ids.len(), false);

        self.encoder.run_with_segments(&ids, &capitals, |scores, width| {
            ensure!(width == WIDTH, "the reader has other tags than this program");
            Ok(reading(scores.as_chunks().0, &first_pieces))
        })?
    }
}

/// `rows` has the scores of each piece. `first_pieces` has each word's place in the sentence, and the number of its first piece.
fn reading(rows: &[[f32; WIDTH]], first_pieces: &[(Range<usize>, usize)]) -> Reading {
    let log_odds = rows.iter().map(|row| row[SENTENCE_SCORE]).sum::<f32>() / rows.len() as f32;
    let chance = 1.0 / (1.0 + (-log_odds).exp());
    if chance < LEAST_CHANCE || first_pieces.is_empty() {
        // Its people still matter, since a pronoun of the next sentence may stand for one.
        let tag = |(range, piece): &(Range<usize>, usize)| {
            TaggedWord::new(range.clone(), &rows[*piece][..SENTENCE_SCORE], 1.0)
        };
        let mut people = spans(&first_pieces.iter().map(tag).collect::<Vec<_>>(), chance);
        people.retain(|span| span.tag == Tag::Name(Some(NameKind::Person)));
        return Reading { spans: people, vectors: vec![(0, vector(rows))] };
    }
    let verb_chance = |piece: usize| softmax(&rows[piece][..FIRST_NAME_SCORE])[FIRST_KIND..].iter().sum();
    let best_verb = first_pieces.iter().map(|(_, piece)| verb_chance(*piece)).fold(0.0, f32::max);
    let tag = |(range, piece): &(Range<usize>, usize)| {
        TaggedWord::new(range.clone(), &rows[*piece][..SENTENCE_SCORE], best_verb)
    };
    let words: Vec<TaggedWord> = first_pieces.iter().map(tag).collect();

    let mut starts = vec![(0, 0)];
    starts.extend(later_clause_starts(&words).into_iter().map(|word| (words[word].range.start, first_pieces[word].1)));
    let ends = starts.iter().skip(1).map(|(_, piece)| *piece).chain([rows.len()]);
    let vectors = starts.iter().zip(ends).map(|(&(offset, first), end)| (offset, vector(&rows[first..end])));
    Reading { spans: spans(&words, chance), vectors: vectors.collect() }
}

/// A clause starts at a verb, or at the subject before it, once the clause before has had its verb and its object.
fn later_clause_starts(words: &[TaggedWord]) -> Vec<usize> {
    let mut starts = Vec::new();
    let mut has_verb = false;
    let mut has_object = false;
    let mut subject = None;
    for (at, word) in words.iter().enumerate() {
        match word.part {
            Part::Verb if has_object => {
                starts.push(subject.take().unwrap_or(at));
                has_object = false;
            }
            Part::Verb => has_verb = true,
            Part::Other(Tag::Subject) if has_object => subject = subject.or(Some(at)),
            Part::Other(Tag::Object) => (has_object, subject) = (has_verb, None),
            _ => {}
        }
    }
    starts
}

fn vector(rows: &[[f32; WIDTH]]) -> ClauseVector {
    let mean = |at: usize| rows.iter().map(|row| row[SENTENCE_SCORE + 1 + at]).sum::<f32>() / rows.len() as f32;
    ClauseVector::from_scores(&std::array::from_fn(mean))
}

impl TaggedWord {
    /// The word is tagged on the assumption that its sentence has a clause. So its chances are taken in proportion to
    /// `best_verb`, the greatest chance that any word of the sentence has of being a verb.
    fn new(range: Range<usize>, scores: &[f32], best_verb: f32) -> Self {
        let (part_scores, name_scores) = scores.split_at(FIRST_NAME_SCORE);
        let chances: Vec<f32> = softmax(part_scores).into_iter().map(|chance| chance / best_verb).collect();
        let kinds = std::array::from_fn(|kind| chances[FIRST_KIND + kind]);
        let of_no_part = 1.0 - chances[1..].iter().sum::<f32>();
        let mut choices = vec![of_no_part / ODDS_FOR_NO_PART, kinds.iter().sum()];
        choices.extend(&chances[1..FIRST_KIND]);
        let part = match position_of_greatest(&choices) {
            0 => Part::None,
            1 => Part::Verb,
            other => Part::Other(PARTS[other - 2]),
        };
        let name = position_of_greatest(name_scores).checked_sub(1).map(|index| NAMES[index]);
        Self { range, part, kinds, name }
    }
}

/// Joins the words that have the same tag into spans. `chance` is that of the sentence having any clause.
fn spans(words: &[TaggedWord], chance: f32) -> Vec<TaggedSpan> {
    let span = |run: &[TaggedWord], tag| TaggedSpan { range: run[0].range.start..run[run.len() - 1].range.end, tag };
    let parts = words.chunk_by(|one, next| one.part == next.part).filter_map(|run| match run[0].part {
        Part::None => None,
        Part::Verb => Some(span(run, verb_tag(run, chance))),
        Part::Other(tag) => Some(span(run, tag)),
    });
    let names = words.chunk_by(|one, next| one.name == next.name).filter_map(|run| Some(span(run, run[0].name?)));
    parts.chain(names).collect()
}

fn verb_tag(run: &[TaggedWord], chance_of_sentence: f32) -> Tag {
    let totals: [f32; KINDS.len()] = std::array::from_fn(|kind| run.iter().map(|word| word.kinds[kind]).sum());
    let chance = chance_of_sentence * run.iter().map(|word| word.kinds.iter().sum::<f32>()).fold(0.0, f32::max);
    Tag::Verb { kind: KINDS[position_of_greatest(&totals)], percent: (100.0 * chance) as u8 }
}

fn softmax(scores: &[f32]) -> Vec<f32> {
    let greatest = scores[position_of_greatest(scores)];
    let weights: Vec<f32> = scores.iter().map(|score| (score - greatest).exp()).collect();
    let total: f32 = weights.iter().sum();
    weights.into_iter().map(|weight| weight / total).collect()
}

fn position_of_greatest(values: &[f32]) -> usize {
    (0..values.len()).max_by(|&one, &other| values[one].total_cmp(&values[other])).unwrap_or_default()
}
