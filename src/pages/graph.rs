//! The entities and what joins them, for graph tools.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use crate::{formats::inert, knowledge::Knowledge, model::NameKey};

#[derive(Clone, Copy, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Format {
    Graphml,
    Dot,
}

/// An edge is a fact that is not superseded, or a link from an entity's own note.
pub(crate) fn graph(knowledge: &Knowledge, format: Format) -> String {
    let numbers: HashMap<NameKey, usize> = knowledge.entities().map(|entity| entity.key).zip(0..).collect();
    let mut edges = BTreeSet::new();
    for (from, entity) in knowledge.entities().enumerate() {
        let facts = entity.facts.iter().filter(|fact| fact.until.is_none());
        let stated = facts.filter_map(|fact| Some((fact.claim().object_name?, fact.phrase(), fact.status.as_str())));
        let uses = knowledge.uses(entity.key);
        let links = uses.iter().flat_map(|(_, usage)| &usage.home).flat_map(|home| &home.links);
        for (name, label, status) in stated.chain(links.map(|name| (*name, "links to".into(), "current"))) {
            let to = knowledge.entity(name).map(|other| numbers[&other.key]).filter(|&to| to != from);
            edges.extend(to.map(|to| (from, to, label, status)));
        }
    }
    let nodes = knowledge
        .entities()
        .enumerate()
        .map(|(number, entity)| (number, &entity.name, entity.kind.as_deref().unwrap_or_default()));
    match format {
        Format::Dot => {
            let text = |text: &str| inert::plain(text).replace('\\', "\\\\").replace('"', "\\\"");
            let nodes = nodes.map(|(number, name, kind)| {
                format!("  n{number} [label=\"{}\", type=\"{}\"];\n", text(name), text(kind))
            });
            let edges = edges.iter().map(|(from, to, label, status)| {
                format!("  n{from} -> n{to} [label=\"{}\", status=\"{status}\"];\n", text(label))
            });
            format!("digraph memory {{\n{}}}\n", nodes.chain(edges).collect::<String>())
        }
        Format::Graphml => {
            let data = |key: &str, text: &str| {
                let text = inert::plain(text)
                    .replace(['\u{fffe}', '\u{ffff}'], " ")
                    .replace('&', "&amp;")
                    .replace('<', "&lt;")
                    .replace('>', "&gt;");
                format!("<data key=\"{key}\">{text}</data>")
            };
            let keys = [("label", "node"), ("type", "node"), ("predicate", "edge"), ("status", "edge")].map(
                |(key, domain)| {
                    format!("  <key id=\"{key}\" for=\"{domain}\" attr.name=\"{key}\" attr.type=\"string\"/>\n")
                },
            );
            let nodes = nodes.map(|(number, name, kind)| {
                format!("    <node id=\"n{number}\">{}{}</node>\n", data("label", name), data("type", kind))
            });
            let edges = edges.iter().map(|(from, to, label, status)| {
                format!(
                    "    <edge source=\"n{from}\" target=\"n{to}\">{}{}</edge>\n",
                    data("predicate", label),
                    data("status", status)
                )
            });
            format!(
                "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<graphml xmlns=\"http://graphml.graphdrawing.org/xmlns\">\n{}  \
                 <graph id=\"memory\" edgedefault=\"directed\">\n{}  </graph>\n</graphml>\n",
                keys.concat(),
                nodes.chain(edges).collect::<String>()
            )
        }
    }
}
