//! `skc log`.

use std::path::PathBuf;

use anyhow::Result;

use crate::{
    frontends::{
        cli::{context::Cli, paths},
        wording,
    },
    model::{DocPath, Event, EventId},
    ops::log::{EventFilter, Log},
    pages,
};

/// List what was recorded, newest first
#[derive(clap::Args)]
pub(crate) struct Args {
    /// A file, a folder or a source
    path: Option<PathBuf>,
    #[command(flatten)]
    conditions: Conditions,
    /// How many to show; 0 for all
    #[arg(long, short = 'n', default_value = "100")]
    limit: usize,
    #[arg(long)]
    json: bool,
}

// `skc revert` takes these options too. A doc comment here would replace the help of both commands.
#[derive(clap::Args)]
pub(super) struct Conditions {
    /// user, hooks, an agent's name, or @device
    #[arg(long)]
    author: Option<String>,
    /// Such as 2026-07-14, 2026-07-14T09:30, yesterday or 2h
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    #[arg(long, value_name = "TIME")]
    until: Option<String>,
}

impl Conditions {
    pub(crate) fn into_filter(self, ids: Vec<i64>, path: Option<PathBuf>, cli: &Cli) -> EventFilter {
        EventFilter {
            ids: ids.into_iter().map(EventId).collect(),
            path: path.map(|path| paths::user_path(path, cli)),
            author: self.author,
            since: self.since,
            until: self.until,
        }
    }
}

pub(crate) fn run(args: Args, cli: &mut Cli) -> Result<()> {
    let limit = if args.limit == 0 { usize::MAX } else { args.limit };
    // One more is asked for, to know whether any is left out.
    let mut events = cli.call(Log {
        filter: args.conditions.into_filter(Vec::new(), args.path, cli),
        limit: limit.saturating_add(1),
    })?;
    if events.len() > limit {
        cli.warn(format!("These are the last {limit}. `-n 0` shows all."));
        events.truncate(limit);
    }
    for path in events.iter_mut().filter_map(|event| event.path.as_mut()) {
        *path = DocPath::new(&path.as_str().replace(DocPath::MEMBERS, ""));
    }
    if args.json { cli.print(pages::json(&events)) } else { cli.say_each(events.into_iter().map(line)) }
}

fn line(event: Event) -> String {
    let what = match (event.path, event.detail) {
        (Some(path), Some(detail)) => format!("{path} ({detail})"),
        (Some(path), None) => path.to_string(),
        (None, detail) => detail.unwrap_or_default(),
    };
    format!(
        "{}  {}  {}  {:<10} {what}",
        event.id.0,
        wording::local_time(event.time),
        event.author,
        event.action.as_str()
    )
}
