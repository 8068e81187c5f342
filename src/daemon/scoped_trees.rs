//! The trees of the scopes that are in use. One is opened by its first call, and closed when it has long had none.

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::Result;
use parking_lot::Mutex;

use crate::{
    engine::Engine,
    error::{Error, ErrorKind},
    model::ScopedPart,
    store::{Access, Config, Scope, ScopeDefinition},
    tree::Tree,
};

const LONGEST_UNUSED: Duration = Duration::from_secs(3600);

#[derive(Default)]
pub(super) struct ScopedTrees {
    open: Mutex<BTreeMap<Key, OpenTree>>,
    /// It is held while a tree is opened or closed, so that no two share a folder in `derived/`. Calls to the others go on.
    changing: Mutex<()>,
}

type Key = (Access, ScopedPart<'static>);

struct OpenTree {
    tree: Arc<Tree>,
    last_used: Instant,
}

impl ScopedTrees {
    pub(super) fn get(&self, whole: &Engine, access: &Access) -> Result<Arc<Tree>> {
        let definition = definition_of(&access.scope, whole)?;
        let key = (access.clone(), access.part(&definition)?);
        let tree = match self.if_open(&key) {
            Some(tree) => tree,
            None => self.open(whole, key, definition.clone())?,
        };
        tree.engine().scope.iter().for_each(|view| view.redefine(Some(definition.clone())));
        Ok(tree)
    }

    fn if_open(&self, key: &Key) -> Option<Arc<Tree>> {
        let mut trees = self.open.lock();
        let open = trees.get_mut(key)?;
        open.last_used = Instant::now();
        Some(open.tree.clone())
    }

    fn open(&self, whole: &Engine, key: Key, definition: ScopeDefinition) -> Result<Arc<Tree>> {
        // The rules come from the knowledge of the whole store, which may still be loading.
        if definition.with_rules {
            whole.compiler.wait_for_writes();
        }
        let _changing = self.changing.lock();
        if let Some(tree) = self.if_open(&key) {
            return Ok(tree);
        }
        let tree = Arc::new(Tree::new(Arc::new(whole.narrowed(key.0.clone(), definition)?)));
        self.open.lock().insert(key, OpenTree { tree: tree.clone(), last_used: Instant::now() });
        Ok(tree)
    }

    /// A tree that is mounted, or is answering a call, has another owner and stays.
    pub(super) fn close_unused(&self) {
        let _changing = self.changing.lock();
        let is_unused =
            |open: &OpenTree| Arc::strong_count(&open.tree) == 1 && open.last_used.elapsed() > LONGEST_UNUSED;
        let unused: Vec<_> = self.open.lock().extract_if(.., |_, open| is_unused(open)).collect();
        // Closing takes time, so the list is unlocked first.
        drop(unused);
    }

    pub(super) fn in_use(&self) -> Vec<Access> {
        self.open.lock().keys().map(|(access, _)| access.clone()).collect()
    }
}

/// The error goes to the scope's holder, so it quotes nothing of `config.toml`.
fn definition_of(scope: &Scope, whole: &Engine) -> Result<ScopeDefinition, Error> {
    let config = match scope {
        Scope::Named(_) => Config::load(&whole.store.layout).unwrap_or_default(),
        Scope::Given(_) => Config::default(),
    };
    let unknown =
        || Error::new(ErrorKind::Forbidden, format!("{scope} is not defined"), "the user must check config.toml");
    config.definition_of(scope).ok_or_else(unknown)
}
