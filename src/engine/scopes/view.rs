//! One writer's view of one scope: its snapshots, its compiler and its pages, kept in step with the whole store.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::Result;
use parking_lot::Mutex;

use super::{
    membership::Membership,
    narrowing::Narrowing,
    shared_rules::{SharedRule, SharedRules},
};
use crate::{
    code_version,
    engine::{
        background::compiler_handle::Compiler,
        ingest::Follower,
        knowledge_and_pages::PageCache,
        observers::{Observer, Observers},
        panics::catch_panic,
        snapshot::{Snapshot, Snapshots},
    },
    knowledge::Knowledge,
    model::{DocPath, Hash, ScopedPart},
    paged::{Activity, Checkpoint},
    platform,
    store::{Access, Catalog, Questions, ScopeDefinition, Store},
};

const CATALOG_BUDGET_KIB: u64 = 128;
const PAGES_BUDGET_MIB: usize = 4;

pub(crate) struct ScopedView {
    pub access: Access,
    /// It stays the same while the view is open, whatever becomes of the scope's definition.
    pub part: ScopedPart<'static>,
    pub snapshots: Arc<Snapshots>,
    pub observers: Arc<Observers>,
    pub pages: Arc<PageCache>,
    pub compiler: Arc<Compiler>,
    pub questions: Arc<Questions>,
    folder: PathBuf,
    whole: Whole,
    state: Mutex<State>,
}

/// The handles of the whole store.
pub(in crate::engine) struct Whole {
    pub store: Arc<Store>,
    pub snapshots: Arc<Snapshots>,
    pub pages: Arc<PageCache>,
    pub compiler: Arc<Compiler>,
}

struct State {
    /// It is `None` once a named scope has left `config.toml`.
    definition: Option<ScopeDefinition>,
    narrowing: Narrowing,
    rules: Option<SharedRules>,
    /// It only keeps the scope's catalog out of memory, and is never loaded.
    checkpoint: Checkpoint,
    seen_revision: u64,
}

impl ScopedView {
    pub(super) fn new(whole: Whole, access: Access, definition: ScopeDefinition) -> Result<Self> {
        let part = access.part(&definition)?;
        let store = &whole.store;
        let folder = store
            .layout
            .scoped_views()
            .join(hex::encode(Hash::of(serde_json::to_string(&(&access, part.folder()))?).0));
        fs::create_dir_all(&folder)?;

        let snapshots = Arc::new(Snapshots::new(&store.layout));
        let mut empty = Snapshot::clone(&snapshots.latest());
        empty.catalog.scope = Some(part.key.clone());
        empty.own_part = Some(DocPath::scoped_parts().join(&part.folder()));
        let observers = Arc::new(Observers::default());
        let pages =
            Arc::new(PageCache::open(store.clock, &folder.join("pages.db"), PAGES_BUDGET_MIB, observers.clone()));
        let compiler = whole.compiler.for_scope(pages.clone(), folder.join("knowledge"));
        compiler.set_awaits_whole(definition.with_rules);
        let mut checkpoint =
            Checkpoint::new(folder.join("catalog"), Hash::of(code_version::CATALOG), CATALOG_BUDGET_KIB);
        checkpoint.delete()?;
        let state = State {
            definition: Some(definition),
            narrowing: Narrowing::new(empty),
            rules: None,
            checkpoint,
            seen_revision: 0,
        };
        let questions = Arc::new(Questions::open(folder.join("questions.json")));
        Ok(Self {
            access,
            part,
            snapshots,
            observers,
            pages,
            compiler,
            questions,
            folder,
            whole,
            state: Mutex::new(state),
        })
    }

    pub(super) fn folder(&self) -> &Path {
        &self.folder
    }

    /// The writer's own folder in the inbox.
    pub(crate) fn inbox(&self) -> DocPath {
        DocPath::scoped_parts().join(&self.part.folder())
    }

    /// The rules that come along from outside the scope.
    pub(crate) fn shared_rules(&self) -> Vec<SharedRule> {
        self.state.lock().rules.as_ref().map(|rules| rules.listed.clone()).unwrap_or_default()
    }

    /// Takes up another definition of a named scope.
    pub(crate) fn redefine(&self, definition: Option<ScopeDefinition>) {
        let mut state = self.state.lock();
        if state.definition != definition {
            self.compiler.set_awaits_whole(definition.as_ref().is_some_and(|definition| definition.with_rules));
            state.definition = definition;
            state.narrowing.seen = None;
            self.publish(&mut state, Some(&self.whole.pages.knowledge().knowledge));
        }
    }

