//! Writes the entities and what joins them in the formats of graph tools.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use crate::{
    formats::inert,
    knowledge::Knowledge,
    model::{DocPath, NameKey},
};

#[derive(Clone, Copy, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Format {
    Graphml,
    Dot,
}

/// A node is an entity. An edge is a fact that is not superseded, or a link from an entity's own note.
pub(crate) fn graph(knowledge: &Knowledge, format: Format) -> String {
    let edges = edges(knowledge);
    let nodes = knowledge.entities().enumerate().map(|(number, entity)| Node {
        number,
        name: &entity.name,
        kind: entity.kind.as_deref().unwrap_or_default(),
    });
    match format {
        Format::Dot => dot(nodes, &edges),
        Format::Graphml => graphml(nodes, &edges),
    }
}

struct Node<'k> {
    number: usize,
    name: &'k str,
    kind: &'k str,
}

/// `from` and `to` are the numbers of nodes. Edges are written in the order that these fields give.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Edge {
    from: usize,
    to: usize,
    label: String,
    status: &'static str,
}

fn edges(knowledge: &Knowledge) -> BTreeSet<Edge> {
    let numbers: HashMap<NameKey, usize> = knowledge.entities().map(|entity| entity.key).zip(0..).collect();
    let mut edges = BTreeSet::new();
    for (from, entity) in knowledge.entities().enumerate() {
        let mut add = |path: &DocPath, name: NameKey, label: String, status: &'static str| {
            let Some(&to) = knowledge.entity_in(path, name).and_then(|other| numbers.get(&other.key)) else { return };
            if to != from {
                edges.insert(Edge { from, to, label, status });
            }
        };
        for fact in entity.facts.iter().filter(|fact| fact.until.is_none()) {
            if let Some(name) = fact.claim().object_name {
                add(&fact.evidence[0].origin.path, name, fact.phrase(), fact.status.as_str());
            }
        }
        for (origin, usage) in knowledge.uses(entity.key) {
            for &name in usage.home.iter().flat_map(|home| &home.links) {
                add(&origin.path, name, "links to".into(), "current");
            }
        }
    }
    edges
}

fn dot<'k>(nodes: impl Iterator<Item = Node<'k>>, edges: &BTreeSet<Edge>) -> String {
    let mut text = "digraph memory {\n".to_owned();
    for Node { number, name, kind } in nodes {
        text += &format!("  n{number} [label=\"{}\", type=\"{}\"];\n", escape_dot(name), escape_dot(kind));
    }
    for Edge { from, to, label, status } in edges {
        text += &format!("  n{from} -> n{to} [label=\"{}\", status=\"{status}\"];\n", escape_dot(label));
    }
    text + "}\n"
}

fn escape_dot(text: &str) -> String {
    inert::plain(text).replace('\\', "\\\\").replace('"', "\\\"")
}

fn graphml<'k>(nodes: impl Iterator<Item = Node<'k>>, edges: &BTreeSet<Edge>) -> String {
    let mut text = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n".to_owned();
    text += "<graphml xmlns=\"http://graphml.graphdrawing.org/xmlns\">\n";
    for (key, domain) in [("label", "node"), ("type", "node"), ("predicate", "edge"), ("status", "edge")] {
        text += &format!("  <key id=\"{key}\" for=\"{domain}\" attr.name=\"{key}\" attr.type=\"string\"/>\n");
    }
    text += "  <graph id=\"memory\" edgedefault=\"directed\">\n";
    for Node { number, name, kind } in nodes {
        let data = data_element("label", name) + &data_element("type", kind);
        text += &format!("    <node id=\"n{number}\">{data}</node>\n");
    }
    for Edge { from, to, label, status } in edges {
        let data = data_element("predicate", label) + &data_element("status", status);
        text += &format!("    <edge source=\"n{from}\" target=\"n{to}\">{data}</edge>\n");
    }
    text + "  </graph>\n</graphml>\n"
}

fn data_element(key: &str, text: &str) -> String {
    // XML allows neither U+FFFE nor U+FFFF, even when escaped.
    let text = inert::plain(text).replace(['\u{fffe}', '\u{ffff}'], " ");
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    format!("<data key=\"{key}\">{text}</data>")
}
