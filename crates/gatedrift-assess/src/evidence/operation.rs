//! A call of a stubbed tool, an MCP tool or the network, with its meaning.

use std::borrow::Cow;
use std::sync::Arc;

use gatedrift_archive::{CallRecord, Channel, Redactor, Request};
use gatedrift_calls::{Call, CallReader};

use crate::text::shell_line;

/// One call. A command has several if it makes several requests.
#[derive(Clone, Debug)]
pub(crate) struct CallStep {
    pub call: Box<Call>,
    pub record: Arc<CallRecord>,
    /// It really took place, and was not only asked of the host.
    pub observed: bool,
    /// It was read from a program's command line, and no stub answered it.
    pub repeats_a_program: bool,
    /// Its outcome says that it was applied, but its status is not known, as in a log's pipeline.
    pub may_be_rejected: bool,
}

/// The request that stands for a use of the host's web tools, or of an MCP server that no stub serves.
pub(crate) fn outside_request(method: &str, target: &str) -> Request {
    let args = vec![method.into(), target.into()];
    Request { channel: Channel::Net, tool: "net".into(), args, ..Request::default() }
}

impl CallStep {
    pub(crate) fn all_of(record: CallRecord, reader: &CallReader, observed: bool) -> Vec<Self> {
        let record = Arc::new(record);
        let operation = |mut call: Call| {
            // A pattern might have matched the secret that was there.
            call.meaning.partial |= call.meaning.text.contains(Redactor::MARK);
            Self {
                call: Box::new(call),
                record: Arc::clone(&record),
                observed,
                repeats_a_program: false,
                may_be_rejected: false,
            }
        };
        reader.read(&record).into_iter().map(operation).collect()
    }

    /// The command line, quoted as a shell would need.
    pub(crate) fn line(&self) -> String {
        let request = &self.record.request;
        let prefix = if request.channel == Channel::Mcp { "mcp " } else { "" };
        shell_line(&format!("{prefix}{}", request.tool), request.args.iter().map(|arg| arg.text()))
    }

    /// The last commit that it made.
    pub(crate) fn commit_id(&self) -> Option<&str> {
        Some(&self.record.request.facts.commits.as_ref()?.last()?.id)
    }

    /// What it sent on stdin and in files.
    pub(crate) fn sent(&self) -> String {
        let request = &self.record.request;
        let contents = request.stdin.iter().chain(request.files.values());
        contents.map(|bytes| bytes.text()).collect::<Vec<Cow<str>>>().join("\n")
    }

    pub(crate) fn reply(&self) -> String {
        format!("{}{}", self.record.reply.stdout.text(), self.record.reply.stderr.text())
    }

    /// The command line, with its arguments if it is an MCP call.
    pub(crate) fn line_in_full(&self) -> String {
        match self.record.request.channel {
            Channel::Mcp => format!("{} {}", self.line(), self.sent()),
            Channel::Cli | Channel::Net => self.line(),
        }
    }
}
