//! `skills/<name>/SKILL.md`, in the Agent Skills format, and the index to route by.

use serde_json::json;

use super::{
    builder::{PageBuilder, Section},
    markdown::{PAGE_BYTES, link, shorten},
};
use crate::{
    extract::Skill,
    formats::{inert, prose},
    knowledge::{Origin, View},
    model::{GENERATED_FIELD, Hash, NameKey},
};

/// Each with the name of its folder. Of several with one title, each gains a hash of where it is from.
pub(super) fn named<'k>(view: &View<'k>) -> Vec<(String, &'k Origin, &'k Skill)> {
    let slug = |skill: &Skill| {
        let title = crate::formats::terms::comparable(&skill.title);
        let words: Vec<&str> =
            title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let name = words.strip_prefix(&["how", "to"]).unwrap_or(&words).join("-");
        name[..name.len().min(54)].trim_end_matches('-').to_owned()
    };
    let mut all: Vec<_> = view.skills().map(|(origin, skill)| (slug(skill), origin, skill)).collect();
    all.sort_by(|a, b| a.0.cmp(&b.0));
    for same in all.chunk_by_mut(|a, b| a.0 == b.0).filter(|same| same.len() > 1 || same[0].0.is_empty()) {
        for (name, origin, skill) in same {
            let hash = Hash::of(format!("{} {} {}", origin.path, skill.title, skill.lines.0)).short();
            *name = format!("{}-{hash}", if name.is_empty() { "skill" } else { name.as_str() });
        }
    }
    all
}

fn description(origin: &Origin, skill: &Skill) -> String {
    let project =
        origin.project.as_deref().map(|project| format!(" Only for the project {project}.")).unwrap_or_default();
    let purpose = skill.purpose.as_deref().map(|purpose| format!(" {}", shorten(purpose, 500))).unwrap_or_default();
    inert::plain(&format!("The user's own procedure: {}.{purpose}{project}", skill.title.trim_end_matches(['.', '?'])))
}

/// Those of a project and of none. For `None`, all.
pub(super) fn section(sheet: &PageBuilder, project: Option<NameKey>) -> Section {
    let applies = |(_, origin, _): &(String, &Origin, &Skill)| {
        project.is_none() || origin.project.as_deref().is_none_or(|own| Some(NameKey::of(own)) == project)
    };
    sheet.lines(
        "Skills",
        1,
        "`skills/`".into(),
        named(sheet.view).into_iter().filter(applies),
        |(name, origin, skill)| {
            let project = origin
                .project
                .as_deref()
                .filter(|_| project.is_none())
                .map(|own| format!("In {}: ", inert::inline(own)));
            let purpose = skill
                .purpose
                .as_deref()
                .filter(|purpose| purpose.len() <= 160)
                .map(|purpose| format!(": {}", inert::inline(purpose)));
            format!(
                "- {}{}{}",
                project.unwrap_or_default(),
                sheet.link(&skill.title, &format!("skills/{name}/SKILL.md")),
                purpose.unwrap_or_default()
            )
        },
    )
}

pub(super) fn index(view: &View, path: &str) -> String {
    let mut sheet = PageBuilder::new(view, path, &[], "Procedures");
    let all = section(&sheet, None);
    let is_empty = all.lines.is_empty();
    sheet.share(&[all], usize::MAX);
    sheet.finish(if is_empty {
        "None is known yet. A note titled \"How to ...\", or a runbook, with steps in it becomes one."
    } else {
        ""
    })
}

pub(super) fn page(view: &View, path: &str) -> Option<String> {
    if path == "skills/index.md" {
        return Some(index(view, path));
    }
    let name = path.strip_prefix("skills/")?.strip_suffix("/SKILL.md")?;
    let (name, origin, skill) = named(view).into_iter().find(|(own, ..)| own == name)?;
    let description = json!(description(origin, skill).replace(['<', '>'], " "));
    let source = format!(
        "{}, lines {}-{}",
        link(&inert::code(&origin.mount_path), &origin.mount_path, 2),
        skill.lines.0,
        skill.lines.1
    );
    let head = format!(
        "---\nname: {}\ndescription: {description}\nmetadata:\n  {GENERATED_FIELD}\n---\n# {}\n\n",
        json!(name),
        inert::inline(&skill.title)
    );
    let steps = Some(prose::instructions(&skill.steps))
        .filter(|steps| head.len() + steps.len() + source.len() + 100 <= PAGE_BYTES);
    let more =
        if skill.is_cut || steps.is_none() { " It is longer than this: read it there before you start." } else { "" };
    Some(format!("{head}{}\nFrom {source}.{more}\n", steps.unwrap_or_default()))
}

pub(super) fn list(view: &View, folder: &str) -> Option<Vec<String>> {
    let names = named(view).into_iter().map(|(name, ..)| name);
    match folder.strip_prefix("skills/") {
        None => Some(names.map(|name| name + "/").chain(["index.md".into()]).collect()),
        Some(wanted) => names.into_iter().any(|name| name == wanted).then(|| vec!["SKILL.md".into()]),
    }
}
