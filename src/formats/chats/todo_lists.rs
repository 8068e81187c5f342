//! Writes an agent's to-do lists as Markdown checklists, and passes on its plans.

use std::collections::HashMap;

use serde_json::Value;

use super::message::items_of;

/// Remembers what has been written, so that nothing is written again unchanged.
#[derive(Default)]
pub(super) struct TodoLists {
    last_list: String,
    last_plan: String,
    /// The tasks that are made and changed one at a time, by id.
    tasks: HashMap<String, Task>,
}

#[derive(Clone, Default, PartialEq)]
struct Task {
    subject: String,
    status: String,
}

/// What a tool does to the agent's lists.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ListTool {
    /// It replaces the whole list. The list is under the key `list`, and the words of each item are under `words`.
    Replace {
        list: &'static str,
        words: &'static str,
    },
    CreateTask,
    UpdateTask,
    ProposePlan,
}

impl ListTool {
    pub(super) fn named(tool: &str) -> Option<Self> {
        match tool {
            "TodoWrite" => Some(Self::Replace { list: "todos", words: "content" }),
            "write_todos" => Some(Self::Replace { list: "todos", words: "description" }),
            "update_plan" => Some(Self::Replace { list: "plan", words: "step" }),
            "TaskCreate" => Some(Self::CreateTask),
            "TaskUpdate" => Some(Self::UpdateTask),
            "ExitPlanMode" | "exit_plan_mode" => Some(Self::ProposePlan),
            _ => None,
        }
    }
}

impl TodoLists {
    /// Returns the text of what a call changed, if it changed anything. `reply` is the call's structured result.
    pub(super) fn apply(&mut self, tool: ListTool, input: &Value, reply: &Value) -> Option<String> {
        match tool {
            ListTool::Replace { list, words } => if_changed(&mut self.last_list, checklist(&input[list], words)),
            ListTool::CreateTask => Some(self.create_task(input, reply["task"]["id"].as_str())),
            ListTool::UpdateTask => self.update_task(input),
            ListTool::ProposePlan => {
                let plan = input["plan"].as_str().or(reply["plan"].as_str())?;
                if_changed(&mut self.last_plan, plan.to_owned())
            }
        }
    }

    fn create_task(&mut self, input: &Value, id: Option<&str>) -> String {
        let subject = input["subject"].as_str().unwrap_or_default();
        let line = match input["description"].as_str() {
            Some(description) => item(&format!("{subject}: {description}"), "pending"),
            None => item(subject, "pending"),
        };
        let Some(id) = id else { return line };
        self.tasks.insert(id.to_owned(), Task { subject: subject.to_owned(), status: "pending".into() });
        format!("{line} (task {id})")
    }

    fn update_task(&mut self, input: &Value) -> Option<String> {
        let id = input["taskId"].as_str()?;
        let task = self.tasks.entry(id.to_owned()).or_default();
        let updated = Task {
            subject: input["subject"].as_str().unwrap_or(&task.subject).to_owned(),
            status: input["status"].as_str().unwrap_or(&task.status).to_owned(),
        };
        if updated == *task {
            return None;
        }
        *task = updated;
        Some(item(&format!("{} (task {id})", task.subject), &task.status))
    }
}

fn if_changed(last: &mut String, text: String) -> Option<String> {
    if *last == text {
        return None;
    }
    last.clone_from(&text);
    Some(text)
}

fn checklist(list: &Value, words_key: &str) -> String {
    let line = |entry: &Value| Some(item(entry[words_key].as_str()?, entry["status"].as_str().unwrap_or_default()));
    items_of(list).filter_map(line).collect::<Vec<_>>().join("\n")
}

/// For example, `- [ ] Run the tests (in progress)`.
fn item(words: &str, status: &str) -> String {
    // An item's own lines are kept, since a secret may be known only by them.
    let words = words.trim().replace('\n', "\n  ");
    match status {
        "completed" => format!("- [x] {words}"),
        "pending" | "" => format!("- [ ] {words}"),
        other => format!("- [ ] {words} ({})", other.replace('_', " ")),
    }
}
