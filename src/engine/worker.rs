//! The one kind of worker: a queue of jobs with two priorities, and the named threads that take from it.

use std::{
    iter, mem,
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use anyhow::{Context as _, Result};
use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, TryRecvError, select_biased};
use parking_lot::Mutex;

use crate::platform;

/// A waiting urgent job is taken before any bulk job. Within one priority, jobs are taken in order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Priority {
    Urgent,
    Bulk,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Scheduling {
    Normal,
    /// The thread runs only when its core has nothing else to do, and rests while somebody waits for the work.
    WhenIdle,
    /// The thread stands in for one that is [`Self::WhenIdle`] while somebody waits, since a busy machine has no idle core.
    /// The system does not let a thread raise its own priority again.
    WhenAwaited,
}

impl Scheduling {
    /// Bulk work has a thread of each of these kinds for each core.
    pub(crate) fn for_bulk_work(most_cores: usize) -> impl Iterator<Item = Self> {
        (0..cores_up_to(most_cores)).flat_map(|_| [Self::WhenIdle, Self::WhenAwaited])
    }
}

/// Work counts as awaited for this long after somebody has asked how far it is.
const AWAITED_FOR: Duration = Duration::from_secs(1);
/// A thread that rests looks this often whether its turn has come, for as long as there is work.
const REST: Duration = Duration::from_millis(100);

#[derive(Debug, PartialEq)]
pub(crate) enum Next<J> {
    Job(J),
    TimedOut,
    Stopped,
}

pub(crate) struct Worker<J> {
    urgent: (Sender<J>, Receiver<J>),
    bulk: (Sender<J>, Receiver<J>),
    threads: Threads,
}

impl<J> Worker<J> {
    /// Its threads are given this name, which the log and `top -H` show.
    pub(crate) fn new(name: &'static str) -> Self {
        let threads = Threads {
            name,
            stop: Signal::default(),
            retry: Mutex::default(),
            running: Mutex::default(),
            awaited_at: Mutex::default(),
        };
        Self { urgent: crossbeam_channel::unbounded(), bulk: crossbeam_channel::unbounded(), threads }
    }

    pub(crate) fn threads(&self) -> &Threads {
        &self.threads
    }

    pub(crate) fn push(&self, priority: Priority, job: J) {
        let (sender, _) = match priority {
            Priority::Urgent => &self.urgent,
            Priority::Bulk => &self.bulk,
        };
        // The worker holds the receiver too, so this can't fail.
        sender.send(job).ok();
    }

    /// Waits for a job, until `deadline` if there is one.
    pub(crate) fn next(&self, deadline: Option<Instant>) -> Next<J> {
        let timeout = deadline.map_or_else(crossbeam_channel::never, crossbeam_channel::at);
        select_biased! {
            recv(self.threads.stop.raised) -> _ => Next::Stopped,
            recv(self.urgent.1) -> job => job.map_or(Next::Stopped, Next::Job),
            recv(self.bulk.1) -> job => job.map_or(Next::Stopped, Next::Job),
            recv(timeout) -> _ => Next::TimedOut,
        }
    }

    /// A job, if one is waiting.
    pub(crate) fn try_next(&self) -> Option<J> {
        self.urgent.1.try_recv().or_else(|_| self.bulk.1.try_recv()).ok()
    }

    /// Waits as [`Self::next`] does, and then takes all the jobs that are waiting. It gives `None` once it is stopped.
    pub(crate) fn next_batch(&self, deadline: Instant) -> Option<Vec<J>> {
        let first = match self.next(Some(deadline)) {
            Next::Job(job) => job,
            Next::TimedOut => return Some(Vec::new()),
            Next::Stopped => return None,
        };
        // Jobs that arrive from here on are left for the next batch, so that a batch always ends.
        let waiting = self.urgent.1.len() + self.bulk.1.len();
        Some(iter::once(first).chain(iter::from_fn(|| self.try_next()).take(waiting)).collect())
    }

    /// Does one job after another until it is stopped.
    pub(crate) fn for_each(&self, mut work: impl FnMut(J)) {
        while let Next::Job(job) = self.next(None) {
            work(job);
        }
    }

