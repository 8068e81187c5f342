//! The daemon's half of a sync. The client has fetched the remote's branches, and will push the commit that this makes.

mod receive;
mod report;
mod send;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use self::receive::Inbound;
use super::{
    common::{notes, recording},
    operation::{Operation, WaitsFor},
};
use crate::{
    engine::{Engine, catch_panic},
    knowledge::Knowledge,
    model::Hash,
    store::{Catalog, Change, Config, Layout},
    sync::{self, Branch, Commit, KnownToOthers, Replica, Repository},
};

pub(crate) use report::SyncReport;

#[derive(Serialize, Deserialize)]
pub(crate) struct SyncDevices {
    /// The hash of the remote's address.
    pub remote: Hash,
    /// A dry run takes nothing in and makes no commit.
    pub dry_run: bool,
}

impl Operation for SyncDevices {
    type Reply = SyncReport;

    const WAITS_FOR: WaitsFor = WaitsFor::Knowledge;

    fn perform(self, Engine { store, snapshots, ingest, compiler, sentence_pass, .. }: &Engine) -> Result<SyncReport> {
        let _exclusive = ingest.exclusive();
        let repository = Repository::of(&store.layout, self.remote);
        let (id, _) = store.ledger.device()?;
        let mut tips = repository.tips()?;
        let own_tip = tips.remove(&id);
        let mut report = SyncReport { name: device_name(&store.layout, &id)?, id, ..SyncReport::default() };

        let mut their_decisions = Vec::new();
        if !self.dry_run {
            let inbound = Inbound {
                repository: &repository,
                remote: self.remote,
                ledger: &store.ledger,
                snapshots,
                ingest,
                compiler,
            };
            their_decisions = inbound.take_in(&tips, &mut report)?;
        }

        let current = sentence_pass.complete_knowledge();
        let known = known_to_others(&current.knowledge, &current.catalog);
        let saved = store.ledger.replica()?;
        let mut replica = Replica::load(&saved)?;
        report.decisions_sent = replica.offer(&current.catalog, &known, &report.name)?;
        for (device, decisions) in their_decisions {
            if let Err(error) = catch_panic(|| replica.merge(&decisions)) {
                report.refused.push(format!("the decisions on skc/{device} were not taken in: {error:#}"));
            }
        }
        let merge = replica.merged(&current.catalog, &known);
        let decisions = merge.replica.clone();
        report.decisions_received = merge.made.len() + merge.retracted.len();
        if !self.dry_run && (report.decisions_received > 0 || replica.differs_from(&saved)) {
            recording::record(ingest, compiler, vec![Change::Merge(merge)])?;
        }

        let mut commit = Commit::default();
        let own = own_tip.as_ref().and_then(|tip| Branch::open(&repository, tip).ok()).unwrap_or_else(|| {
            // A branch of its own that is absent or can't be read is written afresh.
            commit.removed.push("facts".into());
            Branch::default()
        });
        let outbound = send::Outbound {
            repository: &repository,
            own: &own,
            ledger: &store.ledger,
            current: &sentence_pass.complete_knowledge(),
            dry_run: self.dry_run,
        };
        let mut manifest = outbound.add_to(&mut commit, &mut report)?;

        let has_anything = own_tip.is_some()
            || !manifest.shards.is_empty()
            || !report.decisions_sent.is_empty()
            || replica.differs_from(&[]);
        let has_news = manifest != own.manifest || replica.differs_from(&own.decisions);
        report.has_commit = !self.dry_run && has_anything && has_news;
        if report.has_commit {
            let (_, last_event) = store.ledger.device()?;
            manifest.written = last_event.max(own.manifest.written);
            commit.written.extend(Branch::head(&manifest, decisions)?);
            repository.commit(own_tip.as_deref(), &commit)?;
        }
        report.notes = notes::on_purges(&snapshots.latest());
        Ok(report)
    }
}

/// The name in `config.toml`, or else the host's name with the start of the device's id.
fn device_name(layout: &Layout, id: &str) -> Result<String> {
    if let Some(name) = Config::load(layout)?.sync.device {
        return Ok(sync::plain_name(&name));
    }
    let system = rustix::system::uname();
    let host = system.nodename().to_string_lossy();
    let host = sync::plain_name(host.split('.').next().unwrap_or_default());
    Ok(format!("{host:.24}-{id:.4}"))
}

/// The facts and names that other devices know of. Only decisions about those may be sent.
fn known_to_others<'k>(knowledge: &'k Knowledge, catalog: &Catalog) -> KnownToOthers<'k> {
    let mut known = KnownToOthers { knowledge, facts: Default::default(), names: Default::default() };
    for entity in knowledge.entities_with_hidden() {
        for fact in &entity.facts {
            for evidence in fact.evidence.iter().filter(|evidence| catalog.visibility.is_shared(&evidence.origin.path))
            {
                known.facts.extend([fact.id, evidence.claim.id].map(|id| (id, entity.name.as_str())));
            }
        }
    }
    for (_, digest) in knowledge.documents().filter(|(origin, _)| catalog.visibility.is_shared(&origin.path)) {
        known.names.extend(digest.names.iter().filter(|usage| !usage.claims.is_empty()).map(|usage| usage.key));
    }
    known
}
