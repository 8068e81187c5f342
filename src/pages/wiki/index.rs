//! `wiki/index.md` lists the pages of the wiki by type and by topic.

use std::{cmp::Reverse, collections::BTreeMap};

use rustc_hash::FxHashSet;

use crate::{
    formats::inert,
    knowledge::{Entity, View},
    model::NameKey,
    pages::{
        builder::{PageBuilder, REST_OF_PAGE},
        markdown::count,
    },
};

const DISPUTED_BYTES: usize = 1000;
const BY_TYPE_BYTES: usize = 8000;
const BY_TOPIC_BYTES: usize = 3000;
/// This much of a list's room is kept for its heading.
const HEADING_BYTES: usize = 100;
/// A list's room is divided among no more groups than this, so that the largest groups get lines of a useful length.
const MAX_SHARES: usize = 24;
/// No more groups than this could fit in a list.
const MAX_GROUPS: usize = 200;
const MAX_LINE_BYTES: usize = 6000;
/// This much of a line is kept for its markup, and for saying how many members are left out.
const LINE_OVERHEAD_BYTES: usize = 40;

pub(super) fn page(view: &View, path: &str) -> String {
    let mut page = PageBuilder::new(view, path, &[], "Index");
    let mut entities: Vec<&Entity> = view.entities().collect();
    if entities.is_empty() {
        return page.finish("Nothing is known yet. Write a note into `inbox/`, or follow a folder with `skc add`.");
    }
    entities.sort_by_key(|entity| Reverse(entity.documents + entity.facts.len()));
    let total = entities.len();
    write_totals(&mut page, &entities);
    write_conflicts(&mut page, &entities);

    // What has faded keeps its page, and is listed in the archive.
    let attention = view.attention();
    let today = view.today();
    entities.retain(|entity| attention.of_entity(entity, today).is_some());

    let by_type = group_by(&entities, |entity| entity.kind.as_slice());
    let by_topic = group_by(&entities, |entity| &entity.tags);
    let untyped: Vec<&Entity> = entities.iter().copied().filter(|entity| entity.kind.is_none()).collect();
    let mut listed = FxHashSet::default();
    write_groups(&mut page, "By type", &by_type, BY_TYPE_BYTES, &mut listed);
    write_groups(&mut page, "By topic", &by_topic, BY_TOPIC_BYTES, &mut listed);
    if !untyped.is_empty() {
        let others = Group { label: "most mentioned", members: untyped };
        write_groups(&mut page, "Others", &[others], REST_OF_PAGE, &mut listed);
    }

    let left_out = total - listed.len();
    if left_out == 0 {
        return page.finish("");
    }
    page.finish(&format!(
        "{}: `ls wiki/`, or `skc sql \"SELECT name FROM entities WHERE type = 'person'\"`.",
        count(left_out, "more page")
    ))
}

fn write_totals(page: &mut PageBuilder, entities: &[&Entity]) {
    let facts = entities.iter().map(|entity| entity.facts.len()).sum();
    let conflicts = entities.iter().map(|entity| entity.conflicts.len()).sum();
    page.write_paragraph(&format!(
        "{}, {} and {}. See also the {} and the {}.",
        count(entities.len(), "page"),
        count(facts, "fact"),
        count(conflicts, "open conflict"),
        page.link("timeline", "timeline.md"),
        page.link("FAQ", "faq.md"),
    ));
}

fn write_conflicts(page: &mut PageBuilder, entities: &[&Entity]) {
    let conflicts = entities.iter().flat_map(|entity| entity.conflicts.iter().map(move |conflict| (entity, conflict)));
    page.write_list("Disputed", conflicts, DISPUTED_BYTES, |page, (entity, conflict)| {
        let label = format!("{}: {}", entity.name, entity.facts[conflict.sides[0]].claim().predicate);
        format!("- {}", page.link(&label, &format!("conflicts/{}.md", conflict.id)))
    });
}

/// The entities that have one type or one tag.
struct Group<'k> {
    label: &'k str,
    members: Vec<&'k Entity>,
}

/// Puts each entity in a group for each of its labels. The largest groups come first.
fn group_by<'k>(entities: &[&'k Entity], labels: impl Fn(&'k Entity) -> &'k [String]) -> Vec<Group<'k>> {
    let mut by_label: BTreeMap<&str, Vec<&Entity>> = BTreeMap::new();
    for &entity in entities {
        for label in labels(entity) {
            by_label.entry(label).or_default().push(entity);
        }
    }
    let mut groups: Vec<Group> = by_label.into_iter().map(|(label, members)| Group { label, members }).collect();
    groups.sort_by_key(|group| Reverse(group.members.len()));
    groups
}

/// Writes a line for each group that fits, and adds the entities that those lines name to `listed`.
fn write_groups(
    page: &mut PageBuilder,
    heading: &str,
    groups: &[Group],
    max_bytes: usize,
    listed: &mut FxHashSet<NameKey>,
) {
    let room = max_bytes.min(page.room()).saturating_sub(HEADING_BYTES);
    let line_bytes = (room / groups.len().clamp(1, MAX_SHARES)).min(MAX_LINE_BYTES);
    let lines: Vec<GroupLine> =
        groups.iter().take(MAX_GROUPS).map(|group| group_line(page, group, line_bytes)).collect();
    let shown = page.write_list(heading, &lines, max_bytes, |_, line| line.text.clone());
    for line in &lines[..shown] {
        listed.extend(line.named.iter().map(|entity| entity.key));
    }
}

struct GroupLine<'g> {
    text: String,
    /// The members that the line links to.
    named: &'g [&'g Entity],
}

/// Links to as many members as fit in `max_bytes`, and to the first even if it doesn't.
fn group_line<'g>(page: &PageBuilder, group: &'g Group, max_bytes: usize) -> GroupLine<'g> {
    let mut used = group.label.len() + LINE_OVERHEAD_BYTES;
    let mut links = Vec::new();
    for entity in &group.members {
        let link = page.link(&entity.name, &format!("wiki/{}.md", entity.stem));
        used += link.len() + ", ".len();
        if used > max_bytes && !links.is_empty() {
            break;
        }
        links.push(link);
    }
    let mut text = format!("- **{}**: {}", inert::inline(group.label), links.join(", "));
    if links.len() < group.members.len() {
        text += &format!(" and {} more", group.members.len() - links.len());
    }
    GroupLine { text, named: &group.members[..links.len()] }
}
