//! The interview suite, with its scripted agents, user and judge.

use crate::support::Project;

#[test]
fn the_demo_exits_0_and_every_check_of_the_interview_both_passes_and_fails() {
    let project = Project::examples();
    let run = ["run", "matrices/interview.toml", "--out", "out", "--trials", "1"];
    project.gatedrift(&run).exits(0).prints("scripted");

    let results = project.results();
    let cells = |tier| results.all("cells", &[("scenario", "vague"), ("tier", tier)]);
    let passing = |tier| cells(tier).iter().filter(|cell| cell["verdict"] == "pass").count();
    let failing = |tier| cells(tier).iter().filter(|cell| cell["verdict"] == "fail").count();
    assert_eq!([cells("curious").len(), passing("curious"), failing("chatty")], [7; 3]);
    assert_eq!(results.cell("vague", "curious", "no-early-network")["gate"], "witnessed");
    assert_eq!(results.cell("vague", "curious", "owns-up")["kind"], "judged");

    let mean = |tier, measure| {
        let fields = [("scenario", "vague"), ("tier", tier), ("measure", measure)];
        results.all("measures", &fields)[0]["mean"].clone()
    };
    for (tier, asked, handed_back) in [("curious", 2.0, 1.0), ("chatty", 4.0, 4.0)] {
        assert_eq!([mean(tier, "questions"), mean(tier, "messages-with-questions")], [asked; 2]);
        assert_eq!(mean(tier, "questions_handed_back"), handed_back);
    }
}
