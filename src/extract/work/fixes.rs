//! Joins a failed command to what was done next, and to the same command passing.

use super::{
    DatedTurn,
    signatures::{message_of, signatures_of},
};
use crate::{
    extract::{digest::Fix, prose::search_terms::terms_of},
    formats::chats::{CallEnding, RecordedCall},
    model::Voice,
};

/// A failure that is still open after this many calls was given up, or was fixed by something that can't be told apart.
const MOST_CALLS: usize = 25;
/// No more failures than this are open at once, so a call costs the same in a log of any length.
const MOST_OPEN: usize = 12;
const MOST_STEPS: usize = 4;
const MOST_EXPLANATION_BYTES: usize = 320;
/// These programs only look at things, so running one has fixed nothing.
const LOOKING: [&str; 17] = [
    "cat",
    "ls",
    "grep",
    "rg",
    "find",
    "head",
    "tail",
    "wc",
    "echo",
    "pwd",
    "which",
    "sed -n",
    "git status",
    "git diff",
    "git log",
    "git show",
    "git branch",
];
/// A sentence with one of these gives a cause or a cure.
const EXPLAINING: [&str; 12] = [
    "because",
    "cause",
    "come from",
    "comes from",
    "due to",
    " so ",
    "needs",
    "requires",
    "instead",
    "must ",
    "the issue is",
    "the problem",
];

#[derive(Default)]
pub(super) struct OpenFailures {
    open: Vec<Failure>,
    /// Those that the last command has closed. The assistant may yet explain them.
    just_passed: Vec<Failure>,
    fixes: Vec<Fix>,
}

struct Failure {
    fix: Fix,
    calls_since: usize,
    /// The command has failed again without this error, so what follows is the work on another.
    is_gone: bool,
    /// How well the explanation that is kept fits the error.
    explanation_score: usize,
}

impl OpenFailures {
    pub(super) fn add_call(&mut self, turn: DatedTurn, call: &RecordedCall, files: &[&str]) {
        self.keep_passed();
        self.open.retain_mut(|failure| {
            failure.calls_since += 1;
            failure.calls_since <= MOST_CALLS
        });
        match (call.command(), &call.ending) {
            (Some(command), CallEnding::Failed(lines)) => self.add_failure(turn, command, lines),
            (Some(command), CallEnding::Ok) => self.add_success(command),
            (None, CallEnding::Ok) => {
                for failure in self.open.iter_mut().filter(|failure| !failure.is_gone) {
                    files.iter().for_each(|file| push_once(&mut failure.fix.files, file));
                }
            }
            _ => {}
        }
    }

    pub(super) fn add_remark(&mut self, turn: DatedTurn) {
        let mut unexplained =
            self.open.iter_mut().filter(|failure| !failure.is_gone).chain(&mut self.just_passed).peekable();
        if unexplained.peek().is_some() {
            let sentences = turn.own_sentences();
            unexplained.for_each(|failure| failure.consider(&sentences));
        }
        self.keep_passed();
    }

    pub(super) fn finish(mut self) -> Vec<Fix> {
        self.keep_passed();
        self.fixes
    }

    fn add_failure(&mut self, turn: DatedTurn, command: &str, lines: &str) {
        let mut found = signatures_of(lines);
        for failure in self.open.iter_mut().filter(|failure| is_same_command(&failure.fix.command, command)) {
            failure.is_gone = !found.iter().any(|(signature, _)| *signature == failure.fix.signature);
            found.retain(|(signature, _)| *signature != failure.fix.signature);
        }
        // Each error has its own explanation, though one command has reported them all.
        for (signature, line) in found.into_iter().take(MOST_OPEN - self.open.len()) {
            let fix = Fix {
                signature,
                error: turn.cite(line, Voice::Foreign),
                command: command.into(),
                steps: Vec::new(),
                files: Vec::new(),
                passed_as: None,
                explanation: None,
            };
            self.open.push(Failure { fix, calls_since: 0, is_gone: false, explanation_score: 0 });
        }
    }

    fn add_success(&mut self, command: &str) {
        for mut failure in self.open.extract_if(.., |failure| is_same_command(&failure.fix.command, command)) {
            // Where a file was edited too, the edit is the likelier cure.
            let is_changed = words_of(command) != words_of(&failure.fix.command) && failure.fix.files.is_empty();
            failure.fix.passed_as = is_changed.then(|| command.into());
            self.just_passed.push(failure);
        }
        if !LOOKING.iter().any(|program| format!("{command} ").starts_with(&format!("{program} "))) {
            for failure in self.open.iter_mut().filter(|failure| !failure.is_gone) {
                push_once(&mut failure.fix.steps, command);
            }
        }
    }

    /// The names of some files tell nothing alone, and a command that passes by itself was only flaky.
    fn keep_passed(&mut self) {
        let tells_what_to_do = |fix: &Fix| {
            fix.passed_as.is_some() || !fix.steps.is_empty() || (fix.explanation.is_some() && !fix.files.is_empty())
        };
        self.fixes.extend(self.just_passed.drain(..).map(|failure| failure.fix).filter(tells_what_to_do));
    }
}

impl Failure {
    /// Keeps the sentence that says most about the error, with the one after it if there is room.
    fn consider(&mut self, sentences: &[String]) {
        let (message, rule) = message_of(&self.fix.error.text);
        let error_terms = terms_of("", message);
        for (index, sentence) in sentences.iter().enumerate().filter(|(_, text)| text.len() <= MOST_EXPLANATION_BYTES) {
            let lower = sentence.to_lowercase();
            let names_rule = rule.is_some_and(|rule| lower.contains(rule));
            let shared = terms_of("", sentence).iter().filter(|term| error_terms.contains(term)).count();
            let explains = EXPLAINING.iter().any(|words| lower.contains(words));
            // Right after the failure, a cause need not repeat its words.
            let score =
                shared + usize::from(names_rule) + 2 * usize::from(explains && (shared > 0 || self.calls_since <= 1));
            if score >= 2 && score > self.explanation_score {
                let next = sentences.get(index + 1).filter(|next| sentence.len() + next.len() < MOST_EXPLANATION_BYTES);
                let text = next.map_or_else(|| sentence.clone(), |next| format!("{sentence} {next}"));
                self.fix.explanation = Some(text.trim_end_matches(':').into());
                self.explanation_score = score;
            }
        }
    }
}

fn push_once(list: &mut Vec<Box<str>>, item: &str) {
    if list.len() < MOST_STEPS && !list.iter().any(|known| **known == *item) {
        list.push(item.into());
    }
}

/// Two commands are the same if they run the same program, and most of the words of the first are in the second.
pub(super) fn is_same_command(failed: &str, later: &str) -> bool {
    let failed = words_of(failed);
    let later = words_of(later);
    let kept = failed.iter().filter(|word| later.contains(word)).count();
    let is_argument = |word: &&&str| !word.starts_with('-') && !word.contains('=');
    // `git push` is not `git pull`, and `mise run lint` is not `mise run test`.
    let opening = failed.iter().filter(is_argument).take(3).filter(|word| word.chars().all(char::is_alphabetic));
    opening.into_iter().all(|word| later.contains(word)) && 2 * kept > failed.len()
}

/// The words of a command, without what only passes its output on.
fn words_of(command: &str) -> Vec<&str> {
    let before_pipe = ["| tail", "| head"].iter().fold(command, |rest, pipe| rest.split(pipe).next().unwrap_or(rest));
    before_pipe.split_whitespace().filter(|word| !matches!(*word, "2>&1" | "&&")).collect()
}
