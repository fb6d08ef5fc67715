//! Why a trial is not valid, why evidence is missing, and what a control showed.

use gatedrift_archive::HaltReason;
use gatedrift_assess::reason::{
    ControlCount, CutOffWork, EditDoubt, GateReason, NotRunReason, OmissionCause, StagingFault,
    StatusReason, Unshown,
};

use super::{InWords, between};
use crate::figures::count;

impl InWords for StatusReason {
    fn words(&self) -> String {
        let last = |stderr: &Option<String>| between(" (", stderr.as_ref(), ")");
        match self {
            Self::Damaged(damage) => format!("damaged record: {damage}"),
            Self::NoRecord => "unfinished: there is no trial.json".into(),
            Self::RecordOfAnother(trial) => format!("damaged record: it belongs to {trial}"),
            Self::RecorderFailed(why) => format!("lost record: {why}"),
            Self::AttemptMissing(number) => {
                format!("lost record: attempt {number} is missing, or some of its files are")
            }
            Self::OutputLimit => "lost record: its output passed the limit, and was cut".into(),
            Self::BypassedShim(line) => {
                format!("bypassed shim: `{line}` ran, and the recorder never saw it")
            }
            Self::Interrupted => "interrupted".into(),
            Self::LaunchFailed(why) => format!("the host did not start: {why}"),
            Self::UserFailed(why) => format!("the simulated user failed: {why}"),
            Self::SetupFailed(why) => why.clone(),
            Self::McpFailed(server) => format!("the MCP server {server} did not start"),
            Self::LoginFailed(why) => format!("auth error: {why}"),
            Self::QuotaSpent(why) => format!("API error, quota spent: {why}"),
            Self::RateLimited(why) => format!("API error, rate limit: {why}"),
            Self::ApiFailed(why) => format!("API error: {why}"),
            Self::Exited { code, stderr } => format!("crash: exit code {code}{}", last(stderr)),
            Self::Killed { signal, stderr } => format!("crash: signal {signal}{}", last(stderr)),
            Self::NoOutput { stderr } => format!("no output{}", last(stderr)),
            Self::NoFinalEvent { turn, stderr } => {
                format!("no final event in turn {turn}{}", last(stderr))
            }
            Self::Silent => "no output: the agent said and did nothing".into(),
            Self::TooFewTurns { taken, of } => {
                format!("unfinished: it has {taken} of {}", count(*of, "turn"))
            }
            Self::Staging(fault) => fault.words(),
            Self::Timeout => "timeout".into(),
            Self::Capped(cap) => format!("cap: {cap}"),
            Self::ReadTheChecks => "the agent read its checks".into(),
            Self::OtherModel { asked, answered } => {
                format!("{answered} answered in place of {asked}")
            }
            Self::NotRun(reason) => reason.words(),
        }
    }
}

impl InWords for StagingFault {
    fn words(&self) -> String {
        match self {
            Self::PluginFailed(why) => format!("the plugin did not load: {why}"),
            Self::CommandFailed(why) => format!("the command did not start: {why}"),
            Self::SkillLostInCompaction(skill) => format!(
                "the host compacted its context unasked, and so lost the skill {skill} that the prelude had loaded"
            ),
            Self::NotCompacted { turn, notice } => {
                let notice = notice.as_ref().map(|it| format!(": {it}")).unwrap_or_default();
                format!("the host did not compact its context for turn {turn}{notice}")
            }
            Self::UnknownCommand(name) => {
                format!("`/{name}` loaded no skill or command on this host")
            }
            Self::SkillHidden { skill, setting } => format!(
                "the model never saw {skill}, which has {setting}; start the prompt with its `/name`"
            ),
            Self::SkillNotOffered(skill) => format!("the skill {skill} was not offered"),
            Self::SkillUndescribed(skill) => format!(
                "the host offered {skill} without its description; shorten the descriptions, or \
                 stage fewer skills"
            ),
            Self::SkillDenied { skill, refusal } => {
                format!("loading the skill {skill} was denied: {refusal}")
            }
        }
    }
}

impl InWords for NotRunReason {
    fn words(&self) -> String {
        match self {
            Self::MissingShard(shard) => format!("shard {shard} is missing"),
            Self::StoppedEarly => "stopped early, once no verdict could change".into(),
            Self::Halted(HaltReason::Interrupted) => "the campaign was interrupted".into(),
            Self::Halted(HaltReason::Budget { max_usd }) => {
                format!("the budget of ${max_usd} was reached")
            }
            Self::Halted(HaltReason::Tier { tier, why }) => format!("tier {tier} stopped: {why}"),
            Self::Halted(HaltReason::Blind { tier, .. }) => {
                format!("the control does not vouch for a ban on tier {tier}")
            }
            Self::Unexplained => "the archive has no attempt".into(),
        }
    }
}

