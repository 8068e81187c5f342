//! The list of commands. To add one, write a file with its `Args` and its `run`, then add a `mod` line and a row here.
//!
//! The doc comments on `Args` and its fields are the command's help and its man page.

mod add;
mod alias;
mod ask;
mod backup;
mod brief;
mod cat;
mod completions;
mod convert;
mod crawl;
mod daemon;
mod doctor;
mod export;
mod feedback;
mod forget;
mod graph;
mod hook;
mod integrate;
mod log;
mod ls;
mod man;
mod mcp;
mod me;
mod models;
mod mount;
mod page;
mod patterns;
mod pin;
mod rebuild;
mod remember;
mod remove;
mod resolve;
mod restore;
mod revert;
mod scopes;
mod search;
mod serve;
mod service;
mod setup;
mod share;
mod sources;
mod sql;
mod status;
mod stop;
mod sync;
mod token;
mod touch;
mod trash;
mod unmount;
mod unshare;
mod wait;
mod why;

use anyhow::Result;

use super::context::Cli;

macro_rules! commands {
    ($($name:ident => $module:ident,)*) => {
        #[derive(clap::Subcommand)]
        pub(super) enum Command {
            $($name($module::Args),)*
        }

        impl Command {
            pub(super) fn run(self, cli: &mut Cli) -> Result<()> {
                match self {
                    $(Self::$name(args) => $module::run(args, cli),)*
                }
            }
        }
    };
}

// `skc --help` lists them in this order.
commands! {
    Mount => mount,
    Unmount => unmount,
    Stop => stop,
    Setup => setup,
    Add => add,
    Me => me,
    Remove => remove,
    Crawl => crawl,
    Hook => hook,
    Sources => sources,
    Wait => wait,
    Search => search,
    Ask => ask,
    Models => models,
    Ls => ls,
    Cat => cat,
    Export => export,
    Log => log,
    Revert => revert,
    Forget => forget,
    Backup => backup,
    Share => share,
    Unshare => unshare,
    Sync => sync,
    Status => status,
    Doctor => doctor,
    Brief => brief,
    Remember => remember,
    Pin => pin,
    Feedback => feedback,
    Patterns => patterns,
    Mcp => mcp,
    Serve => serve,
    Token => token,
    Scopes => scopes,
    Integrate => integrate,
    Alias => alias,
    Page => page,
    Resolve => resolve,
    Sql => sql,
    Graph => graph,
    Why => why,
    Rebuild => rebuild,
    Restore => restore,
    Trash => trash,
    Service => service,
    Completions => completions,
    Man => man,
    Daemon => daemon,
    Convert => convert,
    Touch => touch,
}
