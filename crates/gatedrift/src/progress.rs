//! What a running campaign shows on stderr: a live bar on a terminal, and plain lines elsewhere.

use std::io::{self, IsTerminal};
use std::time::Duration;

use gatedrift_archive::TrialId;
use gatedrift_assess::{Standing, Status};
use gatedrift_report::InWords;
use gatedrift_run::RunEvent;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::output;

#[derive(Default)]
pub(crate) struct Progress {
    bar: Option<ProgressBar>,
    planned: usize,
    done: usize,
    running: usize,
    usd: Option<f64>,
}

impl Progress {
    pub(crate) fn show(&mut self, event: RunEvent) {
        match event {
            RunEvent::Began { planned, kept } => {
                if self.planned > 0 {
                    self.line(
                        "another model answers now, so the trials that were reused run again",
                    );
                } else {
                    if kept > 0 {
                        self.line(&format!(
                            "{kept} of {planned} trials are in the archive already"
                        ));
                    }
                    let template = "{bar:30} {pos}/{len} trials, {msg} [{elapsed}]";
                    self.bar = live_bar(ProgressBar::new(planned as u64), template);
                }
                (self.planned, self.done) = (planned, kept);
            }
            RunEvent::Launched => self.running += 1,
            RunEvent::Landed { trial, standing, again } => self.landed(trial, standing, again),
            RunEvent::Skipped { trials, why } => {
                self.done += trials;
                self.line(&format!("{} not run: {why}", output::count(trials, "trial")));
            }
            RunEvent::Stopping => {
                self.line("ending the trials in flight; press Ctrl-C again to kill them")
            }
        }
        if let Some(bar) = &self.bar {
            let spent = self.usd.map(|usd| format!(", ${usd:.2} so far")).unwrap_or_default();
            bar.set_position(self.done as u64);
            bar.set_message(format!("{} running{spent}", self.running));
        }
    }

    fn landed(&mut self, trial: &TrialId, standing: &Standing, again: bool) {
        self.running -= 1;
        self.done += usize::from(!again);
        if let Some(Some(cost)) = standing.costs.last() {
            *self.usd.get_or_insert(0.0) += cost;
        }
        let is_unremarkable = standing.status == Status::Valid && standing.failed.is_empty();
        if is_unremarkable && self.bar.is_some() {
            return;
        }
        let mut line = format!("[{}/{}] {trial}: {}", self.done, self.planned, standing.status);
        line.extend(
            standing.reason.iter().map(|why| format!(" ({})", why.words().replace('\n', " "))),
        );
        if !standing.failed.is_empty() {
            line += &format!(", failed {}", standing.failed.join(", "));
        }
        self.line(&if again { line + "; will retry" } else { line });
    }

    fn line(&self, text: &str) {
        match &self.bar {
            Some(bar) => bar.suspend(|| output::note(text)),
            None => output::note(text),
        }
    }
}

/// Counts the fixtures' files while a campaign is planned.
pub(crate) fn reading() -> ProgressBar {
    let template = "{spinner} preparing: {human_pos} files read [{elapsed}]";
    live_bar(ProgressBar::new_spinner(), template).unwrap_or_else(ProgressBar::hidden)
}

/// `None` where a bar cannot be redrawn, or logs would tear it.
pub(crate) fn live_bar(bar: ProgressBar, template: &str) -> Option<ProgressBar> {
    if !io::stderr().is_terminal() || tracing::dispatcher::has_been_set() {
        return None;
    }
    let bar = bar.with_style(ProgressStyle::with_template(template).ok()?);
    let bar = bar.with_finish(ProgressFinish::AndClear);
    bar.enable_steady_tick(Duration::from_millis(500));
    (!bar.is_hidden()).then_some(bar)
}
