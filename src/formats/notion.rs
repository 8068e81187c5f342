//! Reads the zip that Notion exports as "Markdown & CSV". Each page and each database is a document.

use std::collections::HashSet;

use super::{
    bundle::{Batch, Bundle, Packed},
    documents::csv,
    extracted::SkipReason,
    inert, text,
};
use crate::{model::Hash, privacy};

/// The endings of its pages and its databases.
pub(crate) const ENDINGS: [&str; 2] = [".md", ".csv"];
/// Notion ends a name with a space and this many hexadecimal digits.
const ID_DIGITS: usize = 32;
const MAX_TITLE_BYTES: usize = 100;

/// Whether an entry of this path shows that its zip is Notion's.
pub(crate) fn is_page(path: &str) -> bool {
    Name::of(path).is_some_and(|name| name.has_id)
}

/// Whether an entry is one of the zips that Notion packs into another, such as `Export-…-Part-1.zip`.
pub(crate) fn is_inner_zip(path: &str) -> bool {
    path.ends_with(".zip") && path.contains("Export")
}

/// `other_files` is the number of attached documents, such as PDFs, that are not among `entries`.
pub(crate) fn export(mut entries: Vec<Packed>, other_files: usize) -> Bundle {
    // A database comes twice: `X.csv` has the rows of its view, and `X_all.csv` has all of them.
    let whole_tables = entries.iter().filter_map(|entry| entry.path.strip_suffix("_all.csv"));
    let views: HashSet<String> = whole_tables.map(|stem| format!("{stem}.csv")).collect();
    entries.retain(|entry| !views.contains(&entry.path));

    let left_out = (other_files > 0).then(|| {
        let warning = format!("its attached documents are left out ({other_files}): unzip it to have them read");
        Batch { warnings: vec![warning], ..Batch::default() }
    });
    let pages = entries.into_iter().filter_map(|entry| {
        let name = Name::of(&entry.path)?;
        Some(Batch::or_warning(read(&entry, &name), name.title))
    });
    Bundle::new(pages.chain(left_out))
}

fn read(entry: &Packed, name: &Name) -> Result<Batch, SkipReason> {
    let bytes = (entry.read)()?;
    let title = privacy::mask(name.title).text;
    let extracted = if name.is_table {
        let mut table = csv::extract(&bytes)?;
        table.content.text.insert_str(0, &format!("# {}\n\n", inert::inline(&title)));
        table
    } else {
        text::markdown(&bytes)?
    };
    let stem = inert::file_stem(title[..title.floor_char_boundary(MAX_TITLE_BYTES)].trim());
    // Under `sources/`, Markdown keeps its name, and only a converted document gains `.md`.
    let extension = if name.is_table { "" } else { ".md" };
    Ok(Batch::of_member(format!("{stem} ({}){extension}", Hash::of(name.key).short()), extracted))
}

struct Name<'a> {
    title: &'a str,
    /// What tells pages of one title apart: the file's name if it has an id, or else its path.
    key: &'a str,
    has_id: bool,
    is_table: bool,
}

impl<'a> Name<'a> {
    /// Returns `None` for an entry that is neither Markdown nor CSV.
    fn of(path: &'a str) -> Option<Self> {
        let file = path.rsplit('/').next()?;
        let (stem, extension) = file.rsplit_once('.')?;
        if !matches!(extension, "md" | "csv") {
            return None;
        }
        let is_table = extension == "csv";
        let is_id = |id: &str| id.len() == ID_DIGITS && id.bytes().all(|byte| byte.is_ascii_hexdigit());
        Some(match stem.trim_end_matches("_all").rsplit_once(' ') {
            Some((title, id)) if is_id(id) => Self { title, key: file, has_id: true, is_table },
            _ => Self { title: stem, key: path, has_id: false, is_table },
        })
    }
}
