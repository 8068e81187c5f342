//! Joins a failed command to what was done next, and to the same command passing.

use super::{
    DatedTurn,
    commands::{is_changed, is_same_command, only_looks},
    signatures::{ErrorLine, file_name, signatures_of},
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
const MOST_CODE_BYTES: usize = 200;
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
    /// A linter has objected to other things in the same file, so an edit of that file may be for those.
    shares_file: bool,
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
                    failure.add_edit(files, &call.added_lines().collect::<Vec<_>>());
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
        let lints: Vec<_> = lines.lines().filter_map(|line| ErrorLine::of(line).lint).collect();
        for failure in self.open.iter_mut().filter(|failure| is_same_command(&failure.fix.command, command)) {
            let is_gone = !found.iter().any(|(signature, _)| *signature == failure.fix.signature);
            if is_gone {
                failure.note_cure(command);
            } else if ErrorLine::of(&failure.fix.error.text).lint.is_some() {
                // What was written so far has not met the objection.
                failure.fix.added_code = None;
                failure.fix.names_rule = false;
                failure.fix.files.clear();
            }
            failure.is_gone = is_gone;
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
                added_code: None,
                names_rule: false,
                passed_as: None,
                explanation: None,
            };
            let own = ErrorLine::of(line).lint;
            let shares_file = own.is_some_and(|own| lints.iter().any(|lint| lint.file == own.file && *lint != own));
            self.open.push(Failure { fix, calls_since: 0, is_gone: false, explanation_score: 0, shares_file });
        }
    }

    fn add_success(&mut self, command: &str) {
        for mut failure in self.open.extract_if(.., |failure| is_same_command(&failure.fix.command, command)) {
            failure.note_cure(command);
            self.just_passed.push(failure);
        }
        if !only_looks(command) {
            for failure in self.open.iter_mut().filter(|failure| !failure.is_gone) {
                push_once(&mut failure.fix.steps, command);
            }
        }
    }

    /// The names of some files tell nothing alone, and a command that passes by itself was only flaky.
    fn keep_passed(&mut self) {
        let tells_what_to_do = |fix: &Fix| {
            let is_edit_told = fix.added_code.is_some() || (fix.explanation.is_some() && !fix.files.is_empty());
            fix.passed_as.is_some() || !fix.steps.is_empty() || is_edit_told
        };
        self.fixes.extend(self.just_passed.drain(..).map(|failure| failure.fix).filter(tells_what_to_do));
    }
}

impl Failure {
    /// A linter's objection is cured in the file that it names. Of several edits, the one that names its rule is the cure.
    fn add_edit(&mut self, files: &[&str], added: &[&str]) {
        let Some(lint) = ErrorLine::of(&self.fix.error.text).lint else {
            return files.iter().for_each(|file| push_once(&mut self.fix.files, file));
        };
        let Some(file) = files.iter().find(|file| file_name(file) == lint.file) else { return };
        let is_first = self.fix.files.is_empty();
        push_once(&mut self.fix.files, file);
        let code = match added.iter().find(|line| line.contains(lint.rule)) {
            Some(line) if !self.fix.names_rule => (*line).to_owned(),
            _ if is_first && !self.shares_file => added.join(" ⏎ "),
            _ => return,
        };
        self.fix.added_code = (1..=MOST_CODE_BYTES).contains(&code.len()).then(|| code.into());
        self.fix.names_rule = self.fix.added_code.as_ref().is_some_and(|code| code.contains(lint.rule));
    }

    /// Notes the first command that has run without the error.
    fn note_cure(&mut self, command: &str) {
        if self.is_gone {
            return;
        }
        let Fix { error, command: failed, steps, files, passed_as, .. } = &mut self.fix;
        let is_lint = ErrorLine::of(&error.text).lint.is_some();
        // Where a file was edited too, the edit is the likelier cure.
        *passed_as = (!is_lint && files.is_empty() && is_changed(failed, command)).then(|| command.into());
        if is_lint && !files.is_empty() {
            steps.clear();
        }
    }

    /// Keeps the sentence that says most about the error, with the one after it if there is room.
    fn consider(&mut self, sentences: &[String]) {
        let ErrorLine { message, lint } = ErrorLine::of(&self.fix.error.text);
        let error_terms = terms_of("", message);
        for (index, sentence) in sentences.iter().enumerate().filter(|(_, text)| text.len() <= MOST_EXPLANATION_BYTES) {
            let lower = sentence.to_lowercase();
            let names_rule = lint.is_some_and(|lint| lower.contains(lint.rule));
            let shared = terms_of("", sentence).iter().filter(|term| error_terms.contains(term)).count();
            let explains = EXPLAINING.iter().any(|words| lower.contains(words));
            // Right after the failure, a cause need not repeat its words.
            let is_at_once = self.calls_since <= 1 && self.fix.passed_as.is_none();
            let score = shared + usize::from(names_rule) + 2 * usize::from(explains && (shared > 0 || is_at_once));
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
