//! Edits, moves, forgets, purges and syncs in any order leave purged text nowhere, and all other text whole.

use std::fs;

use crate::{
    harness::{Memory, write},
    syncing::{devices, settle},
};

#[derive(Clone, Copy, Debug, PartialEq)]
enum State {
    SourceEntry,
    ForgetFilter,
    Purged,
}

/// What a file of the vault should be.
struct Note {
    path: String,
    /// The numbers of its sentences.
    sentences: Vec<usize>,
    state: State,
}

struct Model {
    random: fastrand::Rng,
    notes: Vec<Note>,
    /// Every sentence that has been written has the next number.
    written: usize,
    purged_words: Vec<usize>,
    /// The sentences of purged notes, whether or not those are still there.
    purged_sentences: Vec<usize>,
}

/// The word that only this sentence has.
fn marker(number: usize) -> String {
    let letters: String = format!("{number:03}").bytes().map(|digit| char::from(digit + 49)).collect();
    format!("Zorb{letters}")
}

fn text_of(note: &Note) -> String {
    let line =
        |&number: &usize| format!("Service{number} runs on {} since week{number} of year{number}.\n\n", marker(number));
    format!("# Notes\n\nEvery note starts with this line.\n\n{}", note.sentences.iter().map(line).collect::<String>())
}

impl Model {
    fn sentence(&mut self) -> usize {
        self.written += 1;
        self.written
    }

    /// Few names, so that new notes take those of purged ones.
    fn free_path(&mut self) -> Option<String> {
        let path = format!(
            "{}/{}.md",
            ["a", "b"][self.random.usize(..2)],
            ["notes", "diary", "plan", "log"][self.random.usize(..4)]
        );
        Some(path).filter(|path| self.notes.iter().all(|note| note.path != *path))
    }

    /// Gives what it did, for the message of a failure.
    fn act(&mut self, memory: &Memory) -> Option<String> {
        let on_disk = |path: &str| memory.outside("vault").join(path);
        let action = if self.notes.len() < 2 { 0 } else { self.random.usize(..10) };
        if action < 2 {
            let note = Note {
                path: self.free_path()?,
                sentences: vec![self.sentence(), self.sentence()],
                state: State::SourceEntry,
            };
            write(&on_disk(&note.path), text_of(&note));
            self.notes.push(note);
            return Some(format!("write {}", self.notes.last()?.path));
        }
        let (at, new_path, new_sentence) = (self.random.usize(..self.notes.len()), self.free_path(), self.sentence());
        let note = &mut self.notes[at];
        let (target, is_shown) = (format!("vault/{}", note.path), note.state == State::SourceEntry);
        match action {
            2..=5 => {
                // It is edited, moved, or both at once.
                if action != 4 {
                    note.sentences.push(new_sentence);
                    write(&on_disk(&note.path), text_of(note));
                }
                if let Some(path) = new_path.filter(|_| action >= 4) {
                    fs::create_dir_all(on_disk(&path).parent()?).unwrap();
                    fs::rename(on_disk(&note.path), on_disk(&path)).unwrap();
                    note.path = path;
                }
            }
            6 if is_shown => {
                memory.skc(&["forget", &target]);
                note.state = State::ForgetFilter;
            }
            7 if note.state != State::Purged => {
                memory.skc(&["forget", "--purge", "--yes", &target]);
                note.state = State::Purged;
            }
            8 if is_shown => {
                let number = note.sentences[self.random.usize(..note.sentences.len())];
                if self.purged_words.contains(&number) {
                    return None;
                }
                memory.skc(&["forget", "--purge", "--yes", "--text", &marker(number)]);
                self.purged_words.push(number);
            }
            9 => {
                fs::remove_file(on_disk(&note.path)).unwrap();
                self.notes.remove(at);
                return Some(format!("remove {target}"));
            }
            _ => return None,
        }
        if note.state == State::Purged {
            self.purged_sentences.extend(&note.sentences);
        }
        Some(format!("{action} on {target}, now {} and {:?}", note.path, note.state))
    }

    /// `folder` is where the vault is under `sources/`.
    #[track_caller]
    fn check(&self, memory: &Memory, folder: &str, story: &[String]) {
        memory.skc(&["wait"]);
        for note in &self.notes {
            let shown = fs::read_to_string(memory.path(&format!("sources/{folder}/{}", note.path))).ok();
            let cleaned =
                self.purged_words.iter().fold(text_of(note), |text, &number| text.replace(&marker(number), ""));
            assert_eq!(
                shown,
                (note.state == State::SourceEntry).then_some(cleaned),
                "{folder}/{}: {story:#?}",
                note.path
            );
        }
    }

    fn purged(&self) -> impl Iterator<Item = String> {
        self.purged_words.iter().chain(&self.purged_sentences).map(|&number| marker(number))
    }
}

/// Gives how many purged words it has looked for.
fn run(seed: u64) -> usize {
    let (mut both, remote) = devices(["laptop", "desk"]);
    both[0].follow(&[("index.md", "Every note starts with this line.")]);
    both[0].skc(&["share", "vault", "--with-text"]);
    let mut model = Model {
        random: fastrand::Rng::with_seed(seed),
        notes: Vec::new(),
        written: 0,
        purged_words: Vec::new(),
        purged_sentences: Vec::new(),
    };
    let mut story = vec![format!("seed {seed}")];
    for _ in 0..30 {
        story.extend(model.act(&both[0]));
        model.check(&both[0], "vault", &story);
        if model.random.usize(..6) == 0 {
            story.push("sync".into());
            settle(&both, &remote);
            model.check(&both[1], "@laptop/vault", &story);
        }
    }
    settle(&both, &remote);
    model.check(&both[1], "@laptop/vault", &story);

    both[1].travel_to("2026-06-12T12:00:00Z");
    let shown_elsewhere = both[1].shell("cd \"$M\"; rg -o --no-filename 'Zorb[a-z]+' . at/2026-06-10 || true");

    both[0].skc(&["doctor", "--verify"]);
    for word in model.purged() {
        assert!(!shown_elsewhere.contains(&word), "{word} is on the other device: {story:#?}");
        assert_eq!(both[0].files_with(&word), [""; 0], "{word}: {story:#?}");
    }
    model.purged().count()
}

#[test]
fn purged_text_is_nowhere_and_all_other_text_is_whole() {
    let seeds = std::env::var("SKC_FUZZ_ROUNDS").map_or(10, |rounds| rounds.parse().unwrap());
    assert!((0..seeds).map(run).sum::<usize>() > 0);
}
