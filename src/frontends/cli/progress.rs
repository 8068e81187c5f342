//! Shows long work with a bar on standard error, when that is a terminal.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::inference::Download;

const FRAME: Duration = Duration::from_millis(100);

pub(crate) fn while_doing<T>(what: &'static str, work: impl FnOnce() -> T) -> T {
    let spinner = ProgressBar::new_spinner().with_message(what).with_finish(ProgressFinish::AndClear);
    spinner.enable_steady_tick(FRAME);
    work()
}

/// `work` is given a function to report its downloads to.
pub(crate) fn while_fetching<T>(work: impl FnOnce(&dyn Fn(Download)) -> T) -> T {
    let bar = bar("{bytes}/{total_bytes}").with_message("Checking");
    bar.enable_steady_tick(FRAME);
    work(&|download| {
        bar.set_message(format!("Fetching {}", download.what));
        bar.set_length(download.total);
        bar.set_position(download.bytes);
    })
}

/// A bar that counts things. It is cleared when it is dropped.
pub(crate) fn counter() -> ProgressBar {
    bar("{human_pos}/{human_len}")
}

fn bar(amount: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(&format!("{{spinner}} {{msg}} {{wide_bar}} {amount} {{elapsed}}"));
    ProgressBar::new(1).with_style(style.expect("the template is a constant")).with_finish(ProgressFinish::AndClear)
}
