//! Reads images and scanned pages with `tesseract` and `pdftoppm`. Each page has processes, and so limits, of its own.

use std::{
    fs::File,
    io::{self, Write},
    path::Path,
    process::Command,
};

use super::program;
use crate::formats::{
    Extracted, SkipReason,
    documents::{converted, pdf, recognised},
};

const TESSERACT: &str = "tesseract";
const PDFTOPPM: &str = "pdftoppm";
/// This many bytes are enough for [`is_image`].
pub(super) const SIGNATURE_BYTES: u64 = 12;
const MAX_PAGES: usize = 2000;
/// A page is drawn with this many pixels on its longer side, which is 300 to the inch for A4.
const PAGE_PIXELS: &str = "3508";
/// Each language makes OCR slower. With more than this many installed, tesseract's default is used.
const MAX_LANGUAGES: usize = 4;

pub(super) fn has_tesseract() -> bool {
    program::find(Path::new(TESSERACT)).is_some()
}

pub(super) fn has_pdftoppm() -> bool {
    program::find(Path::new(PDFTOPPM)).is_some()
}

/// Tesseract takes any input that is no image for a list of files and addresses to read, so it must be given no other.
pub(super) fn is_image(start: &[u8]) -> bool {
    const SIGNATURES: [&[u8]; 5] = [b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"BM"];
    if (start.len() as u64) < SIGNATURE_BYTES {
        return false;
    }
    let is_webp = start.starts_with(b"RIFF") && start[8..].starts_with(b"WEBP");
    is_webp || is_tiff(start) || SIGNATURES.iter().any(|signature| start.starts_with(signature))
}

fn is_tiff(start: &[u8]) -> bool {
    start.starts_with(b"II*\0") || start.starts_with(b"MM\0*")
}

pub(super) fn read_image(bytes: &[u8]) -> Result<Extracted, SkipReason> {
    if !is_image(bytes) {
        return Err(SkipReason::NoImage);
    }
    let image = program::input_of(bytes)?;
    let tesseract = Tesseract::new(&image)?;
    let mut pages = vec![tesseract.read(&image, 0)?.ok_or(SkipReason::NoImage)?];
    let mut warnings = Vec::new();
    while is_tiff(bytes) {
        match check_page_count(pages.len()).and_then(|()| tesseract.read(&image, pages.len())) {
            Ok(Some(text)) => pages.push(text),
            Ok(None) => break,
            Err(reason) => {
                warnings.push(format!("it is read only up to page {}: {reason}", pages.len()));
                break;
            }
        }
    }
    converted::pages(&pages, warnings)
}

/// Reads a PDF, with OCR for its scanned pages if the programs are there.
pub(super) fn read_pdf(bytes: &[u8]) -> Result<Extracted, SkipReason> {
    if !has_tesseract() || !has_pdftoppm() {
        return pdf::extract(bytes);
    }
    // Most PDFs have no scanned page, so nothing is prepared before one is met.
    let mut scan = None;
    pdf::extract_with_ocr(bytes, |number| {
        let scan = match &mut scan {
            Some(scan) => scan,
            unopened => unopened.insert(Scan::open(bytes)?),
        };
        scan.read_page(number)
    })
}

struct Scan {
    pdf: File,
    tesseract: Tesseract,
    pages_read: usize,
}

impl Scan {
    fn open(bytes: &[u8]) -> Result<Self, SkipReason> {
        let pdf = program::input_of(bytes)?;
        Ok(Self { tesseract: Tesseract::new(&pdf)?, pdf, pages_read: 0 })
    }

    fn read_page(&mut self, number: u32) -> Result<String, SkipReason> {
        check_page_count(self.pages_read)?;
        self.pages_read += 1;
        let number = number.to_string();
        let mut draw = Command::new(PDFTOPPM);
        draw.args(["-gray", "-scale-to", PAGE_PIXELS, "-f", &number, "-l", &number, "/dev/stdin"]);
        report_progress()?;
        let image = program::input_of(&program::run(&mut draw, &self.pdf)?)?;
        Ok(self.tesseract.read(&image, 0)?.unwrap_or_default())
    }
}

fn check_page_count(pages_read: usize) -> Result<(), SkipReason> {
    if pages_read < MAX_PAGES { Ok(()) } else { Err(SkipReason::TooManyPages(MAX_PAGES)) }
}

/// Whatever this process prints tells the daemon that it has not hung.
fn report_progress() -> io::Result<()> {
    io::stdout().write_all(b"\n")
}

struct Tesseract {
    /// The installed languages, as in `deu+eng`. It is `None` for the default.
    languages: Option<String>,
}

impl Tesseract {
    /// `any_input` is not read.
    fn new(any_input: &File) -> Result<Self, SkipReason> {
        let listing = program::run(Command::new(TESSERACT).arg("--list-langs"), any_input)?;
        let listing = String::from_utf8_lossy(&listing);
        // The first line is a title, and `osd` only finds which way up a page is.
        let languages: Vec<&str> = listing.lines().skip(1).filter(|name| *name != "osd").collect();
        Ok(Self { languages: (1..=MAX_LANGUAGES).contains(&languages.len()).then(|| languages.join("+")) })
    }

    /// Reads the page at `index`, counted from 0. Returns `None` if the image has no such page.
    fn read(&self, image: &File, index: usize) -> Result<Option<String>, SkipReason> {
        let mut command = Command::new(TESSERACT);
        // Its threads cost more processor time than they save.
        command.env("OMP_THREAD_LIMIT", "1");
        // This mode of finding the text also turns the page upright.
        command.args(["stdin", "stdout", "--psm", "1"]);
        if let Some(languages) = &self.languages {
            command.args(["-l", languages]);
        }
        command.args(["-c", &format!("tessedit_page_number={index}"), "-c", "tessedit_create_tsv=1"]);
        report_progress()?;
        let table = program::run(&mut command, image)?;
        Ok(recognised::page_text(&String::from_utf8_lossy(&table)))
    }
}
