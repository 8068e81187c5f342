//! Reads the zip of XML files that an Office, OpenDocument or EPUB file is, under one limit on its unzipped size.

use std::{
    collections::BTreeMap,
    io::{Cursor, Read},
};

use percent_encoding::percent_decode_str;
use zip::ZipArchive;

use super::xml;
use crate::formats::{self, MAX_FILE_BYTES, SkipReason};

/// The files of Office 97 to 2003 start with these bytes, and so do later ones that have a password.
pub(super) const COMPOUND_FILE_MAGIC: &[u8] = b"\xd0\xcf\x11\xe0";

pub(super) struct Package<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    /// The index of each part by its path in lower case, since Office ignores the case of paths.
    parts: BTreeMap<String, usize>,
    /// How much more may be unzipped, so that a small file can't fill the memory.
    remaining_bytes: u64,
}

/// A link from one part of an Office file to another.
pub(super) struct Relationship {
    pub id: String,
    /// The last word of the link's type, such as `footnotes`.
    pub kind: String,
    pub path: String,
}

impl<'a> Package<'a> {
    pub(super) fn open(bytes: &'a [u8]) -> Result<Self, SkipReason> {
        if is_locked_office_file(bytes) {
            return Err(SkipReason::Locked);
        }
        if bytes.starts_with(COMPOUND_FILE_MAGIC) {
            return Err(SkipReason::damaged("it is cut short, or is in a format of Office 2003 under a newer name"));
        }
        let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(SkipReason::damaged)?;
        let mut parts = BTreeMap::new();
        for index in 0..archive.len() {
            if let Ok(entry) = archive.by_index_raw(index)
                && let Ok(path) = entry.name()
            {
                parts.insert(path.replace('\\', "/").to_lowercase(), index);
            }
        }
        Ok(Self { archive, parts, remaining_bytes: MAX_FILE_BYTES })
    }

    pub(super) fn has(&self, path: &str) -> bool {
        self.parts.contains_key(&path.to_lowercase())
    }

    /// Returns the paths of all parts, in order and in lower case.
    pub(super) fn paths(&self) -> Vec<String> {
        self.parts.keys().cloned().collect()
    }

    /// Counts a part against the limit, and returns its index. This is for a part that a library will unzip.
    pub(super) fn reserve(&mut self, path: &str) -> Result<usize, SkipReason> {
        let Some(&index) = self.parts.get(&path.to_lowercase()) else {
            return Err(SkipReason::damaged("a part of it is missing"));
        };
        let entry = self.archive.by_index_raw(index).map_err(SkipReason::damaged)?;
        if entry.encrypted() {
            return Err(SkipReason::Locked);
        }
        if entry.size() > self.remaining_bytes {
            return Err(SkipReason::UnzipsTooLarge(MAX_FILE_BYTES >> 20));
        }
        self.remaining_bytes -= entry.size();
        Ok(index)
    }

    pub(super) fn read(&mut self, path: &str) -> Result<String, SkipReason> {
        let index = self.reserve(path)?;
        let entry = self.archive.by_index(index).map_err(SkipReason::damaged)?;
        let size = entry.size();
        let mut bytes = Vec::new();
        entry.take(size).read_to_end(&mut bytes).map_err(SkipReason::damaged)?;
        match formats::decode(&bytes, &mut Vec::new()) {
            Ok(text) => Ok(text.into_owned()),
            Err(SkipReason::Empty) => Ok(String::new()),
            Err(_) => Err(SkipReason::damaged("a part of it is not text")),
        }
    }

    /// Returns the links of an Office part. The empty path stands for the package itself.
    pub(super) fn relationships(&mut self, part: &str) -> Result<Vec<Relationship>, SkipReason> {
        let name = part.rsplit('/').next().unwrap_or_default();
        let path = format!("{}_rels/{name}.rels", folder_of(part));
        if !self.has(&path) {
            return Ok(Vec::new());
        }
        let text = self.read(&path)?;
        let mut links = Vec::new();
        for node in xml::outermost(xml::parse(&text)?.root(), &["Relationship"]) {
            let value = |name| xml::attribute(node, name).unwrap_or_default();
            if value("TargetMode") != "External" {
                let kind = value("Type").rsplit('/').next().unwrap_or_default();
                links.push(Relationship {
                    id: value("Id").into(),
                    kind: kind.into(),
                    path: resolve(part, value("Target")),
                });
            }
        }
        Ok(links)
    }

    /// Returns the path of an Office file's main part. It is `usual` if the file names none.
    pub(super) fn main_part(&mut self, usual: &str) -> Result<String, SkipReason> {
        let link = self.relationships("")?.into_iter().find(|link| link.kind == "officeDocument");
        Ok(link.map_or(usual.to_owned(), |link| link.path))
    }

    /// Returns the body of an OpenDocument file. With a password, its manifest says how the parts are encrypted.
    pub(super) fn open_document_content(&mut self) -> Result<String, SkipReason> {
        const MANIFEST: &str = "META-INF/manifest.xml";
        if self.has(MANIFEST) && self.read(MANIFEST)?.contains(":encryption-data") {
            return Err(SkipReason::Locked);
        }
        self.read("content.xml")
    }
}

/// Such a file is a compound file with a stream of this name, which is spelled in UTF-16.
pub(super) fn is_locked_office_file(bytes: &[u8]) -> bool {
    let stream: Vec<u8> = "EncryptedPackage".encode_utf16().flat_map(u16::to_le_bytes).collect();
    bytes.starts_with(COMPOUND_FILE_MAGIC) && memchr::memmem::find(bytes, &stream).is_some()
}

/// Returns the path of the part that `reference`, a relative URL in the part `base`, points to.
pub(super) fn resolve(base: &str, reference: &str) -> String {
    let reference = reference.split('#').next().unwrap_or_default();
    let reference = percent_decode_str(reference).decode_utf8_lossy();
    let folder = if reference.starts_with('/') { "" } else { folder_of(base) };
    let mut names = Vec::new();
    for name in folder.split('/').chain(reference.split(['/', '\\'])) {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()),
            _ => names.push(name),
        }
    }
    names.join("/")
}

/// The folder ends with its slash, or is empty.
pub(super) fn folder_of(path: &str) -> &str {
    path.rfind('/').map_or("", |slash| &path[..=slash])
}
