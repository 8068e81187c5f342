//! Reads back the turn that `tool_calls` has written for a call, such as `Bash: cargo test → exit 101`.

/// Each line that an edit has added is recorded after this.
pub(super) const ADDED: &str = "+ ";
/// The tools with which agents run commands.
const SHELLS: [&str; 7] =
    ["Bash", "Shell", "shell", "shell_command", "exec_command", "local_shell", "run_shell_command"];
/// The tools with which they change files.
const EDITORS: [&str; 7] = ["Edit", "MultiEdit", "Write", "NotebookEdit", "apply_patch", "replace", "write_file"];

pub(crate) struct RecordedCall<'a> {
    tool: &'a str,
    subject: &'a str,
    /// What follows the first line.
    lines: &'a str,
    pub ending: CallEnding<'a>,
    /// It ran and failed, as against being refused or cancelled.
    pub has_exit_status: bool,
}

pub(crate) enum CallEnding<'a> {
    Ok,
    /// With the lines that tell why.
    Failed(&'a str),
}

impl<'a> RecordedCall<'a> {
    /// Returns `None` for a call whose outcome is not known.
    pub(crate) fn parse(turn: &'a str) -> Option<Self> {
        let (first_line, lines) = turn.split_once('\n').unwrap_or((turn, ""));
        let (summary, status) = first_line.rsplit_once(" → ")?;
        let (tool, subject) = summary.split_once(": ")?;
        let has_exit_status = status.starts_with("exit ");
        let ending = match status {
            "ok" => CallEnding::Ok,
            _ if has_exit_status || status == "failed" => CallEnding::Failed(lines),
            _ => return None,
        };
        Some(Self { tool, subject, lines, ending, has_exit_status })
    }

    /// The command, if the tool is a shell.
    pub(crate) fn command(&self) -> Option<&'a str> {
        is_shell(self.tool).then_some(self.subject)
    }

    /// The lines that an edit has added, if it was a small one.
    pub(crate) fn added_lines(&self) -> impl Iterator<Item = &'a str> {
        self.lines.lines().filter_map(|line| line.strip_prefix(ADDED))
    }

    pub(crate) fn edited_files(&self) -> impl Iterator<Item = &'a str> {
        is_editor(self.tool).then_some(self.subject).into_iter().flat_map(|files| files.split(", "))
    }
}

pub(super) fn is_shell(tool: &str) -> bool {
    SHELLS.contains(&tool)
}

pub(super) fn is_editor(tool: &str) -> bool {
    EDITORS.contains(&tool)
}
