//! The command line's one definition.

use std::{net::SocketAddr, path::PathBuf};

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::{formats::Risky, pages::graph};

/// Compiles your notes, documents and conversations into memory, shown as files.
#[derive(Parser)]
#[command(version, after_help = "Exit codes: 0, 1 for no match, 2 for an error.")]
pub struct Args {
    /// The store to use [default: skc under the XDG data folder]
    #[arg(long, global = true, env = "SKC_STORE", value_name = "DIR")]
    pub store: Option<PathBuf>,
    #[command(subcommand)]
    pub command: Command,
}

impl Args {
    /// Options may follow a query, and a word such as `--dry-run` that is no option of `search` is a part of it.
    pub fn read() -> Self {
        Self::try_parse().unwrap_or_else(|_| {
            let lenient = Self::command()
                .mut_subcommand("search", |search| search.mut_arg("text", |text| text.allow_hyphen_values(true)));
            Self::from_arg_matches(&lenient.get_matches()).unwrap_or_else(|error| error.exit())
        })
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Mount the memory on a folder
    Mount {
        dir: PathBuf,
        /// Run the daemon in this process, until it is unmounted or interrupted
        #[arg(long)]
        foreground: bool,
        /// Refuse every write
        #[arg(long)]
        read_only: bool,
    },
    /// Unmount a folder
    #[command(alias = "umount")]
    Unmount { dir: PathBuf },
    /// Stop the daemon, unmounting its folders
    Stop,
    /// Fetch ONNX Runtime and the default embedder
    Setup,
    /// Follow a folder, a file or a web page, and wait until its words can be found
    Add {
        path: PathBuf,
        /// Its name under sources/ [default: the folder's own]
        #[arg(long)]
        name: Option<String>,
        /// It is someone else's word: searched and labelled, but never overruling your own
        #[arg(long)]
        reference: bool,
        /// You wrote its documents, and the files that git says others wrote. Mail, clippings and quotations stay foreign
        #[arg(long, conflicts_with = "reference")]
        own: bool,
    },
    /// Say who you are, so that your lines in chats and minutes, and your commits, count as your word
    Me {
        /// Every name, handle and mail address that you go by. Quote a name of several words [default: show them]
        #[arg(value_name = "NAME|ADDRESS")]
        names: Vec<String>,
        /// Go by git's user.name and user.email again
        #[arg(long, conflicts_with = "names")]
        clear: bool,
    },
    /// Stop following a source. Its files are not touched
    Remove { name: String },
    /// List the links in inbox/ that wait for your approval, or fetch pages
    Crawl {
        #[command(subcommand)]
        action: Option<Crawl>,
    },
    /// Capture one Claude Code hook event, given as JSON on standard input
    Hook,
    /// List the sources, with how much of each is compiled, skipped, stale or offline
    Sources {
        #[arg(long)]
        json: bool,
    },
    /// Wait until everything is compiled and embedded
    Wait {
        /// Wait only until keyword search is whole
        #[arg(long)]
        keywords: bool,
    },
    /// Search the memory
    Search {
        /// Print results.json and not results.md
        #[arg(long)]
        json: bool,
        /// Rerank the best hits, as deep.md does
        #[arg(long)]
        deep: bool,
        /// Show what each signal adds to each hit's score
        #[arg(long)]
        explain: bool,
        /// The query, or - to read it from standard input
        #[arg(required = true)]
        text: Vec<String>,
    },
    /// Answer a question with quotes, or say that it is not known
    Ask {
        /// The question, or - to read it from standard input
        #[arg(required = true)]
        text: Vec<String>,
    },
    /// List the optional models, or add or remove one
    Models {
        #[command(subcommand)]
        action: Option<ModelAction>,
    },
    /// List a folder of the tree, with or without a mount
    Ls { path: Option<PathBuf> },
    /// Print files of the tree, with or without a mount
    Cat {
        #[arg(required = true)]
        paths: Vec<PathBuf>,
    },
    /// Write the generated part of the tree to a folder, as plain files
    Export {
        dir: PathBuf,
        /// Commit them, in a repository that is made if need be
        #[arg(long)]
        git: bool,
        /// Do so again this often while the daemon runs, such as 1h; `never` ends that
        #[arg(long, requires = "git", value_name = "INTERVAL")]
        every: Option<String>,
    },
    /// List what was recorded, newest first
    Log {
        /// A file, a folder or a source
        path: Option<PathBuf>,
        #[command(flatten)]
        filter: EventFilter,
        /// How many to show; 0 for all
        #[arg(long, short = 'n', default_value = "100")]
        limit: usize,
        #[arg(long)]
        json: bool,
    },
    /// Put memory back as it was before some events. Your files are not touched
    #[command(group = clap::ArgGroup::new("events").required(true).multiple(true).args(["ids", "since", "author"]))]
    Revert {
        /// From `skc log`
        ids: Vec<i64>,
        /// Take each event for the whole import that it was a part of
        #[arg(long, requires = "ids")]
        import: bool,
        /// Only events at or below this path
        #[arg(long)]
        path: Option<PathBuf>,
        #[command(flatten)]
        filter: EventFilter,
        /// Show what would be done, and do nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Hide a fact, an entity or a document from every page, search and date
    Forget(Forget),
    /// Write the store into one file, or make a store from one
    Backup {
        #[command(subcommand)]
        action: BackupAction,
    },
    /// Let `skc sync` send the facts of a source, with their quotes. With no source, list what is shared
    Share {
        source: Option<String>,
        /// Send its whole masked text too
        #[arg(long, requires = "source")]
        with_text: bool,
    },
    /// Stop sharing a source. The next sync retracts its facts on other devices
    Unshare { source: String },
    /// Exchange shared facts and decisions with other devices, through a git remote
    Sync {
        /// Any address or path that git can push to
        remote: String,
        /// Show all that would leave, and send nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Show the state of the store, or what became of one file
    Status {
        path: Option<PathBuf>,
        /// Print status.json and not status.md
        #[arg(long, conflicts_with = "path")]
        json: bool,
    },
    /// Check this machine and the store, and say how to mend what is wrong
    Doctor {
        /// Also compare every compiled page with a clean build
        #[arg(long)]
        verify: bool,
    },
    /// Print the brief of the project in this folder, or MEMORY.md if there is none
    Brief {
        /// Another project
        #[arg(long)]
        project: Option<String>,
    },
    /// Save a note into the inbox
    Remember {
        /// The project that it holds for
        #[arg(long)]
        project: Option<String>,
        /// The note, or - to read it from standard input
        #[arg(required = true)]
        text: Vec<String>,
    },
    /// Keep a fact, decision, lesson or task in the brief, and from fading. This also accepts a line of review.md
    Pin {
        /// A prefix of its id; or an entity or a note, for all of its own
        target: String,
        /// Let it fade again
        #[arg(long)]
        remove: bool,
    },
    /// Say that a fact, decision, lesson or task was useful, which makes it new again
    Feedback {
        /// A prefix of its id; or an entity or a note, for all of its own
        target: String,
        /// It was wrong: take it out of pages and answers until it is said again
        #[arg(long)]
        wrong: bool,
    },
    /// Show what recurs in the commands and commits of a period
    Patterns {
        /// Such as "this week", yesterday or 2026-03
        #[arg(default_value = "this week")]
        when: Vec<String>,
    },
    /// Speak the Model Context Protocol on standard input and output
    Mcp {
        /// Who its notes are filed under [default: the client's name]
        #[arg(long)]
        author: Option<String>,
        /// Offer only search, read and list
        #[arg(long)]
        read_only: bool,
    },
    /// Serve read, search and remember over HTTP, to those with a token
    Serve {
        #[arg(long, default_value = "127.0.0.1:7421", value_name = "ADDRESS")]
        listen: SocketAddr,
    },
    /// List the tokens of `skc serve`, or create or revoke one
    Token {
        #[command(subcommand)]
        action: Option<TokenAction>,
    },
    /// Print the instructions, hooks, MCP and sandbox settings that connect an agent
    Integrate {
        agent: Agent,
        /// Merge them into the agent's own files
        #[arg(long)]
        write: bool,
    },
    /// Say that two names are one entity
    Alias {
        /// The name that its page keeps
        name: String,
        /// Its other name
        alias: String,
        /// Part them again, whatever a note says
        #[arg(long)]
        remove: bool,
    },
    /// Settle a dispute
    Resolve {
        /// The fact that is right, or a conflict. Any unique prefix of an id will do
        id: String,
        /// After a conflict: the fact that is right, by its id or its value
        #[arg(conflicts_with_all = ["all", "undo"])]
        fact: Option<String>,
        /// All sides hold
        #[arg(long, conflicts_with = "undo")]
        all: bool,
        /// Open the dispute again
        #[arg(long)]
        undo: bool,
    },
    /// Run one SELECT over the entities, aliases, facts, evidence, conflicts, mentions, documents, items, review and faq
    Sql {
        statement: String,
        /// Print a list of objects, and not tab-separated values
        #[arg(long)]
        json: bool,
    },
    /// Print the entities and what joins them
    Graph {
        #[arg(long, value_enum, default_value = "graphml")]
        format: graph::Format,
    },
    /// List what a compiled page was built from
    Why { path: PathBuf },
    /// Build the index and the pages again from the ledger
    Rebuild,
    /// Bring back an inbox file that was overwritten or deleted. With no path, list the trash
    Restore {
        /// A file, such as inbox/notes.md, or a folder for all that is missing from it
        path: Option<PathBuf>,
        /// List the versions and restore none
        #[arg(long, conflicts_with_all = ["id", "to"])]
        list: bool,
        /// The version, as the list shows it [default: the last]
        #[arg(long, requires = "path")]
        id: Option<i64>,
        /// Restore to another path in the inbox
        #[arg(long, requires = "path", value_name = "PATH")]
        to: Option<PathBuf>,
    },
    /// List the trash, or delete what is in it for good
    Trash {
        /// Only this file or folder, such as inbox/prod.env
        path: Option<PathBuf>,
        /// Delete it. This can't be undone
        #[arg(long, alias = "purge")]
        empty: bool,
        /// Don't ask first
        #[arg(long, requires = "empty")]
        yes: bool,
    },
    /// Mount at every login, as a systemd user service
    Service {
        #[command(subcommand)]
        action: ServiceAction,
    },
    /// Print the completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Write the man pages into a folder, or print the first of them
    Man { dir: Option<PathBuf> },
    /// What a client runs to start the daemon
    #[command(hide = true)]
    Daemon,
    /// What the daemon runs to read a file with a parser that could hang
    #[command(hide = true)]
    Convert { format: Risky },
}

#[derive(Subcommand)]
pub enum ModelAction {
    /// Show each model, and whether this store uses it
    List,
    /// Fetch and build a model if need be, and use it in this store
    Add {
        /// ner, rerank, multilingual, e5, or a BERT on Hugging Face as owner/name
        name: String,
    },
    /// Stop using a model, and delete it from the cache
    Remove { name: String },
}

#[derive(clap::Args)]
pub struct EventFilter {
    /// user, hooks, an agent's name, or @device
    #[arg(long)]
    pub author: Option<String>,
    /// Such as 2026-07-14, 2026-07-14T09:30, yesterday or 2h
    #[arg(long, value_name = "TIME")]
    pub since: Option<String>,
    #[arg(long, value_name = "TIME")]
    pub until: Option<String>,
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("what").required(true).args(["target", "text", "remask", "list"]))]
pub struct Forget {
    /// A prefix of a fact's id, an entity's name, or a path such as inbox/a.md
    pub target: Option<PathBuf>,
    /// Forget these words wherever they stand, or - to read them from standard input
    #[arg(long, value_name = "WORDS")]
    pub text: Option<String>,
    /// Also remove its bytes from the store. This can't be undone
    #[arg(long)]
    pub purge: bool,
    /// Mask all history again by today's rules, and purge what they find
    #[arg(long)]
    pub remask: bool,
    /// Don't ask before a purge
    #[arg(long)]
    pub yes: bool,
    /// Show which files have it, and do nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Bring it back
    #[arg(long, requires = "target", conflicts_with_all = ["purge", "dry_run", "text", "remask", "list"])]
    pub undo: bool,
    /// List what is forgotten
    #[arg(long)]
    pub list: bool,
}

#[derive(Subcommand)]
pub enum BackupAction {
    /// Write all that can't be rebuilt. The store may be in use
    Create { file: PathBuf },
    /// Make the store, which must be new or empty, from a backup
    Restore {
        file: PathBuf,
        /// Sync as the device that the backup came from, which must no longer be in use
        #[arg(long)]
        same_device: bool,
    },
}

#[derive(Subcommand)]
pub enum ServiceAction {
    /// Write the unit, enable it and start it
    Install {
        /// Where to mount [default: ~/memory]
        dir: Option<PathBuf>,
    },
    /// Stop the service and delete its unit
    Uninstall,
}

#[derive(Subcommand)]
pub enum Crawl {
    /// Fetch and follow the links that are waiting
    Approve {
        /// Their addresses or files [default: all]
        links: Vec<String>,
    },
    /// Fetch every followed page now
    Refresh,
}

#[derive(Subcommand)]
pub enum TokenAction {
    /// Print a new token. Its name is the author of what is written with it
    Create {
        name: String,
        #[arg(long)]
        read_only: bool,
    },
    Revoke {
        name: String,
    },
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Agent {
    Claude,
    Codex,
    Cursor,
}
