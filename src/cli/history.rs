//! `skc log`, `skc revert`, `skc forget` and `skc backup`.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::{
    args::{BackupAction, EventFilter, Forget},
    local_time, place, print, progress, say, words_or_input,
};
use crate::platform::skc_mounts;
use crate::{
    daemon::{Client, Settings, calls},
    model::{Advice, DocPath, EventId},
    mount::point,
    pages::{self, count},
    store::{backup, copies},
};

pub fn events(
    ids: Vec<i64>,
    path: Option<PathBuf>,
    EventFilter { author, since, until }: EventFilter,
) -> calls::Events {
    calls::Events { ids: ids.into_iter().map(EventId).collect(), place: path.map(place), author, since, until }
}

pub fn log(client: &mut Client, events: calls::Events, limit: usize, json: bool) -> Result<()> {
    let limit = if limit == 0 { usize::MAX - 1 } else { limit };
    let mut events = client.call(&calls::Log { events, limit: limit + 1 })?;
    if events.len() > limit {
        eprintln!("These are the last {limit}. `-n 0` shows all.");
    }
    events.truncate(limit);
    events.iter_mut().for_each(|event| {
        event.path = event.path.take().map(|path| DocPath::new(&path.as_str().replace(DocPath::MEMBERS, "")))
    });
    if json {
        return print(pages::json(&events));
    }
    events.into_iter().try_for_each(|event| {
        let what = match (event.path, event.detail) {
            (Some(path), Some(detail)) => format!("{path} ({detail})"),
            (path, detail) => path.map(|path| path.to_string()).or(detail).unwrap_or_default(),
        };
        say(format!(
            "{}  {}  {}  {:<10} {what}",
            event.id.0,
            local_time(event.time),
            event.author,
            format!("{:?}", event.action).to_lowercase()
        ))
    })
}

pub fn revert(client: &mut Client, call: calls::Revert) -> Result<()> {
    client.call(&call)?.iter().try_for_each(say)?;
    say(if call.dry_run {
        "Nothing was changed."
    } else {
        "Done. The files were not touched, and each counts again when it next changes."
    })
}

pub fn forget(
    client: &mut Client,
    Forget { target, text, purge, remask, yes, dry_run, undo, list }: Forget,
) -> Result<()> {
    // Inside a mount, a name must not be taken for a file in the shell's folder.
    let place = |path: PathBuf| {
        if path.components().count() == 1 && path.symlink_metadata().is_err() {
            calls::Place { on_disk: None, in_tree: path }
        } else {
            place(path)
        }
    };
    let (words, purge) = (text.map(|text| words_or_input(&[text], 1 << 20)).transpose()?, purge || remask);
    let call = |dry_run| match target.clone().map(place) {
        _ if list => calls::Forget::List,
        Some(place) if undo => calls::Forget::Undo(place),
        place => calls::Forget::Do { place, words: words.clone(), purge, dry_run },
    };
    if purge && !yes && !dry_run && !list {
        client.call(&call(true))?.iter().try_for_each(say)?;
        super::confirm_deletion("nothing was purged")?;
    }
    progress::while_doing("Looking through history", || client.call(&call(dry_run)))?.iter().try_for_each(say)
}

pub fn backup(store: Option<PathBuf>, action: BackupAction) -> Result<()> {
    match action {
        BackupAction::Create { file } => {
            let (layout, file) = (Settings::layout(store)?, point::resolve_parent(&file)?);
            let is_inside = file.starts_with(layout.root()) || skc_mounts().iter().any(|mount| file.starts_with(mount));
            ensure!(
                !is_inside,
                Advice::new(
                    "a backup can't be kept in the store or a mount",
                    "write it somewhere else, on another disk if you can"
                )
            );
            // The ledger is then there, and has all that was written so far.
            Client::connect(&layout)?.call(&calls::Progress {})?;
            let files = progress::while_doing("Writing", || backup::create(&layout, &file))?;
            copies::note(&layout, format!("the backup {}", file.display()))?;
            say(format!("Wrote {} to {}. Like inbox/, it is not masked.", count(files, "file"), file.display()))
        }
        BackupAction::Restore { file, same_device } => {
            let store = std::path::absolute(Settings::store(store)?)?;
            progress::while_doing("Unpacking", || backup::restore(&file, &store, same_device))?;
            copies::note(&Settings::layout(Some(store.clone()))?, format!("the backup {}", file.display()))?;
            say(format!("Restored to {}. Its index is built when it is first used.", store.display()))?;
            if same_device {
                return Ok(());
            }
            say(
                "It is a new device, which shares nothing and exports nothing. To take the old one's place, restore with `--same-device`.",
            )
        }
    }
}
