//! Decides which files are ignored, and says why.

use std::{path::Path, sync::Arc};

use ignore::{
    Match,
    gitignore::{Gitignore, GitignoreBuilder},
};

/// A folder that has this file was written by `skc export`.
pub(crate) const EXPORT_MANIFEST: &str = ".skc-export";

/// The ignore files of a folder, in rising order of precedence.
const RULES_FILES: [&str; 3] = [".git/info/exclude", ".gitignore", ".skcignore"];

/// The ignore files in force in one folder, outermost first.
#[derive(Clone, Default)]
pub(super) struct Rules(Vec<Arc<Gitignore>>);

impl Rules {
    /// Returns the rules of a git repository around `root`. If they ignore `root` itself, they are dropped, since the
    /// user's choice to follow it overrules git.
    pub(crate) fn above(root: &Path) -> Self {
        let Some(depth) = root.ancestors().position(|folder| folder.join(".git").exists()) else {
            return Self::default();
        };
        // These run from `root` up to the top of the repository.
        let folders: Vec<&Path> = root.ancestors().take(depth + 1).collect();
        let (global, _) = GitignoreBuilder::new(folders[depth]).build_global();
        let mut rules = Self(vec![Arc::new(global)]);
        for pair in folders.windows(2).rev() {
            let child = pair[0];
            let parent = pair[1];
            rules = rules.entering(parent);
            if rules.ignoring_pattern(child, true).is_some() {
                return Self::default();
            }
        }
        rules
    }

    /// Returns these rules together with those of the ignore files in `folder`.
    pub(crate) fn entering(&self, folder: &Path) -> Self {
        let mut rules = self.clone();
        for name in RULES_FILES {
            let file = folder.join(name);
            if !file.is_file() {
                continue;
            }
            let mut builder = GitignoreBuilder::new(folder);
            // A pattern that can't be read matches nothing, as in git, and the others still hold.
            builder.add(file);
            rules.0.push(Arc::new(builder.build().unwrap_or_else(|_| Gitignore::empty())));
        }
        rules
    }

    pub(crate) fn reason_to_ignore(&self, path: &Path, name: &str, is_folder: bool) -> Option<String> {
        if name.starts_with('.') {
            return Some("it is hidden".into());
        }
        if !is_folder && is_temporary(name) {
            return Some("it is named like a temporary file".into());
        }
        if is_folder && (path.ends_with("logseq/bak") || path.ends_with("logseq/version-files")) {
            return Some("it holds Logseq's old copies of pages".into());
        }
        let Pattern { text, file } = self.ignoring_pattern(path, is_folder)?;
        Some(format!("`{text}` in {} names it", file.display()))
    }

    /// The innermost file with a matching pattern decides, and its pattern may be an exception such as `!keep.md`.
    fn ignoring_pattern(&self, path: &Path, is_folder: bool) -> Option<Pattern<'_>> {
        let mut verdicts = self.0.iter().rev().map(|rules| rules.matched(path, is_folder));
        let Match::Ignore(glob) = verdicts.find(|verdict| !verdict.is_none())? else { return None };
        Some(Pattern { text: glob.original(), file: glob.from()? })
    }
}

/// A line of an ignore file.
struct Pattern<'a> {
    text: &'a str,
    file: &'a Path,
}

/// Whether a change to this file can change what counts in its folder.
pub(crate) fn is_rules_file(name: &str) -> bool {
    [".gitignore", ".skcignore", EXPORT_MANIFEST].contains(&name)
}

fn is_temporary(name: &str) -> bool {
    const ENDINGS: [&str; 13] = [
        "~",
        ".swp",
        ".swo",
        ".swx",
        ".tmp",
        ".temp",
        ".bak",
        ".orig",
        ".part",
        ".crdownload",
        ".crswap",
        "___jb_tmp___",
        "___jb_old___",
    ];
    let name = name.to_ascii_lowercase();
    ENDINGS.iter().any(|ending| name.ends_with(ending))
        || has_numbered_tmp_ending(&name)
        // Emacs saves automatically to `#note.md#`.
        || (name.starts_with('#') && name.ends_with('#'))
        // Microsoft Office locks a document with such a file.
        || name.starts_with("~$")
        // vim tests with this name whether it can write to a folder.
        || name == "4913"
        // `sed -i` and Python's `tempfile` make these.
        || is_random_name(&name, "sed", 6)
        || is_random_name(&name, "tmp", 8)
}

/// This is true of `note.md.tmp.4821`, but not of `about.tmp.md`.
fn has_numbered_tmp_ending(name: &str) -> bool {
    let Some((_, rest)) = name.rsplit_once(".tmp") else { return false };
    let has_extension = rest.rsplit('.').next().is_some_and(|last| !last.contains(|c: char| c.is_ascii_digit()));
    !rest.is_empty() && !has_extension
}

/// Whether `name` is `prefix` followed by exactly `random_bytes` more, with no extension. A plain word of that length
/// also fits, but notes have extensions.
fn is_random_name(name: &str, prefix: &str, random_bytes: usize) -> bool {
    name.strip_prefix(prefix).is_some_and(|rest| rest.len() == random_bytes && !rest.contains('.'))
}

/// Whether a file is named like one that holds keys or credentials.
pub(super) fn is_key_file(name: &str) -> bool {
    const ENDINGS: [&str; 10] =
        [".pem", ".key", ".p12", ".pfx", ".ppk", ".jks", ".keystore", ".kdbx", ".env", ".tfstate"];
    const NAMES: [&str; 8] =
        ["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "id_ed25519_sk", "credentials", "credentials.json", "netrc"];
    let name = name.to_ascii_lowercase();
    NAMES.contains(&name.as_str()) || ENDINGS.iter().any(|ending| name.ends_with(ending))
}
