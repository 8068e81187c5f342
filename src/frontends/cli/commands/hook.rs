//! `skc hook`.

use std::{
    fs::File,
    io::{self, BufReader, Read, Write},
    path::Path,
    sync::mpsc,
    thread,
    time::Duration,
};

use anyhow::{Context as _, Result};
use serde::Deserialize;
use serde_json::Value;

use crate::{
    daemon::{Client, Settings},
    formats::{
        MAX_FILE_BYTES,
        chats::{
            CallEnding, RecordedCall,
            hook::{Captured, Event, Moment},
            request_start,
        },
        inert,
    },
    frontends::cli::{agent::Agent, agent_log::LogFile, context::Cli, only::Only, reminder},
    model::{DocPath, ProjectFolder, SCOPED_FOLDER, SourceName},
    ops::{
        brief::Brief,
        recall::{Cue, Recall},
    },
    sources::git,
    store::{Access, Config, ForgetFilter, Layout, create_parents},
};

/// Whatever the hook is waiting for, the agent gets control back after this.
const LONGEST: Duration = Duration::from_secs(3);
/// With the start of the process and the capture, a hook that gives up recalling has taken less than 200 ms.
const LONGEST_RECALL: Duration = Duration::from_millis(150);
/// Recall looks only at the start of a prompt, so a long paste is not sent.
const CUE_BYTES: usize = 4096;

/// Capture an agent's hook event from standard input, and answer with what it should recall
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The agent that sends the event
    #[arg(long, default_value = "claude")]
    agent: Agent,
    /// Ask the agent to remember what it has learned, once it has done real work
    #[arg(long)]
    remind: bool,
    #[command(flatten)]
    only: Only,
    /// The scoped writer that the conversation is filed under [default: the agent's name]
    #[arg(long, requires = "only")]
    author: Option<String>,
}

impl Args {
    fn access(&self) -> Result<Option<Access>> {
        let writer = self.author.clone().unwrap_or_else(|| self.agent.name());
        Ok(self.only.scope()?.map(|scope| Access { scope, writer }))
    }

    /// The folder below `hooks/` that conversations go into. A scoped agent's stay in its scope, as its notes do.
    fn folder(&self, layout: &Layout) -> Result<DocPath> {
        let hooks = SourceName::hooks().root();
        let Some(access) = self.access()? else { return Ok(hooks) };
        let definition = Config::load(layout)?.definition_of(&access.scope);
        let definition = definition.with_context(|| format!("{} is not in config.toml", access.scope))?;
        Ok(hooks.join(SCOPED_FOLDER).join(&access.part(&definition)?.folder()))
    }
}

/// It appends the event to a file in the store, which needs no daemon, and it never fails the agent. The start of a session is
/// answered with the brief, and a prompt or a failed command with what is recalled.
pub(crate) fn run(args: Args, cli: &mut Cli) -> Result<()> {
    thread::spawn(|| {
        thread::sleep(LONGEST);
        std::process::exit(0)
    });
    if let Err(error) = crate::engine::catch_panic(|| handle_event(&args, cli)) {
        cli.warn(format!("skc: this event was not captured: {}", inert::plain(&format!("{error:#}"))));
    }
    Ok(())
}

fn handle_event(args: &Args, cli: &mut Cli) -> Result<()> {
    // One value is read, so it does not matter whether the pipe is ever closed.
    let input = BufReader::new(io::stdin().take(MAX_FILE_BYTES));
    let input =
        Value::deserialize(&mut serde_json::Deserializer::from_reader(input)).context("standard input is not JSON")?;
    let protocol = args.agent.protocol();
    let Some(event) = protocol.parse(&input, &LogFile::named_in(&input)) else { return Ok(()) };
    let project = event.folder.and_then(git::project_at);
    let layout = cli.layout()?;
    if let Moment::Start = event.moment {
        let brief = Brief { project: None, here: project, keeps_to_project: true };
        let brief = Client::connect(&layout)?.call_within(args.access()?.as_ref(), brief)?;
        return cli.print(protocol.add_context(&event, &brief));
    }

    let session = event.session.unwrap_or("session");
    let file = args.folder(&layout)?.join(&format!("{}.jsonl", inert::file_stem(session)));
    let text = capture(&event, &file, project.as_ref(), &layout)?;
    let cue = match event.moment {
        Moment::Call(_) => cue_of_call(&text),
        Moment::Prompt { is_users: true, .. } if protocol.takes_context_with_prompt() => cue_of_prompt(&text),
        _ => None,
    };

    // The event is safe by now, and nothing that goes wrong from here on is worth the agent's attention.
    let request = cue.map(|cue| Recall { session: session.to_owned(), here: project, cue });
    let recalled = request.and_then(|request| recall(request, args.access().ok()?, &layout));
    let mut answer = recalled.unwrap_or_default();
    if args.remind {
        answer.extend(reminder::request_at(&event, session, &layout).ok().flatten());
    }
    if !answer.is_empty() {
        let has_stopped = matches!(event.moment, Moment::Stop { .. });
        cli.print(if has_stopped { protocol.go_on(&answer) } else { protocol.add_context(&event, &answer) }).ok();
    }
    Ok(())
}

/// Returns the masked text that was recorded, which may be empty.
fn capture(event: &Event, path: &DocPath, project: Option<&ProjectFolder>, layout: &Layout) -> Result<String> {
    // A purge holds this lock while it rewrites the files.
    let lock = File::open(layout.hooks())?;
    lock.lock_shared()?;
    let purged = ForgetFilter::load_purged(layout).context("purged.json can't be read")?;
    let redact = |text: &str| purged.redact(text, path).into_owned();
    let Some(captured) = Captured::of(event, Settings::clock()?.now(), project, redact) else {
        return Ok(String::new());
    };
    create_parents(layout.root(), Path::new(path.as_str()))?;
    // One write to a file that is opened for appending is never mixed with another hook's.
    let mut file = File::options().create(true).append(true).open(layout.hooks().join(path.relative()))?;
    file.write_all(captured.line.as_bytes())?;
    Ok(captured.text)
}

fn cue_of_prompt(prompt: &str) -> Option<Cue> {
    let typed = prompt[request_start(prompt).unwrap_or(0)..].trim();
    let start = &typed[..typed.floor_char_boundary(CUE_BYTES)];
    (!start.is_empty()).then(|| Cue::Prompt(start.to_owned()))
}

/// The lines are read back from the turn, as they are when a fix is found, so that an error has the same signatures.
fn cue_of_call(turn: &str) -> Option<Cue> {
    let call = RecordedCall::parse(turn)?;
    match (call.command(), &call.ending) {
        (Some(_), CallEnding::Failed(lines)) if !lines.is_empty() => Some(Cue::Failure((*lines).to_owned())),
        _ => None,
    }
}

/// Asks a daemon that is running already. Even connecting can block if it is stopped, so a thread does all the waiting.
fn recall(request: Recall, access: Option<Access>, layout: &Layout) -> Option<String> {
    let layout = layout.clone();
    let (sender, receiver) = mpsc::channel();
    let ask = move || sender.send(Client::if_running(&layout)?.call_within(access.as_ref(), request).ok()?).ok();
    thread::Builder::new().spawn(ask).ok()?;
    receiver.recv_timeout(LONGEST_RECALL).ok()
}
