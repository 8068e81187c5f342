//! `skills/` has a `<name>/SKILL.md` in the Agent Skills format for each procedure, and an index to choose one by.

use serde_json::json;

use super::{
    builder::{PageBuilder, REST_OF_PAGE},
    common::skill_list::{NamedSkill, named_skills, skills_section},
    markdown::{PAGE_BYTES, link, shorten},
};
use crate::{
    extract::Skill,
    formats::{inert, prose},
    knowledge::{Origin, View},
    model::GENERATED_FIELD,
};

/// How many folders below the root a `SKILL.md` lies.
const DEPTH: usize = 2;
/// This much is kept free for the words around the source in the last line.
const FOOTER_BYTES: usize = 100;
const PURPOSE_BYTES: usize = 500;

pub(super) fn page(view: &View, path: &str) -> Option<String> {
    if path == "skills/index.md" {
        return Some(index(view, path));
    }
    let name = path.strip_prefix("skills/")?.strip_suffix("/SKILL.md")?;
    let skill = named_skills(view).into_iter().find(|skill| skill.name == name)?;
    Some(skill_page(skill))
}

pub(super) fn list(view: &View, folder: &str) -> Option<Vec<String>> {
    let skills = named_skills(view);
    let Some(name) = folder.strip_prefix("skills/") else {
        let folders = skills.into_iter().map(|skill| skill.name + "/");
        return Some(folders.chain(["index.md".into()]).collect());
    };
    if skills.iter().any(|skill| skill.name == name) { Some(vec!["SKILL.md".into()]) } else { None }
}

fn index(view: &View, path: &str) -> String {
    let mut page = PageBuilder::new(view, path, &[], "Procedures");
    let skills = skills_section(&page, None);
    if skills.is_empty() {
        return page
            .finish("None is known yet. A note titled \"How to ...\", or a runbook, with steps in it becomes one.");
    }
    page.write_sections(&[skills], REST_OF_PAGE);
    page.finish("")
}

fn skill_page(NamedSkill { name, origin, skill }: NamedSkill) -> String {
    let head = format!(
        "---\nname: {}\ndescription: {}\nmetadata:\n  {GENERATED_FIELD}\n---\n# {}\n\n",
        json!(name),
        json!(description(origin, skill)),
        inert::inline(&skill.title)
    );
    let document = link(&inert::code(&origin.mount_path), &origin.mount_path, DEPTH);
    let source = format!("{document}, lines {}-{}", skill.lines.0, skill.lines.1);

    let mut steps = prose::instructions(&skill.steps);
    let fits = head.len() + steps.len() + source.len() + FOOTER_BYTES <= PAGE_BYTES;
    if !fits {
        steps.clear();
    }
    let warning = if skill.is_cut || !fits { " It is longer than this: read it there before you start." } else { "" };
    format!("{head}{steps}\nFrom {source}.{warning}\n")
}

/// The field of the front matter by which an agent decides whether the skill applies.
fn description(origin: &Origin, skill: &Skill) -> String {
    let title = skill.title.trim_end_matches(['.', '?']);
    let mut text = format!("The user's own procedure: {title}.");
    if let Some(purpose) = &skill.purpose {
        text += &format!(" {}", shorten(purpose, PURPOSE_BYTES));
    }
    if let Some(project) = &origin.project {
        text += &format!(" Only for the project {project}.");
    }
    inert::plain(&text).replace(['<', '>'], " ")
}
