//! Names the folder of each skill, and lists skills for the briefs and for `skills/index.md`.

use crate::{
    extract::Skill,
    formats::{inert, terms},
    knowledge::{Origin, View},
    model::{Hash, NameKey},
    pages::{
        builder::{PageBuilder, Section},
        markdown::project_prefix,
    },
};

const SLUG_BYTES: usize = 54;
/// A list leaves out a purpose that is longer than this.
const PURPOSE_BYTES: usize = 160;

pub(crate) struct NamedSkill<'k> {
    /// The name of its folder in `skills/`.
    pub name: String,
    pub origin: &'k Origin,
    pub skill: &'k Skill,
}

/// All skills, each with the name of its folder. Where several would have one name, each gains a hash of its source.
pub(crate) fn named_skills<'k>(view: &View<'k>) -> Vec<NamedSkill<'k>> {
    let mut skills: Vec<NamedSkill> =
        view.skills().map(|(origin, skill)| NamedSkill { name: slug(&skill.title), origin, skill }).collect();
    skills.sort_by(|a, b| a.name.cmp(&b.name));
    for namesakes in skills.chunk_by_mut(|a, b| a.name == b.name) {
        if namesakes.len() == 1 && !namesakes[0].name.is_empty() {
            continue;
        }
        for NamedSkill { name, origin, skill } in namesakes {
            let hash = Hash::of(format!("{} {} {}", origin.path, skill.title, skill.lines.0)).short();
            let stem = if name.is_empty() { "skill" } else { name.as_str() };
            *name = format!("{stem}-{hash}");
        }
    }
    skills
}

/// Turns `How to rotate the keys` into `rotate-the-keys`. It is empty if the title has no ASCII letter or digit.
fn slug(title: &str) -> String {
    let title = terms::comparable(title);
    let words: Vec<&str> = title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let slug = words.strip_prefix(&["how", "to"]).unwrap_or(&words).join("-");
    slug[..slug.len().min(SLUG_BYTES)].trim_end_matches('-').to_owned()
}

/// Lists the skills of `project` and those that belong to no project. Given `None`, it lists all skills.
pub(crate) fn skills_section(page: &PageBuilder, project: Option<NameKey>) -> Section {
    let mut skills = named_skills(page.view);
    if let Some(project) = project {
        skills.retain(|named| named.origin.project.as_deref().is_none_or(|name| NameKey::of(name) == project));
    }
    page.section("Skills", 1, "`skills/`", skills, |NamedSkill { name, origin, skill }| {
        let prefix = if project.is_none() { project_prefix(origin.project.as_deref()) } else { String::new() };
        let link = page.link(&skill.title, &format!("skills/{name}/SKILL.md"));
        match skill.purpose.as_deref() {
            Some(purpose) if purpose.len() <= PURPOSE_BYTES => format!("- {prefix}{link}: {}", inert::inline(purpose)),
            _ => format!("- {prefix}{link}"),
        }
    })
}