    /// Gives the job back if it is this thread's turn. Otherwise it leaves the job to the others, and rests.
    pub(crate) fn if_turn_of(&self, scheduling: Scheduling, job: J) -> Option<J> {
        if self.threads.is_turn_of(scheduling) {
            return Some(job);
        }
        self.push(Priority::Urgent, job);
        self.threads.sleep(REST);
        None
    }

    /// Like [`Self::for_each`], but after a failure it pauses, for longer each time. [`Threads::retry_now`] ends a pause.
    pub(crate) fn for_each_with_backoff(&self, mut backoff: Backoff, mut work: impl FnMut(J) -> Result<()>) {
        self.for_each(|job| {
            // It is taken before the job, so that a request to retry counts even if it comes before the failure.
            let retry = self.threads.retry.lock().raised.clone();
            if work(job).is_ok() {
                backoff.reset();
                return;
            }
            select_biased! {
                recv(self.threads.stop.raised) -> _ => {}
                recv(retry) -> _ => {}
                default(backoff.next_pause()) => {}
            }
        });
    }

    /// Calls `work` at once and then after each `interval`, until it is stopped.
    pub(crate) fn repeat(&self, interval: Duration, mut work: impl FnMut()) {
        loop {
            work();
            if !self.threads.sleep(interval) {
                return;
            }
        }
    }

    /// Sends an urgent job that carries a way to reply, and waits for the reply. It gives `None` if the worker stops first.
    pub(crate) fn ask<R>(&self, job: impl FnOnce(Sender<R>) -> J) -> Option<R> {
        let (sender, reply) = crossbeam_channel::bounded(1);
        self.push(Priority::Urgent, job(sender));
        select_biased! {
            recv(reply) -> reply => reply.ok(),
            recv(self.threads.stop.raised) -> _ => None,
        }
    }
}

/// The threads of a worker, whatever its jobs are.
pub(crate) struct Threads {
    name: &'static str,
    stop: Signal,
    retry: Mutex<Signal>,
    awaited_at: Mutex<Option<Instant>>,
    /// Each with a channel that closes when the thread ends.
    running: Mutex<Vec<(JoinHandle<()>, Receiver<()>)>>,
}

impl Threads {
    pub(crate) fn spawn(&self, scheduling: Scheduling, body: impl FnOnce() + Send + 'static) -> Result<()> {
        let (open_while_running, ended) = crossbeam_channel::bounded::<()>(0);
        let run = move || {
            let _open_while_running = open_while_running;
            if scheduling == Scheduling::WhenIdle {
                platform::run_only_when_idle();
            }
            body();
        };
        let thread = thread::Builder::new().name(self.name.into()).spawn(run).context("starting a thread")?;
        self.running.lock().push((thread, ended));
        Ok(())
    }

    pub(crate) fn note_awaited(&self) {
        *self.awaited_at.lock() = Some(Instant::now());
    }

    /// Whether a thread of this kind is to work now.
    pub(crate) fn is_turn_of(&self, scheduling: Scheduling) -> bool {
        let is_awaited = self.awaited_at.lock().is_some_and(|at| at.elapsed() < AWAITED_FOR);
        scheduling != if is_awaited { Scheduling::WhenIdle } else { Scheduling::WhenAwaited }
    }

    pub(crate) fn has_started(&self) -> bool {
        !self.running.lock().is_empty()
    }

    /// Ends the pause after a failure, because its cause may be gone.
    pub(crate) fn retry_now(&self) {
        mem::take(&mut *self.retry.lock()).raise();
    }

    /// Gives false, at once, if the threads are stopped meanwhile.
    pub(crate) fn sleep(&self, duration: Duration) -> bool {
        self.stop.raised.recv_timeout(duration) == Err(RecvTimeoutError::Timeout)
    }

    /// Tells the threads to end after the job in hand. Jobs that are still waiting are dropped.
    pub(crate) fn stop(&self) {
        self.stop.raise();
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.stop.raised.try_recv() == Err(TryRecvError::Disconnected)
    }

