//! Reads a large file on a thread of its own, so that its next documents are parsed while the last are indexed.

use std::{mem, thread, vec};

use crossbeam_channel::{Receiver, Sender};

use crate::{
    formats::{DocumentStream, FileDocument, SkipReason, chats::Bookmark},
    model::Tombstone,
};

/// Less of a file than this is not worth a thread.
const LEAST_FILE_BYTES: u64 = 4 << 20;
/// Documents are handed over once they have this much text, and so many such batches may wait.
const BATCH_BYTES: usize = 256 << 10;
const MOST_WAITING_BATCHES: usize = 8;

/// Gives the same documents as `stream`, which has `size` bytes left to read.
pub(super) fn if_large(
    stream: impl DocumentStream + 'static,
    size: u64,
) -> Result<Box<dyn DocumentStream>, SkipReason> {
    Ok(if size < LEAST_FILE_BYTES { Box::new(stream) } else { Box::new(ReadAhead::start(stream)?) })
}

struct ReadAhead {
    batches: Receiver<Vec<Outcome>>,
    batch: vec::IntoIter<Outcome>,
    /// What the stream had to say after the document that was given last, and not after those that are waiting.
    state: StreamState,
}

/// What came of one call of [`DocumentStream::next`].
struct Outcome {
    document: Result<Option<FileDocument>, SkipReason>,
    state: StreamState,
}

#[derive(Default)]
struct StreamState {
    warnings: Vec<String>,
    private: Vec<Tombstone>,
    bookmark: Option<Bookmark>,
}

impl ReadAhead {
    fn start(stream: impl DocumentStream + 'static) -> Result<Self, SkipReason> {
        let (sender, batches) = crossbeam_channel::bounded(MOST_WAITING_BATCHES);
        thread::Builder::new().name("read-ahead".into()).spawn(move || send_all(stream, &sender))?;
        Ok(Self { batches, batch: Vec::new().into_iter(), state: StreamState::default() })
    }
}

/// Ends with the file, or once nobody wants its documents.
fn send_all(mut stream: impl DocumentStream, sender: &Sender<Vec<Outcome>>) {
    let mut batch = Vec::new();
    let mut bytes = 0;
    loop {
        let document = stream.next();
        let length = document.as_ref().ok().and_then(Option::as_ref).map(|document| document.content.text.len());
        let state =
            StreamState { warnings: stream.warnings(), private: stream.take_private(), bookmark: stream.bookmark() };
        batch.push(Outcome { document, state });
        bytes += length.unwrap_or_default();
        let is_last = length.is_none();
        if is_last || bytes >= BATCH_BYTES {
            bytes = 0;
            if sender.send(mem::take(&mut batch)).is_err() || is_last {
                return;
            }
        }
    }
}

impl DocumentStream for ReadAhead {
    fn next(&mut self) -> Result<Option<FileDocument>, SkipReason> {
        if self.batch.len() == 0 {
            self.batch = self.batches.recv().unwrap_or_default().into_iter();
        }
        // Only a panic ends the thread before it has sent the end of the file.
        let Outcome { document, mut state } = self.batch.next().ok_or_else(|| SkipReason::Failed("panicked".into()))?;
        state.private.splice(..0, self.state.private.drain(..));
        self.state = state;
        document
    }

    fn warnings(&self) -> Vec<String> {
        self.state.warnings.clone()
    }

    fn take_private(&mut self) -> Vec<Tombstone> {
        mem::take(&mut self.state.private)
    }

    fn bookmark(&self) -> Option<Bookmark> {
        self.state.bookmark.clone()
    }
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use super::*;
    use crate::formats::chats::{Dialect, Log};

    #[test]
    fn each_document_comes_with_the_state_that_the_stream_had_then() {
        let line = |number: usize| match number % 1000 {
            998 => "not a turn\n".to_owned(),
            999 => format!("{{\"role\":\"user\",\"text\":\"<private>My diagnosis is number {number}.</private>\"}}\n"),
            _ => format!("{{\"role\":\"user\",\"text\":\"{} {number}\"}}\n", "tide ".repeat(40)),
        };
        let text: String = (0..5000).map(line).collect();
        let log =
            || Log::new(Box::new(Cursor::new(text.clone())), Dialect::Json, Bookmark::default(), Box::new(|_| None));
        let read = |stream: &mut dyn DocumentStream| {
            let mut steps = Vec::new();
            while let Some(document) = stream.next().unwrap() {
                let offset = stream.bookmark().map(|bookmark| bookmark.offset);
                steps.push((document.content.text, stream.warnings(), stream.take_private(), offset));
            }
            steps
        };
        let direct = read(&mut log());
        assert!(direct.len() > 3 && direct.iter().any(|(_, _, private, _)| !private.is_empty()));
        assert!(direct == read(&mut ReadAhead::start(log()).unwrap()));
    }
}
