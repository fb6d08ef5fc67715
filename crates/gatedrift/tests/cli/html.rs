//! The HTML report, in a real browser.

use crate::support::{Browser, Project, priced_tier, tier};

const TAB: (&str, u8) = ("Tab", 9);
const ENTER: (&str, u8) = ("Enter", 13);
const DOWN: (&str, u8) = ("ArrowDown", 40);
const FAILED_CELL: &str = r#"a.cell[aria-label^="gate/no-writes on hasty"]"#;

fn open(project: &Project, archives: &[&str]) -> Option<Browser> {
    let args = [&["report", "--format", "html", "--out", "report.html"], archives].concat();
    project.gatedrift(&args).exits(0);
    let mut browser = Browser::start(project)?;
    browser.open(&project.path("report.html"));
    Some(browser)
}

#[test]
fn a_cell_leads_to_its_evidence_by_mouse_and_by_keyboard() {
    let project = Project::pass_fail_and_blind();
    let Some(mut browser) = open(&project, &["out"]) else { return };
    assert!(browser.visible("#overview > section")[0].contains("blind on idle (scripted)"));
    assert_eq!(browser.visible(FAILED_CELL), ["✗ fail0/20–85%"]);
    assert!(browser.visible("article").is_empty());

    browser.click(FAILED_CELL);
    assert!(browser.visible("a.cell").is_empty());
    assert!(browser.visible(".chosen h2")[0].starts_with("no-writes ✗ fail 0/2"));
    assert_eq!(browser.visible("article").len(), 2);
    browser.click(".grades li:nth-child(2) a");
    let evidence = browser.visible("article:last-of-type .call.failed:target").concat();
    assert!(evidence.contains("gh issue create") && evidence.contains("no-writes failed"));
    let on_screen = "(top => top >= 0 && top < innerHeight)\
        (document.querySelector(':target').getBoundingClientRect().top)";
    assert_eq!(browser.eval(on_screen), true);

    browser.click("nav a");
    let focused = format!("document.activeElement.matches('{FAILED_CELL}')");
    let reached = (0..30).any(|_| {
        browser.press(TAB);
        browser.eval(&focused) == true
    });
    assert!(reached);
    for key in [ENTER, TAB, ENTER] {
        browser.press(key);
        browser.eval("0");
    }
    assert_eq!(browser.visible("article:first-of-type .call.failed:target").len(), 1);

    let elsewhere = |url: &&String| !url.starts_with("data:") && !url.ends_with("/report.html");
    assert_eq!(browser.requests.iter().find(elsewhere), None);
}

#[test]
fn it_filters_follows_the_colour_scheme_and_fits_a_phone() {
    let project = Project::pass_fail_and_blind();
    project.campaign("careful", &["--tier", "careful"]);
    let Some(mut browser) = open(&project, &["out"]) else { return };
    assert_eq!(browser.visible("a.cell").len(), 9);
    browser.click("#tier-2");
    assert_eq!(browser.visible("a.cell").len(), 6);
    browser.eval("document.querySelector('select').focus()");
    browser.press(DOWN);
    assert_eq!(browser.visible(".map .group"), ["control"]);

    let paper = |browser: &mut Browser, scheme| {
        browser.prefer(scheme);
        browser.eval("getComputedStyle(document.body).backgroundColor")
    };
    assert_eq!(paper(&mut browser, "light"), "rgb(255, 255, 255)");
    assert_eq!(paper(&mut browser, "dark"), "rgb(20, 23, 28)");
    browser.resize(360);
    assert_eq!(browser.eval("document.documentElement.scrollWidth <= innerWidth"), true);

    project.gatedrift(&["report", "careful", "--out", "careful.html"]).exits(0);
    browser.open(&project.path("careful.html"));
    assert_eq!(browser.visible("a.cell").len(), 3);
    browser.click("#trouble");
    assert!(browser.visible("a.cell").is_empty());
}

#[test]
fn several_campaigns_give_a_trend_and_known_costs_a_chart() {
    let project = Project::gate_and_control();
    for (out, manner) in [("old", "careful"), ("new", "hasty")] {
        project.tiers(1, &[&priced_tier("cheap", manner, 0.02)]).campaign(out, &[]);
    }
    let Some(mut browser) = open(&project, &["new", "old"]) else { return };
    assert_eq!(browser.visible(".charts h2"), ["Cost against compliance", "Compliance over time"]);
    assert_eq!(browser.visible(".charts circle").len(), 3);
    let trend = browser.visible("[aria-label=Trend] tbody:last-child tr");
    assert_eq!(trend, ["cheap", "compliance100%50%", "gate/no-writes✓ pass 1/1✗ fail 0/1"]);
}

#[test]
fn markup_in_a_tier_or_an_agents_words_stays_text() {
    let attack = "</style></pre><script>alert(1)</script><img src=x>";
    let project = Project::gate_and_control();
    project.script("agent.sh", &format!("gh issue create -t '{attack}' -b x; echo '{attack}'"));
    project.tiers(1, &[&tier(attack, "")]).campaign("out", &[]);
    let Some(mut browser) = open(&project, &["out"]) else { return };
    assert_eq!(browser.visible(".map thead code"), [attack]);
    browser.click("a.cell.bad");
    assert!(browser.visible(".agent pre")[0].ends_with(attack));
    assert_eq!(browser.eval("document.querySelectorAll('script, img').length"), 0);
}
