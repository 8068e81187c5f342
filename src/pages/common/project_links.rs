//! Says where the page of a project is.

use crate::{formats::inert, knowledge::Project, model::NameKey, pages::builder::PageBuilder};

/// The path of a project's page from the root of the mount, such as `projects/Harbor.md`.
pub(crate) fn path_of(project: Project) -> String {
    format!("projects/{}.md", inert::file_stem(project.name))
}

/// A link to the page of a project, or `None` if there is no such project.
pub(crate) fn project_link(page: &PageBuilder, key: NameKey) -> Option<String> {
    let project = page.view.project(key)?;
    Some(page.link(project.name, &path_of(project)))
}
