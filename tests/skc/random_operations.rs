//! Random file operations on the inbox and on a plain folder must come out the same, and queries must agree with both.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{self, Write},
    os::unix::fs::{FileExt, MetadataExt, PermissionsExt, symlink},
    path::Path,
};

use fastrand::Rng;
use rustix::fs::{CWD, RenameFlags, renameat_with};

use crate::harness::Memory;

const WORDS: [&str; 6] = ["alder", "birch", "cedar", "hazel", "larch", "rowan"];

/// One side of the comparison, with a file that it keeps open across operations.
struct Side<'a> {
    root: &'a Path,
    open: Option<File>,
}

impl Side<'_> {
    /// The same `random` gives the same operation. The result is what it read.
    fn operate(&mut self, mut random: Rng) -> io::Result<Vec<u8>> {
        let mut path = || {
            self.root
                .join(random.choice(["", "", "x/", "y/", "x/y/"]).unwrap())
                .join(random.choice(["a.md", "b.md", "c.txt", "x", "y"]).unwrap())
        };
        let (one, other) = (path(), path());
        // Every word takes six bytes, so writing over or cutting a file leaves whole words.
        let text: String = (0..random.usize(1..4)).map(|_| format!("{}\n", random.choice(WORDS).unwrap())).collect();
        let offset = random.u64(0..3) * 6;
        match random.u8(0..22) {
            0..=3 => fs::write(one, text)?,
            4 | 5 => File::options().append(true).create(true).open(one)?.write_all(text.as_bytes())?,
            6 => File::options().write(true).open(one)?.write_all_at(text.as_bytes(), offset)?,
            7 => File::options().write(true).open(one)?.set_len(offset)?,
            8..=10 => fs::rename(one, other)?,
            11 => renameat_with(
                CWD,
                one,
                CWD,
                other,
                if random.bool() { RenameFlags::EXCHANGE } else { RenameFlags::NOREPLACE },
            )?,
            12 => fs::remove_file(one)?,
            13 | 14 => fs::create_dir(one)?,
            15 => fs::remove_dir_all(one)?,
            16 => fs::hard_link(one, other)?,
            17 => symlink("nowhere/at all", one)?,
            18 => fs::set_permissions(one, fs::Permissions::from_mode(random.choice([0o700, 0o755]).unwrap()))?,
            19 => self.open = Some(File::options().read(true).append(true).open(one)?),
            20 => {
                let mut file = self.open.as_ref().ok_or(io::ErrorKind::Other)?;
                file.write_all(text.as_bytes())?;
                let mut bytes = vec![0; file.metadata()?.len() as usize];
                return file.read_exact_at(&mut bytes, 0).map(|()| bytes);
            }
            _ => return fs::read(one),
        }
        Ok(Vec::new())
    }
}

/// The mode and the bytes of everything below `root`.
fn contents(root: &Path, folder: &Path) -> BTreeMap<String, (u32, Option<String>)> {
    let mut all = BTreeMap::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let metadata = fs::symlink_metadata(&path).unwrap();
        if metadata.is_dir() {
            all.extend(contents(root, &path));
        }
        let text = metadata.is_file().then(|| fs::read_to_string(&path).unwrap());
        all.insert(path.strip_prefix(root).unwrap().display().to_string(), (metadata.mode(), text));
    }
    all
}

#[test]
fn the_inbox_behaves_as_a_plain_folder() {
    for seed in 0..4 {
        let memory = Memory::mounted();
        let (inbox, plain) = (memory.path("inbox"), memory.outside("plain"));
        fs::create_dir(&plain).unwrap();
        let mut sides = [&inbox, &plain].map(|root| Side { root, open: None });
        let mut random = Rng::with_seed(seed);
        for step in 0..600 {
            let operation = random.fork();
            let [ours, theirs] =
                sides.each_mut().map(|side| side.operate(operation.clone()).map_err(|error| error.kind()));
            let (expected, at) = (contents(&plain, &plain), format!("seed {seed}, step {step}"));
            assert_eq!(ours, theirs, "{at}");
            assert_eq!(contents(&inbox, &inbox), expected, "{at}");
            if random.bool() {
                continue;
            }
            // A hole makes a file binary.
            let documents = expected.iter().filter_map(|(path, (_, text))| {
                Some((path, text.as_ref().filter(|text| !text.is_empty() && !text.contains('\0'))?))
            });
            let word = random.choice(WORDS).unwrap();
            let mut found = memory.found(&format!("{word} limit:1000"));
            found.sort();
            found.dedup();
            let holders: Vec<_> = documents
                .clone()
                .filter(|(_, text)| text.contains(word))
                .map(|(path, _)| format!("inbox/{path}"))
                .collect();
            assert_eq!(found, holders, "{word} at {at}");
            let sources = memory.path("sources/inbox");
            let shown = contents(&sources, &sources);
            assert!(
                shown.iter().filter_map(|(path, (_, text))| Some((path, text.as_ref()?))).eq(documents),
                "{shown:?} at {at}"
            );
        }
    }
}
