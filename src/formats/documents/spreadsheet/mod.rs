//! Converts a workbook, with a heading for each sheet. Its format is known by its bytes, since names often mislead.

mod excel;
mod ods;
mod sheet;
mod values;

use super::{
    draft::Draft,
    package::{self, Package},
};
use crate::{
    formats::{Extracted, SkipReason},
    model::ContentKind,
};

pub(crate) fn extract(bytes: &[u8]) -> Result<Extracted, SkipReason> {
    let mut draft = Draft::default();
    if bytes.starts_with(b"PK") || package::is_locked_office_file(bytes) {
        add_zipped(bytes, &mut draft)?;
    } else if bytes.starts_with(package::COMPOUND_FILE_MAGIC) {
        excel::add_xls(bytes, &mut draft)?;
    } else {
        return Err(SkipReason::damaged("it is no workbook of Excel 5 or later: if it is CSV or HTML, rename it"));
    }
    draft.finish(ContentKind::Document)
}

fn add_zipped(bytes: &[u8], draft: &mut Draft) -> Result<(), SkipReason> {
    let mut package = Package::open(bytes)?;
    if package.has("content.xml") || package.has("META-INF/manifest.xml") {
        return ods::add(&package.open_document_content()?, draft);
    }
    let is_binary = package.main_part("xl/workbook.xml")?.ends_with(".bin");
    // Pictures, embedded files and the caches of pivot tables are never unzipped.
    let is_unread = |path: &str| ["/media/", "/embeddings/", "/pivotcache/"].iter().any(|name| path.contains(name));
    for path in package.paths().iter().filter(|path| !is_unread(path)) {
        package.reserve(path)?;
    }
    if is_binary { excel::add_xlsb(bytes, draft) } else { excel::add_xlsx(bytes, draft) }
}
