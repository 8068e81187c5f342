//! Stores the texts of the ledger. Each text is a shorter one plus a block, so versions share all that they begin with.

use std::{cell::RefCell, ops::Range};

use anyhow::{Context, Result, ensure};
use fastcdc::v2020::FastCDC;
use rusqlite::{Connection, OptionalExtension, Row, params};
use zstd::bulk::{Compressor, Decompressor};

use crate::model::{Content, Hash, Version};

/// A pass over all texts holds this many in memory at once.
pub(super) const BATCH_SIZE: usize = 256;

const MIN_BLOCK_BYTES: usize = 2 << 10;
const AVERAGE_BLOCK_BYTES: usize = 8 << 10;
const MAX_BLOCK_BYTES: usize = 32 << 10;
/// A shorter block gains too little from compression.
const LEAST_COMPRESSED_BYTES: usize = 300;

thread_local! {
    static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::default();
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

/// Content with its hashing and compression done, which needs no database and so can be done on any thread.
pub(crate) struct PreparedText {
    pub content: Content,
    pub hash: Hash,
    blocks: Vec<Block>,
}

struct Block {
    range: Range<usize>,
    hash: Hash,
    /// The hash of the text up to the end of this block.
    running_hash: Hash,
    compressed: Option<Vec<u8>>,
}

impl PreparedText {
    pub(crate) fn new(content: Content) -> Self {
        let text = &content.text;
        let chunks = FastCDC::new(text.as_bytes(), MIN_BLOCK_BYTES, AVERAGE_BLOCK_BYTES, MAX_BLOCK_BYTES);
        // A block ends where the next chunk starts, or just after that if the chunk starts within a character.
        let cuts = chunks.skip(1).map(|chunk| text.ceil_char_boundary(chunk.offset)).filter(|&cut| cut < text.len());

        let mut hasher = blake3::Hasher::new();
        let mut blocks = Vec::new();
        let mut start = 0;
        for end in cuts.chain([text.len()]) {
            let bytes = &text.as_bytes()[start..end];
            hasher.update(bytes);
            let compress = || COMPRESSOR.with_borrow_mut(|compressor| compressor.compress(bytes)).ok();
            let compressed = if bytes.len() >= LEAST_COMPRESSED_BYTES { compress() } else { None };
            let running_hash = hasher.finalize().into();
            blocks.push(Block { range: start..end, hash: Hash::of(bytes), running_hash, compressed });
            start = end;
        }
        Self { hash: hasher.finalize().into(), blocks, content }
    }

    /// Stores the blocks that the ledger lacks, and returns the id of the text.
    pub(super) fn store(&self, db: &Connection) -> Result<i64> {
        let StoredPrefix { mut text_id, block_count } = self.longest_stored_prefix(db)?;
        if block_count == self.blocks.len() {
            // This may be a text that is being read again because it was found damaged.
            self.mend_blocks(db)?;
        }
        let mut add_block =
            db.prepare_cached("INSERT OR IGNORE INTO blocks (hash, text, compressed) VALUES (?, ?, ?)")?;
        let mut add_text =
            db.prepare_cached("INSERT INTO texts (hash, base, block) SELECT ?, ?, id FROM blocks WHERE hash = ?")?;
        for block in &self.blocks[block_count..] {
            add_block.execute(params![block.hash.0, self.plain_text_of(block), block.compressed])?;
            text_id = Some(add_text.insert(params![block.running_hash.0, text_id, block.hash.0])?);
        }
        text_id.context("a text has at least one block")
    }

    fn longest_stored_prefix(&self, db: &Connection) -> Result<StoredPrefix> {
        let mut find_text = db.prepare_cached("SELECT id FROM texts WHERE hash = ?")?;
        for (position, block) in self.blocks.iter().enumerate().rev() {
            if let Some(id) = find_text.query_row([block.running_hash.0], |row| row.get(0)).optional()? {
                return Ok(StoredPrefix { text_id: Some(id), block_count: position + 1 });
            }
        }
        Ok(StoredPrefix { text_id: None, block_count: 0 })
    }

    fn mend_blocks(&self, db: &Connection) -> Result<()> {
        let mut mend = db.prepare_cached(
            "UPDATE blocks SET text = ?2, compressed = ?3 WHERE hash = ?1 AND (text <> ?2 OR compressed IS NOT ?3)",
        )?;
        for block in &self.blocks {
            mend.execute(params![block.hash.0, self.plain_text_of(block), block.compressed])?;
        }
        Ok(())
    }

    fn plain_text_of(&self, block: &Block) -> &str {
        if block.compressed.is_some() { "" } else { &self.content.text[block.range.clone()] }
    }
}

/// The first blocks of a text, which the ledger already has as a text of their own.
struct StoredPrefix {
    /// This is `None` if the prefix is empty.
    text_id: Option<i64>,
    block_count: usize,
}

pub(super) fn read_content(db: &Connection, version: &Version) -> Result<Content> {
    Ok(Content { kind: version.kind, text: read(db, version.hash)? })
}

/// Collects the blocks of a text, from its last to its first. It fails if the text is damaged.
fn read(db: &Connection, hash: Hash) -> Result<String> {
    let mut last = db.prepare_cached(
        "SELECT base, text, compressed FROM texts JOIN blocks ON blocks.id = block WHERE texts.hash = ?",
    )?;
    let mut earlier = db.prepare_cached(
        "SELECT base, text, compressed FROM texts JOIN blocks ON blocks.id = block WHERE texts.id = ?",
    )?;
    let base_and_block = |row: &Row| Ok((row.get::<_, Option<i64>>(0)?, bytes_of(row)));
    let (mut base, block) = last.query_row([hash.0], base_and_block)?;
    let mut blocks = vec![block?];
    while let Some(id) = base {
        let (next, block) = earlier.query_row([id], base_and_block)?;
        ensure!(next < base, "a text is its own base");
        base = next;
        blocks.push(block?);
    }
    blocks.reverse();
    let text = blocks.concat();
    ensure!(Hash::of(&text) == hash, "the text does not match its hash");
    Ok(String::from_utf8(text)?)
}

/// The second and third columns of the row are a block's `text` and `compressed`.
fn bytes_of(row: &Row) -> Result<Vec<u8>> {
    let Some(compressed) = row.get_ref(2)?.as_blob_or_null()? else { return Ok(row.get_ref(1)?.as_bytes()?.to_vec()) };
    Ok(DECOMPRESSOR.with_borrow_mut(|decompressor| decompressor.decompress(compressed, 2 * MAX_BLOCK_BYTES))?)
}

/// Counts the blocks whose text does not match their hash.
pub(super) fn count_damaged(db: &Connection) -> Result<usize> {
    let mut select = db.prepare("SELECT hash, text, compressed FROM blocks")?;
    let is_intact = |row: &Row| Ok(bytes_of(row).ok().map(Hash::of) == Some(Hash(row.get(0)?)));
    let mut damaged = 0;
    for is_intact in select.query_map([], is_intact)? {
        if !is_intact? {
            damaged += 1;
        }
    }
    Ok(damaged)
}
