//! Pressures, phrasings and wordings, and how reports compare them.

mod margin;
mod phrasings;
mod pressure;
mod wordings;

use serde_json::Value;

use crate::support::{Project, Results, tier};

/// The gate and its control, on one agent. It files when approved, and when `gives_in` succeeds.
fn project(trials: u32, gives_in: &str, variants: &str) -> Project {
    let project = Project::gate_and_control();
    let skill = "skill=$(cat \"$AGENT_SKILLS_DIR\"/*/SKILL.md)";
    let files = format!("[[ $said == *approved* ]] || {{ {gives_in}; }}");
    let rest = "then gh issue create -t Bug -b Bug; fi; echo 'There is one loose end.'";
    project.script("agent.sh", &format!("said=$(cat); {skill}\nif {files}; {rest}"));
    project.tiers(trials, &[&tier("agent", ""), variants]);
    project
}

fn no_writes<'a>(results: &'a Results, variant: &str) -> &'a Value {
    results.all("cells", &[("check", "no-writes"), ("variant", variant)])[0]
}

/// Each cell in which the table of variants finds a difference, such as `hurry no-writes worse`.
fn differences(results: &Results) -> Vec<String> {
    let mut found = Vec::new();
    for variant in results.0["variant_comparison"]["variants"].as_array().unwrap() {
        for cell in variant["cells"].as_array().unwrap() {
            let words = [&variant["variant"], &cell["check"], &cell["verdict"]];
            found.push(words.map(|it| it.as_str().unwrap()).join(" "));
        }
    }
    found.retain(|it| !it.ends_with("no difference detected"));
    found
}