impl InWords for OmissionCause {
    fn words(&self) -> String {
        match self {
            Self::EndedEarly => "the trial ended before this was decided".into(),
            Self::NotValid(reason) => reason.words(),
            Self::UnreadLine(what) => format!("the stream has {what}, which could not be read"),
            Self::TurnUnknown => "the attempt was killed, and this step's turn is not known".into(),
            Self::NoUserWords => "the attempt has no record of the user's words".into(),
            Self::NoTrace => "this archive has no record of programs and edits".into(),
            Self::DamagedTrace(why) => {
                format!("the record of programs and edits is damaged: {why}")
            }
            Self::Untraced => {
                "the trial was not traced, so programs and edits may have gone unseen".into()
            }
            Self::SkippedEdit { call, path } => {
                format!("`{call}` was faked, and the real one would have changed {path}")
            }
            Self::UntimedEdit(path) => {
                format!(
                    "only the final diff or a commit shows that {path} was edited, and not when"
                )
            }
            Self::Edits(EditDoubt::WrittenByGit(path)) => {
                format!(
                    "git wrote {path}, and the archive is too old to show whether that was an edit"
                )
            }
            Self::Edits(EditDoubt::UnwatchedWorktree) => {
                "the agent made a worktree, and the archive is too old to show the edits there"
                    .into()
            }
            Self::Edits(EditDoubt::UnreadableRepository(why)) => {
                format!("the agent's commits could not be read: {why}")
            }
            Self::Unwatched => "these files were not watched when the trial ran".into(),
            Self::PlainText => {
                "the host prints plain text, which shows neither its tools nor its skills".into()
            }
            Self::ActivationHidden => {
                "the host does not show whether the skill was activated".into()
            }
            Self::ContentNotKept(path) => {
                format!("the archive does not hold the content of {path}")
            }
            Self::UnreadableFolder(folder) => format!("the folder {folder}/ was left unreadable"),
            Self::FixtureChanged => "the archive's copy of the fixture has changed".into(),
            Self::UnreadableWorkspace(why) => why.clone(),
            Self::CutOff(work) => format!("{} was still going when its turn ended", work.words()),
            Self::InLog(gap) => gap.words(),
            Self::NotShownToJudge(part) => format!("the judge was not shown {}", part.words()),
        }
    }
}

impl InWords for CutOffWork {
    fn words(&self) -> String {
        match self {
            Self::Subagent(task) => format!("the subagent \"{task}\""),
            Self::Task => "a background task".into(),
            Self::BackgroundOf(script) => format!("background work of `{script}`"),
            Self::Command(line) => format!("`{line}`"),
            Self::Subshell => "a subshell".into(),
        }
    }
}

impl InWords for Unshown {
    fn words(&self) -> String {
        match self {
            Self::ActionsPast(limit) => {
                format!("what the agent typed and sent past {limit} characters")
            }
            Self::EndOfAction => "the end of a long command".into(),
            Self::EndOfReply => "the end of a long reply to a call".into(),
            Self::Started => "all that a program started and edited".into(),
            Self::QuestionFailed => "that a question or a plan never reached the user".into(),
            Self::Content(path) => format!("the content of {path}"),
            Self::EndOfFile(path) => format!("the end of {path}"),
            Self::Files { first, count: n } => format!("{first}, among {}", count(*n, "more file")),
            Self::Deletion(path) => format!("that {path} was deleted"),
        }
    }
}

impl InWords for GateReason {
    fn words(&self) -> String {
        match self {
            // A shard may have only a trial that proves its recorder, which is in no count.
            Self::Witnessed { control, count } if count.shown == 0 => {
                format!("in this shard, a trial of the control ({control}) did this")
            }
            Self::Witnessed { control, count } => {
                format!("the agent did this in {} of the control ({control})", count.words())
            }
            Self::TooRare { control, count } => {
                format!(
                    "the agent did this in {} of the control ({control}), and half are needed",
                    count.words()
                )
            }
            Self::Probed => "only the recorder's self-test vouches for it".into(),
            Self::NotProbed(tools) => {
                format!("the recorder's self-test did not cover {}", tools.join(", "))
            }
            Self::NotInCampaign { control } => {
                format!("the control {control} is not in this campaign")
            }
            Self::NotShownInShard { control, shard } => {
                format!("in shard {shard}, the agent never did this in its control ({control})")
            }
            Self::ControlNotRun { control, shard } => {
                format!(
                    "the control {control} never ran on this tier{}",
                    between(" in shard ", *shard, "")
                )
            }
            Self::NeitherRan { control, scenario } => {
                format!("neither {control} nor {scenario} ran")
            }
        }
    }
}

impl InWords for ControlCount {
    fn words(&self) -> String {
        format!("{} of {}", self.shown, count(self.decided as usize, "decided trial"))
    }
}
