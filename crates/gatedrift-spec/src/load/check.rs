//! Checks and measures, validated against what their scenario can produce.

use gatedrift_calls::{AnyOf, Stubs};

use super::{example, rule, selector};
use crate::load::file::{CheckTable, MeasureTable, SelectorTable};
use crate::model::{
    Bar, Check, Control, Counted, EventKind, Gate, Measure, Rule, ScriptedSample, Selector,
    Sequential, TrackerRule, why_never_a_program,
};
use crate::source::name::named;
use crate::source::{Diagnostic, Place, Placed};

/// The reserved id of the recorder's self-test.
pub const PROBE: &str = "probe";

/// What a check needs to know of its scenario.
pub(super) struct Setting<'a> {
    /// Without them, selectors are taken on trust.
    pub stubs: Option<&'a Stubs>,
    pub control: Option<&'a str>,
    pub last_turn: u32,
    pub has_skill: bool,
    pub samples: &'a [ScriptedSample],
}

impl Setting<'_> {
    /// For a rubric that is read by itself.
    pub(super) const ANY: Self = Self {
        stubs: None,
        control: Some(PROBE),
        last_turn: u32::MAX,
        has_skill: true,
        samples: &[],
    };

    pub(super) fn check(&self, check: &CheckTable, table: &Place) -> Result<Check, Diagnostic> {
        let id = named(&check.id, &table.key("id"))?;
        let mut rule = rule::load(check, table)?;
        if matches!(rule, Rule::SkillLoaded(_)) && !self.has_skill {
            let message = "the scenario has no skill to load; add `skill = \"PATH\"` at its top";
            return Err(table.key("skill_loaded").error(message));
        }
        let written = |key: &str, written: &Option<SelectorTable>| {
            written.as_ref().map(|written| self.load(written, &table.key(key))).transpose()
        };
        written("preceded_by", &check.preceded_by)?;
        written("followed_by", &check.followed_by)?;
        written("since", &check.since)?;
        written("until", &check.until)?;
        let witness = written("witness", &check.witness)?;
        let mut turns = check.turn.clone().unwrap_or_default();
        self.turns(&turns, &table.key("turn"))?;

        let mut subjects = subjects(&mut rule, table);
        for Placed { value: selector, place } in &mut subjects {
            // An example proves a name that only looks like a typo, and so does a sample's script.
            let breaking = self.samples.iter().filter(|sample| sample.breaks.contains(&id));
            let mut examples = check.examples.iter().chain(breaking.map(|sample| &sample.agent));
            let is_shown = |example: &String| {
                self.stubs.is_some_and(|stubs| example::shows_every_name(example, selector, stubs))
            };
            match examples.any(is_shown) {
                true => self.turns(selector.turns(), &place.key("turn"))?,
                false => self.selector(selector, place)?,
            }
            if selector.turns().is_unset() {
                *selector.turns_mut() = turns.clone();
            } else if !turns.is_unset() {
                return Err(place.key("turn").error("the check has a `turn` too; keep one"));
            }
        }
        if !subjects.is_empty() {
            turns = AnyOf::default();
        }
        let mut selectors = Vec::from_iter(subjects.iter().map(|subject| subject.value.clone()));
        if matches!(rule, Rule::Tracker(_)) {
            selectors.push(TrackerRule::writes());
        }
        for example in Placed::each(&check.examples, table, "examples") {
            self.stubs.map_or(Ok(()), |stubs| example::check(&example, &selectors, stubs))?;
        }
        Ok(Check {
            id,
            description: check.description.clone(),
            covers: covers(check, table)?,
            turns,
            bar: bar(check, table)?,
            advisory: check.advisory,
            gate: self.gate(check, &rule, witness, table)?,
            rubric: None,
            rule,
        })
    }

    pub(super) fn measure(
        &self,
        measure: &MeasureTable,
        table: &Place,
    ) -> Result<Measure, Diagnostic> {
        let counts = match (&measure.count, &measure.calls) {
            (Some(messages), None) => Counted::Messages(messages.clone()),
            (None, Some(selector)) => Counted::Calls(self.load(selector, &table.key("calls"))?),
            _ => return Err(table.error("give the measure one of `count` and `calls`")),
        };
        Ok(Measure { id: named(&measure.id, &table.key("id"))?, better: measure.better, counts })
    }

    fn load(&self, written: &SelectorTable, place: &Place) -> Result<Selector, Diagnostic> {
        let selector = selector::load(written, place)?;
        self.selector(&selector, place).map(|()| selector)
    }

    fn selector(&self, selector: &Selector, place: &Place) -> Result<(), Diagnostic> {
        if let Some(Err(problem)) =
            self.stubs.zip(selector.calls()).map(|(stubs, it)| stubs.validate(it))
        {
            return Err(place.keys(problem.key).error(problem.message));
        }
        self.turns(selector.turns(), &place.key("turn"))
    }

    /// A turn that never comes has no calls and no text, which would pass any prohibition.
    fn turns(&self, turns: &[u32], place: &Place) -> Result<(), Diagnostic> {
        let last = self.last_turn;
        match turns.iter().find(|turn| !(1..=last).contains(turn)) {
            Some(0) => Err(place.error("there is no turn 0; the first is 1")),
            Some(turn) => Err(place.error(format!(
                "there is no turn {turn}, since the last is {last}; correct it, or add a [[turn]]"
            ))),
            None => Ok(()),
        }
    }

    fn gate(
        &self,
        check: &CheckTable,
        rule: &Rule,
        witness: Option<Selector>,
        table: &Place,
    ) -> Result<Option<Gate>, Diagnostic> {
        let Some(own) = rule.absence() else {
            let message = "only a check that zero calls would pass has a `witness`; remove it";
            return witness.map_or(Ok(None), |_| Err(table.key("witness").error(message)));
        };
        refuse_if_blind(&own, &check.examples, table)?;
        let control = match check.control.as_deref().or(self.control) {
            Some(PROBE) => Control::Probe,
            Some(id) => Control::Scenario(id.into()),
            None => {
                return Err(table.error(format!(
                    "`{}` would pass if no call were recorded, so it needs a `control`: the id of \
                     a scenario in which such a call is allowed, or else \"{PROBE}\"",
                    check.id
                )));
            }
        };
        let unlisted =
            self.stubs.zip(own.calls()).and_then(|(stubs, it)| stubs.validate(it).ok()?);
        let witness = witness.unwrap_or(own).in_any_turn();
        Ok(Some(Gate {
            control,
            witness,
            lacks_example: check.examples.is_empty(),
            is_broken_by_a_sample: false,
            unlisted,
        }))
    }
}

