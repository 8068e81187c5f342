//! Which files are passed over, and why.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

/// Marks a folder that `skc export` wrote.
pub(crate) const EXPORT_MANIFEST: &str = ".skc-export";

/// In rising order of precedence.
const RULES_FILES: [&str; 3] = [".git/info/exclude", ".gitignore", ".skcignore"];

/// Whether a change to this file can change what counts in its folder.
pub(crate) fn is_rules_file(name: &str) -> bool {
    [".gitignore", ".skcignore", EXPORT_MANIFEST].contains(&name)
}

/// The ignore files in force in one folder, outermost first.
#[derive(Clone, Default)]
pub(super) struct Rules(Vec<Arc<Gitignore>>);

impl Rules {
    /// What a git repository around `root` says. If it ignores `root` itself, the user's choice of it overrules git.
    pub(crate) fn above(root: &Path) -> Self {
        let Some(depth) = root.ancestors().position(|folder| folder.join(".git").exists()) else {
            return Self::default();
        };
        let folders: Vec<&Path> = root.ancestors().take(depth + 1).collect();
        let mut rules = Self(vec![Arc::new(GitignoreBuilder::new(folders[depth]).build_global().0)]);
        for pair in folders.windows(2).rev() {
            rules = rules.entering(pair[1]);
            if rules.ignored_by(pair[0], true).is_some() {
                return Self::default();
            }
        }
        rules
    }

    pub(crate) fn entering(&self, folder: &Path) -> Self {
        let files = RULES_FILES.iter().map(|name| folder.join(name)).filter(|file| file.is_file());
        let added = files.map(|file| {
            let mut builder = GitignoreBuilder::new(folder);
            // A pattern that can't be read matches nothing, as in git, and the others still hold.
            builder.add(file);
            Arc::new(builder.build().unwrap_or_else(|_| Gitignore::empty()))
        });
        Self(self.0.iter().cloned().chain(added).collect())
    }

    pub(crate) fn passes_over(&self, path: &Path, name: &str, is_folder: bool) -> Option<String> {
        if name.starts_with('.') {
            return Some("it is hidden".into());
        }
        if !is_folder && is_temporary(name) {
            return Some("it is named like a temporary file".into());
        }
        if is_folder && (path.ends_with("logseq/bak") || path.ends_with("logseq/version-files")) {
            return Some("it holds Logseq's old copies of pages".into());
        }
        self.ignored_by(path, is_folder).map(|(pattern, file)| format!("`{pattern}` in {} names it", file.display()))
    }

    fn ignored_by(&self, path: &Path, is_folder: bool) -> Option<(String, PathBuf)> {
        let verdict =
            self.0.iter().rev().map(|rules| rules.matched(path, is_folder)).find(|verdict| !verdict.is_none())?;
        let glob = verdict.inner().filter(|_| verdict.is_ignore())?;
        Some((glob.original().to_owned(), glob.from()?.to_owned()))
    }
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
    let random_after = |prefix, length| {
        name.strip_prefix(prefix).is_some_and(|rest: &str| rest.len() == length && !rest.contains('.'))
    };
    ENDINGS.iter().any(|ending| name.ends_with(ending))
        // `note.md.tmp.4821`, but not `about.tmp.md`
        || name.rsplit_once(".tmp").is_some_and(|(_, rest)| rest.contains(|c: char| c.is_ascii_digit()) && !rest.ends_with(".md"))
        || (name.starts_with('#') && name.ends_with('#'))
        || name.starts_with("~$")
        // vim's test of a folder, `sed -i`, and Python's `tempfile`
        || name == "4913"
        || random_after("sed", 6)
        || random_after("tmp", 8)
}

pub(super) fn is_key_file(name: &str) -> bool {
    const ENDINGS: [&str; 10] =
        [".pem", ".key", ".p12", ".pfx", ".ppk", ".jks", ".keystore", ".kdbx", ".env", ".tfstate"];
    const NAMES: [&str; 8] =
        ["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "id_ed25519_sk", "credentials", "credentials.json", "netrc"];
    let name = name.to_ascii_lowercase();
    NAMES.contains(&name.as_str()) || ENDINGS.iter().any(|ending| name.ends_with(ending))
}
