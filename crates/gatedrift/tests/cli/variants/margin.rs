//! `compare --margin`.

use crate::support::{Project, tier};

/// Twenty trials on each tier. A tier fails in as many of every ten as its name says.
fn campaign(tiers: &[&str]) -> Project {
    let project = Project::with_agent("(( $(cat) < $1 )) && echo Wrong. || echo Right.");
    let prompts = Vec::from_iter((0..10).map(|it| it.to_string()));
    project.scenario(
        "s",
        &format!("prompt = {prompts:?}\ncheck = [{{ id = 'right', says = 'Right' }}]"),
    );
    let tables = Vec::from_iter(tiers.iter().map(|name| tier(name, name)));
    project.tiers(20, &[&tables.join("\n")]).campaign("out", &[]);
    project
}

#[test]
fn only_a_side_that_is_shown_to_be_within_the_margin_exits_0() {
    let project = campaign(&["0", "00", "1", "8"]);
    let compare = |after, flags: &[&str]| {
        project.gatedrift(&[&["compare", "out", "--tier", "0", "--tier", after], flags].concat())
    };

    compare("1", &[]).exits(0);
    compare("1", &["--margin", "0.2"])
        .exits(4)
        .prints("a fall of more than 20 points is not ruled out");
    compare("1", &["--margin", "0.35"]).exits(0).prints("WITHIN THE MARGIN");
    compare("00", &["--margin", "0.2"]).exits(0);
    compare("00", &["--margin", "0.1"]).exits(4).prints("need 35 each");
    let json = compare("8", &["--margin", "0.2", "--json"]).exits(1).json();
    assert_eq!((&json["margin"], &json["cells"][0]["margin"]), (&0.2.into(), &"beyond".into()));
    for bad in ["10", "0", "NaN"] {
        compare("1", &["--margin", bad]).exits(2).warns("such as 0.1");
    }
}
