//! `skc share`, `skc unshare` and `skc sync`.

use std::{fs::File, path::Path};

use anyhow::{Result, ensure};

use super::{progress, say};
use crate::{
    daemon::{Client, calls},
    model::{Advice, Hash, Sharing},
    pages::{self, count},
    privacy,
    store::{Layout, copies},
    sync::Repository,
};

pub fn share(client: &mut Client, source: Option<String>, sharing: Option<Sharing>) -> Result<()> {
    let Some(source) = source else {
        let shared: Vec<_> =
            client.call(&calls::Status {})?.sources.into_iter().filter(|source| source.shared.is_some()).collect();
        return if shared.is_empty() {
            say("Nothing is shared.")
        } else {
            shared.iter().try_for_each(|source| say(pages::status::source_line(source)))
        };
    };
    let source = source.trim_end_matches('/').trim_start_matches("sources/").to_owned().try_into()?;
    say(client.call(&calls::Share { source, sharing })?)?;
    say(if sharing.is_some() {
        "That takes effect with the next `skc sync`, and `--dry-run` there shows what would leave."
    } else {
        "The next `skc sync` retracts its facts. What was sent stays in the history of the remote and of other devices."
    })
}

pub fn sync(client: &mut Client, layout: &Layout, remote: &str, dry_run: bool) -> Result<()> {
    let remote = Path::new(remote).canonicalize().map_or(remote.to_owned(), |path| path.to_string_lossy().into_owned());
    let lock = File::create(layout.derived().join("sync.lock"))?;
    lock.lock()?;
    let repository = Repository::of(layout, Hash::of(&remote));
    repository.fetch(&remote)?;
    progress::wait(client, progress::Stage::Pages)?;
    let synced = progress::while_doing("Merging", || client.call(&calls::Sync { remote: Hash::of(&remote), dry_run }))?;
    if dry_run {
        for (path, document) in synced.sent.iter().filter_map(|(path, document)| Some((path, document.as_ref()?))) {
            say(format!(
                "send {path}, of {}{}",
                document.date,
                document.project.as_ref().map(|project| format!(", in {project}")).unwrap_or_default()
            ))?;
            for fact in &document.facts {
                let by = fact.by.as_ref().map(|by| format!(", said by {by}")).unwrap_or_default();
                say(format!(
                    "  fact: {} | {}{} | {}{by}",
                    fact.subject,
                    if fact.negated { "not " } else { "" },
                    fact.predicate,
                    fact.object
                ))?;
            }
            document.aliases.iter().try_for_each(|(alias, name)| say(format!("  alias: {alias} for {name}")))?;
            document.text.lines().filter(|line| !line.is_empty()).try_for_each(|line| say(format!("  > {line}")))?;
        }
        synced.withdrawn.iter().try_for_each(|path| say(format!("withdraw {path}")))?;
        synced.decisions_sent.iter().try_for_each(|decision| say(format!("send, as hashes: {decision}")))?;
    }
    if synced.has_commit {
        copies::note(
            layout,
            format!("the history of the git remote {}, and the devices that sync with it", privacy::mask(&remote).text),
        )?;
        repository.push(&remote, &synced.id)?;
    }
    if synced.has_purged {
        repository.discard()?;
    }
    let (sent, withdrawn, decisions) =
        (count(synced.sent.len(), "document"), synced.withdrawn.len(), count(synced.decisions_sent.len(), "decision"));
    if dry_run {
        return say(format!(
            "As @{}, this would send {sent} and {decisions}, and withdraw {withdrawn}. Nothing was sent or taken in.",
            synced.name
        ));
    }
    say(format!("As @{}, sent {sent} and {decisions}, and withdrew {withdrawn}.", synced.name))?;
    synced
        .received
        .iter()
        .try_for_each(|(device, changes)| say(format!("Took in {} from {device}.", count(*changes, "change"))))?;
    if synced.decisions_received > 0 {
        say(format!("Took in {}.", count(synced.decisions_received, "decision")))?;
    }
    synced.notes.iter().try_for_each(say)?;
    ensure!(
        synced.refused.is_empty(),
        Advice::new(
            synced.refused[..synced.refused.len().min(10)].join("\n"),
            "all else was synced; sync again on that device, or delete its branch"
        )
    );
    Ok(())
}
