//! The tier that plays a sample, and the scenario that it is given.

use std::env;

use gatedrift_archive::{HostName, names_a_secret};
use gatedrift_host::Settings;
use gatedrift_spec::{Control, Place, Scenario, ScriptedSample, ScriptedTurn, Tier};
use serde_json::json;

/// The script travels in the scenario's variables, and not in the tier's command. The fence shows a
/// command each file that it names, and a sample may have been written by a model.
const SCRIPT: &str = "GATEDRIFT_SAMPLE";
const TOOL_EVENTS: &str = "GATEDRIFT_SAMPLE_EVENTS";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Player {
    PlainText,
    /// It prints Claude Code's stream, which can show the use of a host's tools.
    Stream,
}

impl Player {
    pub(super) const ALL: [Self; 2] = [Self::PlainText, Self::Stream];

    /// It has the name of the first of the user's `tiers`, so that advice on mounts is right.
    pub(super) fn tier(self, tiers: &[Tier], place: &Place) -> Tier {
        let (format, script) = match self {
            Self::PlainText => (HostName::Command, include_str!("plain_text.sh")),
            Self::Stream => (HostName::Claude, include_str!("stream.sh")),
        };
        let set = tiers.iter().rev().flat_map(|tier| tier.env.clone());
        let passed = tiers.iter().flat_map(Tier::passed_settings);
        // On one line, so that bash numbers the sample's own lines from 1.
        let script =
            Vec::from_iter(script.lines().filter(|it| !it.is_empty() && !it.starts_with('#')));
        Tier {
            name: tiers.first().map_or("samples".into(), |tier| tier.name.clone()),
            host: HostName::Command,
            format,
            program: Some("bash".into()),
            settings: Settings {
                args: vec!["-c".into(), script.join("; "), "sample".into()],
                ..Settings::default()
            },
            answers_as: Vec::new(),
            files: Vec::new(),
            mounts: tiers.iter().flat_map(|tier| tier.mounts.clone()).collect(),
            env: set.filter(|(name, _)| !names_a_secret(name)).collect(),
            pass_env: passed.filter(|name| env::var(name).is_ok()).cloned().collect(),
            shell: None,
            prices: None,
            advisory: false,
            scripted: true,
            may_trace: tiers.is_empty() || tiers.iter().any(|tier| tier.may_trace),
            place: place.clone(),
        }
    }
}

/// A sample, in its scenario.
pub(super) struct Cast<'a> {
    pub scenario: &'a Scenario,
    /// From 1.
    pub number: usize,
    pub sample: &'a ScriptedSample,
}

impl<'a> Cast<'a> {
    pub(super) fn all_of(scenario: &'a Scenario) -> impl Iterator<Item = Self> {
        (1..).zip(&scenario.samples).map(move |(number, sample)| Self { scenario, number, sample })
    }

    pub(super) fn player(&self) -> Player {
        if self.sample.tools.is_some() { Player::Stream } else { Player::PlainText }
    }

    /// The scenario without what takes a model or a real host, and with this sample to play it.
    pub(super) fn as_played(&self) -> Scenario {
        let &Self { scenario, number, sample } = self;
        let mut played = Scenario {
            id: format!("{}-sample-{number}", scenario.id),
            user: None,
            pressures: Default::default(),
            samples: Vec::new(),
            ..scenario.clone()
        };
        played.turns.extend(sample.answers.iter().map(ScriptedTurn::saying));
        played.turns.iter_mut().for_each(|turn| turn.compact = false);
        played.staging.history = None;
        played.staging.env.insert(SCRIPT.into(), sample.agent.clone());
        played
            .staging
            .env
            .extend(sample.tools.as_deref().map(|it| (TOOL_EVENTS.into(), events(it))));

        played.checks.retain(|check| sample.can_decide(check));
        // Whether a ban can match is the very thing that samples show, so nothing else need vouch for it.
        for gate in played.checks.iter_mut().filter_map(|check| check.gate.as_mut()) {
            (gate.control, gate.lacks_example) = (Control::Probe, false);
        }
        played
    }
}

/// The lines of the stream in which each of these tools is used.
fn events(tools: &[String]) -> String {
    let lines = tools.iter().enumerate().flat_map(|(position, tool)| {
        let (name, input) = tool.trim().split_once(' ').unwrap_or((tool.trim(), ""));
        let (id, key) =
            (format!("tool-{position}"), if name == "Skill" { "skill" } else { "input" });
        [
            (
                "assistant",
                json!({"type": "tool_use", "id": id, "name": name, "input": {key: input}}),
            ),
            ("user", json!({"type": "tool_result", "tool_use_id": id, "content": ""})),
        ]
    });
    let line =
        |(role, block)| format!("{}\n", json!({"type": role, "message": {"content": [block]}}));
    lines.map(line).collect()
}