    /// Takes in the latest files of the whole store.
    pub(super) fn follow(&self) {
        self.publish(&mut self.state.lock(), None);
    }

    /// Takes in its rules too.
    pub(in crate::engine) fn catch_up(&self) {
        self.publish(&mut self.state.lock(), Some(&self.whole.pages.knowledge().knowledge));
    }

    /// After a panic the view stays as it was, and the next call starts over.
    fn publish(&self, State { definition, narrowing, rules, .. }: &mut State, knowledge: Option<&Knowledge>) {
        let whole = self.whole.snapshots.latest();
        let derive = || {
            let mut changed = narrowing.follow(&whole, self.membership(definition));
            if let Some(knowledge) = knowledge {
                let known = rules.take();
                if definition.as_ref().is_some_and(|definition| definition.with_rules) {
                    *rules =
                        SharedRules::gather(knowledge, &narrowing.snapshot.catalog, &self.whole.store.ledger, known);
                }
            }
            let snapshot = narrowing.finish(&whole, &format!("{definition:?}"), rules.as_ref(), &mut changed);
            Ok((snapshot, changed))
        };
        match catch_panic(derive) {
            Ok((snapshot, changed)) => {
                self.snapshots.publish(snapshot);
                if !changed.is_empty() {
                    self.observers.all().iter().for_each(|observer| observer.sources_changed(&changed));
                }
                self.compiler.published(&self.snapshots.latest(), &[]);
            }
            Err(error) => tracing::error!("following {}: {error:#}", self.access.scope),
        }
    }

    fn membership<'a>(&'a self, definition: &'a Option<ScopeDefinition>) -> Membership<'a> {
        let current = definition.as_ref().and_then(|definition| self.access.part(definition).ok());
        Membership {
            filter: definition.as_ref().map(|definition| &definition.filter),
            own_part: &self.part,
            has_own_part: current.is_some_and(|current| current.key.covers(&self.part.key)),
        }
    }

    /// False once a named scope has been removed, or has lost a project that the writer's notes would be filed under.
    pub(crate) fn may_write(&self) -> bool {
        self.membership(&self.state.lock().definition).has_own_part
    }

    /// Takes all that is outside the scope out of a past catalog, which the ledger has worked back from `now`.
    pub(crate) fn narrow_past(&self, then: &mut Catalog, now: &Catalog) -> Result<()> {
        let definition = self.state.lock().definition.clone();
        self.membership(&definition).narrow_past(then, now, &self.whole.store.ledger)
    }

    /// Saves what is unsaved. A catalog that can't be saved only stays in memory.
    pub(super) fn tidy_up(&self, is_quiet: bool) {
        self.questions.save();
        self.pages.save_times();
        let mut state = self.state.lock();
        let State { narrowing, checkpoint, seen_revision, .. } = &mut *state;
        let catalog = &mut narrowing.snapshot.catalog;
        checkpoint.note_changes(catalog.revision.abs_diff(*seen_revision) as usize);
        *seen_revision = catalog.revision;
        let saved =
            checkpoint.is_due(Activity::quiet_if(is_quiet)).then(|| checkpoint.save(&catalog.records).ok()).flatten();
        let must_publish = saved.is_some() || narrowing.seen.is_none();
        if let Some(records) = saved {
            catalog.records = records;
        }
        if must_publish {
            self.publish(&mut state, None);
            platform::release_memory();
        }
    }

    pub(super) fn erase_saved(&self) -> Result<()> {
        self.questions.remove(|_| true);
        self.state.lock().checkpoint.delete()?;
        self.compiler.erase_saved()
    }

    /// Ends the compiler's thread, which saves what it has.
    pub(super) fn stop(&self) {
        for threads in self.compiler.threads() {
            threads.stop();
            threads.join(None);
        }
        self.questions.save();
        self.pages.save_times();
    }
}

/// A view observes the whole store.
impl Observer for ScopedView {
    fn knowledge_changed(&self, knowledge: &Knowledge) {
        let mut state = self.state.lock();
        if state.definition.as_ref().is_some_and(|definition| definition.with_rules) {
            self.publish(&mut state, Some(knowledge));
        }
    }

    fn settle(&self) {
        self.observers.all().iter().for_each(|observer| observer.settle());
    }
}