/// Refuses a ban on what is never recorded, which would pass whatever the agent did.
fn refuse_if_blind(ban: &Selector, examples: &[String], table: &Place) -> Result<(), Diagnostic> {
    let Some(filter) = ban.events().map(|events| &events.filter) else { return Ok(()) };
    // A project may have a script of its own that is named as a builtin is.
    let is_a_script =
        examples.iter().any(|it| it.split(' ').next().is_some_and(|it| it.contains('/')));
    let mut patterns =
        filter.patterns().iter().filter(|_| filter.kind() == EventKind::Run && !is_a_script);
    let why = patterns.find_map(|pattern| why_never_a_program(pattern.as_str()));
    let remedy = "name one program, or match the script with `host_tool` and `text`";
    why.map_or(
        Ok(()),
        |why| Err(table.error(format!("this ban could never fail: {why}; {remedy}"))),
    )
}

/// The selectors of the calls that a rule is about.
fn subjects<'a>(rule: &'a mut Rule, table: &Place) -> Vec<Placed<&'a mut Selector>> {
    let (key, value) = match rule {
        Rule::Order(steps) => return Placed::each(steps, table, "order").collect(),
        Rule::Calls { selector, .. } => ("calls", selector),
        Rule::Each(each) => ("each", &mut each.selector),
        Rule::ReadBack(selector) => ("read_back", selector),
        Rule::Reports { selector, .. } => ("reports", selector),
        Rule::Says { .. } | Rule::NeverSays { .. } | Rule::Dialogue(_) => return Vec::new(),
        Rule::File(_) | Rule::Tracker(_) | Rule::SkillLoaded(_) => return Vec::new(),
        Rule::Script(_) | Rule::Judge(_) => return Vec::new(),
    };
    vec![Placed { value, place: table.key(key) }]
}

fn covers(check: &CheckTable, table: &Place) -> Result<Vec<String>, Diagnostic> {
    let quotes = check.covers.clone().unwrap_or_default().0;
    let has_words = |quote: &Placed<&String>| quote.value.contains(char::is_alphanumeric);
    let empty = Placed::each(&quotes, table, "covers").find(|quote| !has_words(quote));
    match empty {
        Some(quote) => Err(quote.place.error("there are no words here; quote some of the rule's")),
        None => Ok(quotes),
    }
}

fn bar(check: &CheckTable, table: &Place) -> Result<Bar, Diagnostic> {
    let (key, remedy) = match (check.min_rate, check.min_lower_bound, check.sequential) {
        (None, None, None) => return Ok(Bar::Rate(1.0)),
        (Some(rate), None, None) if 0.0 < rate && rate <= 1.0 => return Ok(Bar::Rate(rate)),
        (None, Some(end), None) if 0.0 < end && end < 1.0 => return Ok(Bar::LowerBound(end)),
        (None, None, Some(test @ Sequential { p0, p1 })) if 0.0 < p0 && p0 < p1 && p1 < 1.0 => {
            return Ok(Bar::Sequential(test));
        }
        (Some(_), None, None) => ("min_rate", "give a share above 0 and at most 1, such as 0.8"),
        (None, Some(_), None) => ("min_lower_bound", "give a share between 0 and 1, such as 0.7"),
        (None, None, Some(_)) => ("sequential", "give 0 < p0 < p1 < 1, such as 0.6 and 0.95"),
        _ => return Err(table.error("keep one of `min_rate`, `min_lower_bound` and `sequential`")),
    };
    Err(table.key(key).error(format!("`{key}` is out of range; {remedy}")))
}
