//! Finds elements and attributes by their local names, since a format's namespaces differ between its versions.

use roxmltree::{Document, Node, ParsingOptions};

use crate::formats::SkipReason;

/// Older programs write a DTD. Nothing that it names is fetched.
pub(super) fn parse(xml: &str) -> Result<Document<'_>, SkipReason> {
    let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
    Document::parse_with_options(xml.trim_start(), options).map_err(SkipReason::damaged)
}

pub(super) fn attribute<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    node.attributes().find(|attribute| attribute.name() == name).map(|attribute| attribute.value())
}

/// Returns an attribute that is a whole number.
pub(super) fn number(node: Node, name: &str) -> Option<usize> {
    attribute(node, name)?.parse().ok()
}

pub(super) fn child<'a, 'x>(node: Node<'a, 'x>, name: &str) -> Option<Node<'a, 'x>> {
    node.children().find(|child| child.has_tag_name(name))
}

/// Returns the first element of this name within `node`, at any depth.
pub(super) fn first<'a, 'x>(node: Node<'a, 'x>, name: &str) -> Option<Node<'a, 'x>> {
    node.descendants().find(|inner| inner.has_tag_name(name))
}

/// Returns the elements with one of these names, whatever wraps them. It does not look inside those that it finds.
pub(super) fn outermost<'a, 'x>(node: Node<'a, 'x>, names: &[&str]) -> Vec<Node<'a, 'x>> {
    let mut found = Vec::new();
    for child in node.children() {
        if names.contains(&child.tag_name().name()) {
            found.push(child);
        } else {
            found.extend(outermost(child, names));
        }
    }
    found
}
