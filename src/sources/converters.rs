//! Knows which other programs are there to read files: the user's converters, and those for OCR.

use std::{collections::BTreeMap, path::PathBuf, time::SystemTime};

use super::{ocr, program};
use crate::{
    formats::{self, Reader, SkipReason},
    model::{DocPath, Hash, Stamp},
    store::{Config, ConverterCommand},
};

/// The programs as they were at one moment.
#[derive(Default, PartialEq)]
pub(crate) struct Converters {
    by_extension: BTreeMap<String, Converter>,
    has_tesseract: bool,
    has_pdftoppm: bool,
}

#[derive(Debug, PartialEq)]
pub(super) struct Converter {
    pub command: ConverterCommand,
    /// The program's file and its time of change. It is `None` if the program is missing.
    installed: Option<(PathBuf, Option<SystemTime>)>,
}

/// Where the work of reading a file is done.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effort {
    InDaemon,
    InChild,
    /// In a child process too, for a second or more.
    Image,
}

impl Converters {
    /// Looks for the programs now.
    pub(crate) fn find(config: &Config) -> Self {
        let mut by_extension = BTreeMap::new();
        for (extension, command) in &config.converters {
            by_extension.insert(extension.as_str().to_owned(), Converter::find(command.clone()));
        }
        Self { by_extension, has_tesseract: ocr::has_tesseract(), has_pdftoppm: ocr::has_pdftoppm() }
    }

    pub(super) fn of(&self, path: &DocPath) -> Option<&Converter> {
        self.by_extension.get(&path.extension())
    }

    pub(crate) fn effort(&self, path: &DocPath) -> Effort {
        match formats::reader_of(path) {
            Some(Reader::Image) if self.has_tesseract || self.of(path).is_some() => Effort::Image,
            Some(Reader::Isolated(_)) => Effort::InChild,
            _ if self.of(path).is_some() => Effort::InChild,
            _ => Effort::InDaemon,
        }
    }

    /// Mixes the programs that read a file into its stamp, so that the file is read again when they change.
    pub(crate) fn stamp(&self, path: &DocPath, stamp: Option<Stamp>) -> Option<Stamp> {
        let programs = match (self.of(path), formats::reader_of(path)) {
            (Some(converter), _) => format!("{converter:?}"),
            (None, Some(Reader::Image)) => self.has_tesseract.to_string(),
            _ if path.extension() == "pdf" => (self.has_tesseract && self.has_pdftoppm).to_string(),
            _ => return stamp,
        };
        let Stamp(Hash(of_file)) = stamp?;
        Some(Stamp(Hash::of([&of_file, programs.as_bytes()].concat())))
    }
}

impl Converter {
    fn find(command: ConverterCommand) -> Self {
        let installed = program::find(&command.program).map(|file| {
            let modified = file.metadata().and_then(|metadata| metadata.modified());
            (file, modified.ok())
        });
        Self { command, installed }
    }

    pub(super) fn program(&self) -> Result<&PathBuf, SkipReason> {
        let name = self.command.program.display();
        let missing = || SkipReason::Converter(format!("{name} is not found: install it, or correct config.toml"));
        self.installed.as_ref().map(|(file, _)| file).ok_or_else(missing)
    }
}
