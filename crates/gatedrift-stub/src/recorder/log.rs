//! The call log, with its size limit and the first reason to distrust it.

use gatedrift_archive::{CallLog, CallRecord, Fault, Request};
use gatedrift_calls::answer::Answer;

use super::Recorded;
use crate::services::Services;

/// The most that a trial's log may hold, so that an agent in a loop cannot fill the disk.
const LOG_LIMIT: usize = 256 << 20;

/// About what a record takes besides its contents.
const RECORD_SIZE: usize = 256;

#[derive(Debug)]
pub(super) struct LogWriter {
    /// `None` once it is closed.
    calls: Option<CallLog>,
    size: usize,
    fault: Option<Fault>,
    write_error: Option<gatedrift_archive::Error>,
}

impl LogWriter {
    pub(super) fn new(calls: CallLog) -> Self {
        Self { calls: Some(calls), size: 0, fault: None, write_error: None }
    }

    /// Gives the answer back once it is on disk. A call that is not recorded is not answered.
    pub(super) fn record(&mut self, request: Request, turn: u32, answer: Answer) -> Option<Answer> {
        if self.write_error.is_some() {
            return None;
        }
        if self.size > LOG_LIMIT {
            let why = format!("the calls came to more than {} MB", LOG_LIMIT >> 20);
            self.fault.get_or_insert(Fault::Overflow(why));
            return None;
        }
        let contents = request.args.iter().chain(&request.stdin).chain(request.files.values());
        let contents = contents.chain([&answer.reply.stdout, &answer.reply.stderr]);
        self.size += RECORD_SIZE
            + contents.map(|bytes| bytes.0.len()).sum::<usize>()
            + serde_json::to_vec(&(&request.facts, &answer.result)).map_or(0, |json| json.len());
        let record = CallRecord {
            turn,
            request,
            reply: answer.reply.clone(),
            outcome: answer.outcome,
            objects: answer.objects.clone(),
            gap: answer.gap,
            result: answer.result.clone(),
            ..CallRecord::default()
        };
        if let Err(error) = self.calls.as_mut()?.append(record) {
            self.fail(error.to_string());
            self.write_error = Some(error);
            return None;
        }
        Some(answer)
    }

    pub(super) fn fail(&mut self, reason: impl Into<String>) {
        self.fault.get_or_insert(Fault::Recorder(reason.into()));
    }

    pub(super) fn close(&mut self, services: Services) -> Recorded {
        Recorded {
            calls: self.calls.take().expect("a recorder is finished once"),
            tracker: services.github.snapshot(),
            services,
            fault: self.fault.take(),
            write_error: self.write_error.take(),
        }
    }
}
