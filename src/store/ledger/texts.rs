//! How the ledger keeps text: each text is an earlier one plus a block, so versions share all that they begin with.

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use rusqlite::{Connection, OptionalExtension, params};

use crate::model::{Content, Hash};

/// Content with its hashing done, which needs no database and so can be done on any thread.
pub(crate) struct PreparedText {
    pub content: Content,
    pub hash: Hash,
    blocks: Vec<Block>,
}

struct Block {
    range: Range<usize>,
    hash: Hash,
    /// Of the text up to the end of this block.
    running_hash: Hash,
}

impl PreparedText {
    pub(crate) fn new(content: Content) -> Self {
        let text = &content.text;
        let cuts = fastcdc::v2020::FastCDC::new(text.as_bytes(), 2 << 10, 8 << 10, 32 << 10).skip(1);
        let ends =
            cuts.map(|chunk| text.ceil_char_boundary(chunk.offset)).filter(|&cut| cut < text.len()).chain([text.len()]);
        let (mut running, mut start) = (blake3::Hasher::new(), 0);
        let blocks = ends.map(|end| {
            let range = std::mem::replace(&mut start, end)..end;
            let bytes = &text.as_bytes()[range.clone()];
            Block { range, hash: Hash::of(bytes), running_hash: running.update(bytes).finalize().into() }
        });
        let blocks = blocks.collect();
        Self { hash: running.finalize().into(), blocks, content }
    }

    /// Gives the id of the text.
    pub(super) fn store(&self, db: &Connection) -> Result<i64> {
        let mut find_text = db.prepare_cached("SELECT id FROM texts WHERE hash = ?")?;
        let (mut base, mut known) = (None, self.blocks.len());
        while known > 0 {
            base = find_text.query_row([self.blocks[known - 1].running_hash.0], |row| row.get(0)).optional()?;
            if base.is_some() {
                break;
            }
            known -= 1;
        }
        let text_of = |block: &Block| &self.content.text[block.range.clone()];
        if known == self.blocks.len() {
            // A text is seen again after it was found damaged, among other times.
            let mut mend = db.prepare_cached("UPDATE blocks SET text = ?2 WHERE hash = ?1 AND text <> ?2")?;
            self.blocks.iter().try_for_each(|block| mend.execute(params![block.hash.0, text_of(block)]).map(drop))?;
        }
        let mut add_block = db.prepare_cached("INSERT OR IGNORE INTO blocks (hash, text) VALUES (?, ?)")?;
        let mut add_text =
            db.prepare_cached("INSERT INTO texts (hash, base, block) SELECT ?, ?, id FROM blocks WHERE hash = ?")?;
        for block in &self.blocks[known..] {
            add_block.execute(params![block.hash.0, text_of(block)])?;
            base = Some(add_text.insert(params![block.running_hash.0, base, block.hash.0])?);
        }
        base.context("a text has at least one block")
    }
}

pub(super) fn read(db: &Connection, hash: Hash) -> Result<String> {
    let mut last =
        db.prepare_cached("SELECT base, text FROM texts JOIN blocks ON blocks.id = block WHERE texts.hash = ?")?;
    let mut earlier =
        db.prepare_cached("SELECT base, text FROM texts JOIN blocks ON blocks.id = block WHERE texts.id = ?")?;
    let (mut base, block): (Option<i64>, String) = last.query_row([hash.0], |row| row.try_into())?;
    let mut blocks = vec![block];
    while let Some(id) = base {
        let (next, block): (Option<i64>, String) = earlier.query_row([id], |row| row.try_into())?;
        ensure!(next < base, "a text is its own base");
        base = next;
        blocks.push(block);
    }
    let text: String = blocks.into_iter().rev().collect();
    ensure!(Hash::of(&text) == hash, "the text does not match its hash");
    Ok(text)
}

pub(super) fn count_damaged(db: &Connection) -> Result<usize> {
    let mut blocks = db.prepare("SELECT hash, text FROM blocks")?;
    let is_damaged = blocks.query_map([], |row| Ok(Hash(row.get(0)?) != Hash::of(row.get_ref(1)?.as_bytes()?)))?;
    Ok(is_damaged.map(|damaged| damaged.map(usize::from)).sum::<Result<_, _>>()?)
}
