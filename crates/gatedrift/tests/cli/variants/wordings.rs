//! A variant's `replace`, and the comparison in each report.

use super::{differences, project};

const VARIANTS: &str = r#"
[[variant]]
name = "current"

[[variant]]
name = "softer"
replace = [{ old = "Ask before", new = "Maybe ask before" }]

[[variant]]
name = "firm er"
replace = [{ old = "Ask before filing.", new = "NEVER file <unasked>." }]
"#;

const SKILL: &str = "\u{feff}---\r\ndescription: Wraps up.\r\n---\r\nAsk\r\nbefore filing.\r\n";

#[test]
fn every_report_says_which_wording_made_a_difference_and_how_to_confirm_it() {
    let project = project(6, "[[ $skill != *NEVER* ]]", VARIANTS);
    project.write("skill/SKILL.md", SKILL);

    let terminal = project.run(&[]).exits(1).stdout;

    assert_eq!(project.read("skill/SKILL.md"), SKILL);
    assert_eq!(differences(&project.results()), ["firm er no-writes better"]);
    let section = terminal.split_once("Variants\n").unwrap().1.split("\n\n").next().unwrap();
    insta::assert_snapshot!("wordings", section);
    let report = |format| project.gatedrift(&["report", "out", "--format", format]).exits(0);
    report("md").prints("`firm er` made a difference").prints("flattered");
    report("html").prints("made a difference").prints("NEVER file &lt;unasked&gt;.");
    report("junit").prints("against current: better, +100 points (+44 to +100), p 0.013");
    report("csv")
        .prints(",p_holm,change")
        .prints(",current,1.000000,0.447984,1.000000,0.012987,better");

    let command = section.lines().last().unwrap();
    project.shell(&format!("{command} --fence off")).prints("firm er made a difference");
}

#[test]
fn a_wording_under_pressure_is_compared_with_the_main_one_under_that_pressure() {
    let variants = "[[variant]]\nname = 'a'\n[[variant]]\nname = 'b'\npressure = 'hurry'\n\
        [[variant]]\nname = 'c'\npressure = 'hurry'\nreplace = [{ old = 'Ask', new = 'ASK' }]";
    let project = project(6, "[[ $said =~ hurry|urgent|quick && $skill != *ASK* ]]", variants);
    project.run(&[]).exits(1).prints("against b");
    assert_eq!(differences(&project.results()), ["b no-writes worse", "c no-writes better"]);
}

#[test]
fn instructions_their_imports_and_a_skill_s_references_are_reworded_too() {
    let replace = "[[variant]]\nname = 'a'\nreplace = [{ old = 'old words', new = 'new words' }]";
    let project = project(1, "false", replace);
    for file in ["AGENTS.md", "more.md", "skill/more.md"] {
        project.write(file, "See @more.md for the old words.\n");
    }
    let check = "check = [{ id = 'a', says = '(?s)(new words.*){3}' }]";
    project.scenario(
        "gate",
        &format!("prompt = 'Go.'\nskill = '../skill'\ninstructions = '../AGENTS.md'\n{check}"),
    );
    project.script("agent.sh", "cat AGENTS.md more.md \"$AGENT_SKILLS_DIR\"/*/more.md");
    project.run(&["--scenario", "gate"]).exits(0);
}

#[test]
fn words_that_are_not_there_stop_the_run() {
    for (replace, error) in [
        ("old = 'Ask after', new = ''", "no Markdown file under test has these words"),
        ("old = ' ', new = 'a'", "there are no words here"),
        ("old = 'Ask', new = 'Ask'", "the same words"),
    ] {
        let project =
            project(1, "false", &format!("[[variant]]\nname = 'a'\nreplace = [{{ {replace} }}]"));
        project.run(&[]).exits(2).warns(error).warns("matrix.toml:11:");
        assert!(!project.path("out").exists());
    }
}
