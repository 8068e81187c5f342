-- Format version 3. But for a purge, and for what a forget learns, `events`, `blocks` and `texts` only grow. The rest is
-- where they have led.

CREATE TABLE devices (
    id    INTEGER PRIMARY KEY,  -- 1 is this store
    uuid  BLOB NOT NULL UNIQUE,
    name  TEXT UNIQUE,          -- its folder under sources/
    seen  TEXT                  -- JSON: how much of it has been taken in
) STRICT;
INSERT INTO devices (id, uuid) VALUES (1, randomblob(16));

-- One row: the decisions of all devices, as an Automerge document.
CREATE TABLE replica (
    id        INTEGER PRIMARY KEY,
    document  BLOB NOT NULL
) STRICT;

-- Masked text, cut where its content says, so that an edit or an appended turn adds a block and not a copy.
CREATE TABLE blocks (
    id          INTEGER PRIMARY KEY,
    hash        BLOB NOT NULL UNIQUE,
    text        TEXT NOT NULL,  -- empty if it is compressed
    compressed  BLOB            -- the text in zstd, unless it is short
) STRICT;

-- A text is a shorter text and one more block.
CREATE TABLE texts (
    id     INTEGER PRIMARY KEY,
    hash   BLOB NOT NULL UNIQUE,
    base   INTEGER REFERENCES texts,
    block  INTEGER NOT NULL REFERENCES blocks
) STRICT;

CREATE TABLE events (
    id        INTEGER PRIMARY KEY,     -- rises; see EventId
    batch     INTEGER NOT NULL,        -- shared by the events of one transaction
    recorded  INTEGER NOT NULL,        -- microseconds since 1970, by skc's clock
    device    INTEGER NOT NULL REFERENCES devices,
    author    TEXT NOT NULL,
    kind      TEXT NOT NULL,           -- follow, unfollow, put, recast, delete, assert, decide, retract
    subject   TEXT NOT NULL,           -- a source's name, <source>/<path>, or @ for a decision
    text      INTEGER REFERENCES texts,
    detail    TEXT                     -- JSON: a Source, a PutDetail, {cause}, an Asked, a Decision, or its event
) STRICT;
CREATE INDEX events_by_subject ON events (subject, id);

CREATE INDEX assertions ON events (id) WHERE kind = 'assert';

CREATE TABLE sources (
    name   TEXT PRIMARY KEY,
    event  INTEGER NOT NULL REFERENCES events
) STRICT;

CREATE TABLE files (
    path     TEXT PRIMARY KEY,
    stamp    BLOB,
    event    INTEGER REFERENCES events,  -- its latest put; NULL if it is no document
    changed  INTEGER,                    -- the put that last changed its text
    note     TEXT,                       -- a warning, or why it is skipped
    skipped  INTEGER NOT NULL,           -- 0 with no event: its documents are its members, <path>\x1f/<name>
    place    TEXT                        -- where the reader of a log may carry on
) STRICT, WITHOUT ROWID;

-- The documents whose last change was reverted, with the hash of what their file says. NULL if it is gone.
CREATE TABLE reverts (
    path  TEXT PRIMARY KEY,
    hash  BLOB
) STRICT, WITHOUT ROWID;

-- One row: the version of the masking rules that all of history has been through. With none, they are those of format 1.
CREATE TABLE masking (
    id     INTEGER PRIMARY KEY,
    rules  BLOB NOT NULL
) STRICT;

-- One row: a random number that each transaction replaces, by which derived data knows that it is up to date.
CREATE TABLE revision (
    id    INTEGER PRIMARY KEY,
    mark  INTEGER NOT NULL
) STRICT;
INSERT INTO revision VALUES (1, random());
