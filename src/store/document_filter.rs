//! The filters that choose whole documents: `in:`, `project:` and `tag:`. Queries and scopes both go by them.

use std::{fmt, ops::BitOr};

use serde::{Deserialize, Serialize};

use crate::{
    formats::terms::comparable,
    model::{DocPath, Hash, Metadata},
};

/// Filters of different kinds must all hold. If a kind is repeated, one of its values is enough, except for tags,
/// which must all be there.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct DocumentFilter {
    /// Sources, or folders within them.
    pub places: Vec<String>,
    pub projects: Vec<String>,
    pub tags: Vec<String>,
}

/// A Bloom filter of a document's source, projects and tags. It rules most documents out without their being loaded.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Facets(u64);

impl Facets {
    pub(crate) fn of(path: &DocPath, metadata: &Metadata) -> Self {
        let projects = metadata.projects.iter().map(|project| Self::bits("project", project));
        let tags = metadata.tags.iter().map(|tag| Self::bits("tag", tag));
        Self(projects.chain(tags).fold(Self::bits("in", path.source()), BitOr::bitor))
    }

    /// Only the outermost name counts, since a filter admits all that is nested in its value.
    fn bits(key: &str, value: &str) -> u64 {
        let outermost = comparable(value.split('/').next().unwrap_or_default());
        Hash::of(format!("{key}:{outermost}")).0[..3].iter().map(|byte| 1 << (byte % 64)).fold(0, BitOr::bitor)
    }
}

impl DocumentFilter {
    /// A test that holds for the facets of every document that the filter admits, and of few others.
    pub(crate) fn test_of_facets(&self) -> impl Fn(Facets) -> bool + use<> {
        let bits =
            |key, values: &[String]| -> Vec<u64> { values.iter().map(|value| Facets::bits(key, value)).collect() };
        let (places, projects, tags) =
            (bits("in", &self.places), bits("project", &self.projects), bits("tag", &self.tags));
        move |Facets(own)| {
            let has = |wanted: &u64| own & wanted == *wanted;
            let has_one_of = |wanted: &[u64]| wanted.is_empty() || wanted.iter().any(has);
            has_one_of(&places) && has_one_of(&projects) && tags.iter().all(has)
        }
    }

    /// It gives false if `key`, which is in lower case, is of no such filter.
    pub(crate) fn add(&mut self, key: &str, value: &str) -> bool {
        match key {
            "in" => self.places.push(value.strip_prefix("sources/").unwrap_or(value).trim_matches('/').to_owned()),
            "project" => self.projects.push(value.to_owned()),
            "tag" => self.tags.push(value.trim_start_matches('#').to_owned()),
            _ => return false,
        }
        true
    }

    /// Each filter as its key and its value.
    pub(crate) fn parts(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let kinds = [("in", &self.places), ("project", &self.projects), ("tag", &self.tags)];
        kinds.into_iter().flat_map(|(key, values)| values.iter().map(move |value| (key, value.as_str())))
    }

    pub(crate) fn admits(&self, path: &DocPath, metadata: &Metadata) -> bool {
        let has_project = |wanted: &String| metadata.projects.iter().any(|project| is_within(project, wanted));
        let has_tag = |wanted: &String| metadata.tags.iter().any(|tag| is_within(tag, wanted));
        self.admits_place(path)
            && (self.projects.is_empty() || self.projects.iter().any(has_project))
            && self.tags.iter().all(has_tag)
    }

    pub(crate) fn admits_place(&self, path: &DocPath) -> bool {
        self.places.is_empty() || self.places.iter().any(|place| is_within(path.as_str(), place))
    }

    /// Whether one of the places holds `path`, and is itself within `outer`.
    pub(crate) fn names_place_of(&self, path: &DocPath, outer: &str) -> bool {
        self.places.iter().any(|place| is_within(path.as_str(), place) && is_within(place, outer))
    }

    /// Whether one of the places is this source, or is in it.
    pub(crate) fn names_source(&self, source: &str) -> bool {
        self.places.iter().any(|place| is_within(place, source))
    }
}

impl fmt::Display for DocumentFilter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spelled = |(key, value): (&str, &str)| {
            if value.contains(' ') { format!("{key}:\"{value}\"") } else { format!("{key}:{value}") }
        };
        f.write_str(&self.parts().map(spelled).collect::<Vec<_>>().join(" "))
    }
}

/// Whether `name` is `outer`, or is nested in it as paths and tags are. `Work/ops` is within `work`, and `workshop` is
/// not.
fn is_within(name: &str, outer: &str) -> bool {
    if name.is_ascii() && outer.is_ascii() {
        has_path_prefix(name, outer)
    } else {
        has_path_prefix(&comparable(name), &comparable(outer))
    }
}

fn has_path_prefix(name: &str, prefix: &str) -> bool {
    let Some((start, rest)) = name.split_at_checked(prefix.len()) else { return false };
    start.eq_ignore_ascii_case(prefix) && (rest.is_empty() || rest.starts_with(['/', DocPath::MEMBERS]))
}
