//! Knows the exports of WhatsApp, Slack and Notion by what they hold, since their files end in `.txt`, `.json` or `.zip`.

use std::{
    fs::{self, File},
    io::Read,
    path::{Path, PathBuf},
    sync::Arc,
    time::SystemTime,
};

use parking_lot::Mutex;

use super::{
    open::{is_named_like_export, read_start, read_whole},
    zipped::{self, Entry},
};
use crate::{
    formats::{
        Format, MAX_FILE_BYTES, Reader, SkipReason,
        bundle::{Bundle, Packed},
        chats::people::{
            slack::{self, Roster},
            whatsapp,
        },
        notion,
    },
    model::DocPath,
};

/// This much of a file is enough to know it by.
const START_BYTES: u64 = 32 << 10;

/// Returns `None` if the file is no such export, and leaves its position at the start.
pub(super) fn open(path: &DocPath, on_disk: &Path, file: &File, size: u64) -> Result<Option<Bundle>, SkipReason> {
    match path.extension().as_str() {
        "txt" if whatsapp::starts(path.name(), whole_lines(&read_start(file, START_BYTES)?)) => {
            Ok(Some(Bundle::of(whatsapp::extract(&read_whole(file.try_clone()?, size)?)?)))
        }
        "json" => slack_day(path, on_disk, file, size),
        "zip" => zipped_export(file, size),
        _ => Ok(None),
    }
}

/// Cuts the start of a longer file after its last line, since half a character would pass for a legacy encoding.
fn whole_lines(start: &[u8]) -> &[u8] {
    match memchr::memrchr(b'\n', start) {
        Some(end) if start.len() as u64 == START_BYTES => &start[..end],
        _ => start,
    }
}

fn slack_day(path: &DocPath, on_disk: &Path, file: &File, size: u64) -> Result<Option<Bundle>, SkipReason> {
    let Some((channel, _)) = slack::channel_and_day(path.relative()) else { return Ok(None) };
    if !slack::starts(whole_lines(&read_start(file, START_BYTES)?)) {
        return Ok(None);
    }
    // With no channel's folder in the path, the list of members would be outside the source.
    let roster = match on_disk.ancestors().nth(2) {
        Some(export) if !channel.is_empty() => roster_in(export),
        _ => Arc::default(),
    };
    let day = slack::read_day(&read_whole(file.try_clone()?, size)?, channel, &roster, None)?;
    Ok(Some(Bundle::of(day)))
}

/// Thousands of days share one list of members, so the last list is kept while its files are unchanged.
fn roster_in(export: &Path) -> Arc<Roster> {
    type Files = Vec<(PathBuf, SystemTime, u64)>;
    static LAST: Mutex<Option<(Files, Arc<Roster>)>> = Mutex::new(None);

    let describe = |path: PathBuf| {
        let metadata = fs::symlink_metadata(&path).ok()?;
        let is_readable = metadata.is_file() && metadata.len() <= MAX_FILE_BYTES;
        is_readable.then_some((path, metadata.modified().ok()?, metadata.len()))
    };
    let files: Files = slack::ROSTER_FILES.iter().filter_map(|name| describe(export.join(name))).collect();
    let mut last = LAST.lock();
    if let Some((known, roster)) = &*last
        && *known == files
    {
        return roster.clone();
    }
    let mut roster = Roster::default();
    for (path, ..) in &files {
        // Without the list, the names that come with the messages still serve.
        if let Err(reason) = fs::read(path).map_err(SkipReason::from).and_then(|bytes| roster.add(&bytes)) {
            tracing::warn!("Slack's list of members is not used, since {reason}");
        }
    }
    last.insert((files, Arc::new(roster))).1.clone()
}

fn zipped_export(file: &File, size: u64) -> Result<Option<Bundle>, SkipReason> {
    let mut entries = zipped::entries(file)?;
    if entries.iter().all(|entry| notion::is_inner_zip(&entry.path)) {
        zipped::check(&entries, size)?;
        let inner: Result<Vec<_>, _> = entries.iter().map(Entry::inner_entries).collect();
        entries = inner?.into_iter().flatten().collect();
    }
    // An assistant's export may have any file among its uploads.
    if entries.iter().any(|entry| is_named_like_export(&entry.path)) {
        return Ok(None);
    }
    let has = |test: fn(&str) -> bool| entries.iter().any(|entry| test(&entry.path));
    if has(slack::is_roster) && has(|path| slack::channel_and_day(path).is_some()) {
        return Ok(Some(slack::export(packed(entries, &[".json"], size)?)));
    }
    if let Some(chat) = entries.iter().find(|entry| is_whatsapp_chat(entry)) {
        return Ok(Some(Bundle::of(whatsapp::extract(&chat.read_whole()?)?)));
    }
    if has(notion::is_page) {
        let other_files = entries.iter().filter(|entry| is_attached_document(&entry.path)).count();
        return Ok(Some(notion::export(packed(entries, &notion::ENDINGS, size)?, other_files)));
    }
    // A locked chat can't be known by its text, but its lock is the better reason to give.
    entries.retain(|entry| entry.path.ends_with(".txt"));
    zipped::check(&entries, size).map(|()| None)
}

fn is_attached_document(path: &str) -> bool {
    let is_readable = Format::of(&DocPath::new(path)).is_ok_and(|format| !matches!(format.reader, Reader::Image));
    is_readable && !notion::ENDINGS.iter().any(|ending| path.ends_with(ending))
}

/// The chat is at the top of its zip. A chat that someone attached to a page of Notion's is not.
fn is_whatsapp_chat(entry: &Entry) -> bool {
    if !entry.path.ends_with(".txt") || entry.path.contains('/') {
        return false;
    }
    let mut start = Vec::new();
    let read = entry.open().and_then(|input| input.take(START_BYTES).read_to_end(&mut start));
    read.is_ok() && whatsapp::starts(&entry.path, whole_lines(&start))
}

/// Keeps the entries that have one of `endings`. Pictures and other uploads count towards no limit.
fn packed(mut entries: Vec<Entry>, endings: &[&str], zip_bytes: u64) -> Result<Vec<Packed>, SkipReason> {
    entries.retain(|entry| endings.iter().any(|ending| entry.path.ends_with(ending)));
    zipped::check(&entries, zip_bytes)?;
    Ok(entries.into_iter().map(Entry::packed).collect())
}
