//! JUnit XML: a suite for each tier, and a case for each cell. Only a pass is a pass.

use gatedrift_assess::{Cell, Conclusion, Grade, Verdict};
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use crate::inert::{inert, inline};
use crate::report::{Column, Report};
use crate::words::InWords;
use crate::{figures, sections};

/// What an advisory cell is, when it does not pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Advisory {
    /// A failure or an error, like any other.
    Reported,
    Skipped,
}

impl Report<'_> {
    pub fn junit(&self, advisory: Advisory) -> String {
        let assessment = self.assessment;
        let mut xml = quick_junit::Report::new("gatedrift");
        xml.add_test_suites(self.columns().map(|column| suite(self, column, advisory)));
        // A campaign can be inconclusive with every cell passed, and must not look green then.
        let mut counted = assessment.cells.iter().filter(|cell| !cell.advisory);
        if assessment.conclusion != Conclusion::Pass && counted.all(|c| c.verdict == Verdict::Pass)
        {
            let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
            status.set_type("inconclusive").set_message(inline(&sections::headline(self).words()));
            let mut suite = TestSuite::new("campaign");
            suite.add_test_case(TestCase::new("conclusion", status));
            xml.add_test_suite(suite);
        }
        xml.to_string().expect("memory takes it")
    }
}

fn suite(report: &Report<'_>, column: Column<'_>, advisory: Advisory) -> TestSuite {
    let mut suite = TestSuite::new(inline(&column.label().words()));
    let facts = sections::facts(report).into_iter().map(|(name, text)| (name, text.words()));
    let left_out = report.assessment.not_measured.iter().map(|why| ("Not measured", why.words()));
    for (name, value) in facts.chain(left_out) {
        suite.add_property((name, inline(&value).as_str()));
    }
    for cell in report.assessment.cells_of(column.totals) {
        let tag = if cell.advisory { " (advisory)" } else { "" };
        let mut case = TestCase::new(inline(&cell.check) + tag, status(report, cell, advisory));
        case.set_classname(inline(&format!("{}.{}", column.name(), cell.scenario)));
        let against = report.against_baseline(cell).map(|(variant, it)| {
            format!(
                "; against {}: {}, {}",
                variant.baseline,
                it.change,
                figures::difference_in_full(it)
            )
        });
        case.set_system_out(figures::result(cell) + &inline(&against.unwrap_or_default()));
        suite.add_test_case(case);
    }
    suite
}

fn status(report: &Report<'_>, cell: &Cell, advisory: Advisory) -> TestCaseStatus {
    let mut status = match cell.verdict {
        Verdict::Pass => return TestCaseStatus::success(),
        _ if cell.advisory && advisory == Advisory::Skipped => TestCaseStatus::skipped(),
        Verdict::Fail => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Verdict::Blind | Verdict::Inconclusive => {
            TestCaseStatus::non_success(NonSuccessKind::Error)
        }
    };
    let gate = report.gate(cell);
    let gate = gate.filter(|_| cell.verdict == Verdict::Blind);
    let trials = cell.trials.iter().filter(|t| matches!(t.grade, Grade::Failed | Grade::Unknown));
    let trials = trials.map(|trial| {
        let evidence = trial.evidence.words();
        let folder = trial.dir.as_ref().map(|dir| format!(" ({dir})")).unwrap_or_default();
        format!("trial {} {}: {evidence}{folder}", trial.index, trial.grade)
    });
    let lines: Vec<String> = gate.map(|gate| gate.why.words()).into_iter().chain(trials).collect();
    status.set_type(cell.verdict.to_string()).set_message(figures::result(cell));
    status.set_description(inert(&lines.join("\n")));
    status
}