    /// Waits for the threads to end. One that is still busy at `deadline` is left to end with the process.
    pub(crate) fn join(&self, deadline: Option<Instant>) {
        let running = mem::take(&mut *self.running.lock());
        for (thread, ended) in running {
            if deadline.is_some_and(|deadline| ended.recv_deadline(deadline) == Err(RecvTimeoutError::Timeout)) {
                tracing::info!("the {} thread is still busy, and is not waited for", self.name);
            } else if thread.join().is_err() {
                tracing::error!("the {} thread ended with a panic", self.name);
            }
        }
    }
}

/// Wakes any number of threads at once, by closing a channel that nothing is ever sent on.
struct Signal {
    sender: Mutex<Option<Sender<()>>>,
    raised: Receiver<()>,
}

impl Default for Signal {
    fn default() -> Self {
        let (sender, raised) = crossbeam_channel::bounded(1);
        Self { sender: Mutex::new(Some(sender)), raised }
    }
}

impl Signal {
    fn raise(&self) {
        self.sender.lock().take();
    }
}

/// Pauses that double after each failure, up to a limit.
pub(crate) struct Backoff {
    builder: ExponentialBuilder,
    pauses: ExponentialBackoff,
}

impl Backoff {
    pub(crate) fn new(first: Duration, longest: Duration) -> Self {
        let builder = ExponentialBuilder::new().with_min_delay(first).with_max_delay(longest).without_max_times();
        Self { builder, pauses: builder.build() }
    }

    pub(crate) fn next_pause(&mut self) -> Duration {
        self.pauses.next().expect("there is no limit on the number of pauses")
    }

    pub(crate) fn reset(&mut self) {
        self.pauses = self.builder.build();
    }
}

/// How many threads a worker gets that should use every core.
pub(crate) fn cores_up_to(most: usize) -> usize {
    thread::available_parallelism().map_or(1, usize::from).min(most)
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    const AN_HOUR: Duration = Duration::from_secs(3600);

    #[test]
    fn urgent_jobs_come_first_and_a_stop_comes_before_both() {
        let worker = Worker::new("test");
        for (priority, job) in [(Priority::Bulk, 1), (Priority::Urgent, 2), (Priority::Bulk, 3), (Priority::Urgent, 4)]
        {
            worker.push(priority, job);
        }
        assert_eq!(worker.next_batch(Instant::now()), Some(vec![2, 4, 1, 3]));
        assert_eq!(worker.next(Some(Instant::now())), Next::TimedOut);

        worker.push(Priority::Urgent, 5);
        worker.threads().stop();
        assert_eq!(worker.next(None), Next::Stopped);
        assert_eq!(worker.ask(|_reply: Sender<()>| 6), None);
    }

    #[test]
    fn a_pause_after_a_failure_ends_with_a_retry_or_a_stop() {
        let worker = Arc::new(Worker::<Sender<String>>::new("failing"));
        let own = worker.clone();
        let fail = |reply: Sender<String>| {
            reply.send(thread::current().name().unwrap().to_owned()).unwrap();
            anyhow::bail!("it always fails")
        };
        let body = move || own.for_each_with_backoff(Backoff::new(AN_HOUR, AN_HOUR), fail);
        worker.threads().spawn(Scheduling::Normal, body).unwrap();

        assert_eq!(worker.ask(|reply| reply).unwrap(), "failing");
        worker.threads().retry_now();
        assert!(worker.ask(|reply| reply).is_some());
        worker.threads().stop();
        worker.threads().join(None);
        assert_eq!(Arc::strong_count(&worker), 1, "the thread has ended");
    }

    #[test]
    fn pauses_double_up_to_their_limit_and_start_again_after_a_success() {
        let mut backoff = Backoff::new(Duration::from_secs(1), Duration::from_secs(5));
        assert_eq!([(); 5].map(|()| backoff.next_pause().as_secs()), [1, 2, 4, 5, 5]);
        backoff.reset();
        assert_eq!(backoff.next_pause().as_secs(), 1);
    }
}
