//! Converts PowerPoint's PPTX, with a heading for each slide in the order of the show.

use std::collections::HashMap;

use roxmltree::Node;

use super::{draft::Draft, package::Package, runs::Runs, xml};
use crate::{
    formats::{Extracted, SkipReason},
    model::ContentKind,
};

pub(crate) fn extract(bytes: &[u8]) -> Result<Extracted, SkipReason> {
    let mut package = Package::open(bytes)?;
    let mut draft = Draft::default();
    for (index, path) in slide_paths(&mut package)?.iter().enumerate() {
        let outcome = add_slide(&mut package, path, index + 1, &mut draft);
        draft.warn_if_damaged(&format!("slide {}", index + 1), outcome)?;
    }
    draft.finish(ContentKind::Document)
}

/// The names of the slides' files say nothing about their order. The path of a slide with no link is empty.
fn slide_paths(package: &mut Package) -> Result<Vec<String>, SkipReason> {
    let main = package.main_part("ppt/presentation.xml")?;
    let paths: HashMap<_, _> = package.relationships(&main)?.into_iter().map(|link| (link.id, link.path)).collect();
    let text = package.read(&main)?;
    let presentation = xml::parse(&text)?;
    let Some(list) = xml::child(presentation.root_element(), "sldIdLst") else { return Ok(Vec::new()) };
    let path_of = |slide: Node| {
        // A slide has two attributes named `id`. The one with a namespace is the link.
        let link = slide.attributes().find(|attribute| attribute.name() == "id" && attribute.namespace().is_some())?;
        paths.get(link.value()).cloned()
    };
    Ok(xml::outermost(list, &["sldId"]).into_iter().map(|slide| path_of(slide).unwrap_or_default()).collect())
}

fn add_slide(package: &mut Package, path: &str, number: usize, draft: &mut Draft) -> Result<(), SkipReason> {
    let text = package.read(path)?;
    let document = xml::parse(&text)?;
    let slide = document.root_element();
    let title = slide.descendants().find(|shape| matches!(placeholder(*shape), Some("title" | "ctrTitle")));

    let mut heading = format!("Slide {number}");
    if matches!(xml::attribute(slide, "show"), Some("0" | "false")) {
        heading += " (hidden)";
    }
    let title_text = title.map(text_of).unwrap_or_default();
    if !title_text.trim().is_empty() {
        heading += &format!(": {title_text}");
    }
    draft.heading(2, &heading);
    add_shapes(slide, title, draft);

    let links = package.relationships(path)?;
    // The words of SmartArt are in a part of their own.
    for diagram in links.iter().filter(|link| link.kind == "diagramData") {
        add_shapes(xml::parse(&package.read(&diagram.path)?)?.root(), None, draft);
    }
    for link in links.iter().filter(|link| link.kind == "notesSlide") {
        let mut notes = Draft::default();
        add_shapes(xml::parse(&package.read(&link.path)?)?.root(), None, &mut notes);
        if !notes.body.is_empty() {
            draft.heading(3, "Speaker notes");
            draft.block(notes.body.trim_end());
        }
    }
    Ok(())
}

/// The title is left out, and so are the date, number, header and footer that every slide repeats.
fn add_shapes(parent: Node, title: Option<Node>, draft: &mut Draft) {
    for node in parent.children() {
        if Some(node) == title || matches!(placeholder(node), Some("dt" | "sldNum" | "hdr" | "ftr")) {
            continue;
        }
        match node.tag_name().name() {
            "Fallback" => {}
            "p" => add_paragraph(node, draft),
            "tbl" => draft.table(xml::outermost(node, &["tr"]).into_iter().map(cells)),
            _ => add_shapes(node, title, draft),
        }
    }
}

/// Returns the role that a shape has in the slide's layout. With no type it is `obj`, the slide's content.
fn placeholder<'a>(shape: Node<'a, '_>) -> Option<&'a str> {
    let placeholder = xml::first(xml::child(shape, "nvSpPr")?, "ph")?;
    Some(xml::attribute(placeholder, "type").unwrap_or("obj"))
}

/// The slide's content has bullets unless it turns them off. Other text has them only if it asks for them.
fn add_paragraph(paragraph: Node, draft: &mut Draft) {
    let has = |name| xml::first(paragraph, name).is_some();
    let is_content = paragraph.ancestors().nth(2).and_then(placeholder) == Some("obj");
    if has("buChar") || has("buAutoNum") || (is_content && !has("buNone")) {
        let depth = xml::child(paragraph, "pPr").and_then(|properties| xml::number(properties, "lvl"));
        draft.item(depth.unwrap_or_default(), &text_of(paragraph));
    } else {
        draft.paragraph(&text_of(paragraph));
    }
}

fn cells(row: Node) -> Vec<String> {
    xml::outermost(row, &["tc"]).into_iter().map(text_of).collect()
}

fn text_of(node: Node) -> String {
    let mut runs = Runs::default();
    for inner in node.descendants() {
        match inner.tag_name().name() {
            "t" => runs.push(inner.text().unwrap_or_default(), inner.parent().is_some_and(is_struck)),
            "p" | "br" => runs.push("\n", false),
            _ => {}
        }
    }
    runs.finish()
}

fn is_struck(run: Node) -> bool {
    let strike = xml::child(run, "rPr").and_then(|properties| xml::attribute(properties, "strike"));
    strike.is_some_and(|strike| strike != "noStrike")
}
