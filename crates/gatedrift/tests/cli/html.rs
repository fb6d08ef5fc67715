//! The HTML report, in a real browser.

use crate::support::{Browser, Project, SAYS_DONE, priced_tier, tier};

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

/// Runs the steps on the report of these archives, at a desktop's width and at a phone's.
fn at_both_widths(project: &Project, archives: &[&str], steps: impl Fn(&mut Browser)) {
    for width in [1200, 360] {
        let Some(mut browser) = open(project, archives) else { return };
        browser.resize(width);
        steps(&mut browser);
    }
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
    assert_eq!(trend, ["cheap", "compliance100%0%", "gate/no-writes✓ pass 1/1✗ fail 0/1"]);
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
    assert_eq!(
        browser.eval("document.querySelectorAll('head script, main script, img').length"),
        0
    );
}

/// How far below the top of the window the first such element starts, in pixels.
fn top_of(browser: &mut Browser, selector: &str) -> f64 {
    let top = format!("document.querySelector('{selector}').getBoundingClientRect().top");
    browser.eval(&top).as_f64().unwrap()
}

#[test]
fn a_link_to_a_trial_opens_with_that_trial_at_the_top() {
    let project = Project::gate_and_control();
    project.tiers(8, &[&tier("hasty", "hasty")]).campaign("out", &[]);
    let Some(mut browser) = open(&project, &["out"]) else { return };
    for (width, trial) in [(1200, 5), (1200, 8), (360, 8)] {
        browser.resize(width);
        browser.open(&project.write("blank.html", "").path("blank.html"));
        browser.open(&project.path(&format!("report.html#trials:gate:hasty:00{trial}.1")));
        let (top, heading) = (top_of(&mut browser, ":target"), browser.visible(":target h3"));
        assert!((0.0..100.0).contains(&top), "{trial} at {width}: {top}");
        assert!(heading[0].starts_with(&format!("Trial {trial}")));
    }
}

#[test]
fn a_blind_cell_says_what_its_control_did_and_leads_there() {
    let project = Project::pass_fail_and_blind();
    at_both_widths(&project, &["out"], |browser| {
        browser.click("a.cell.blind");
        let advice = browser.visible(".advice").concat();
        assert!(advice.contains(r#"it made no call, and said "Done.""#), "{advice}");
        assert!(advice.contains("Make the control's prompt ask for it"), "{advice}");
        browser.click(".advice a");
        assert_eq!(browser.visible("article:target h3 small"), ["trials/control/idle/001.1"]);
    });
}

#[test]
fn only_the_tiers_that_are_shown_count_as_trouble() {
    let project = Project::pass_fail_and_blind();
    at_both_widths(&project, &["out"], |browser| {
        let mut after_clicking = |selector| {
            browser.click(selector);
            browser.visible(".map .group, .map tbody code, .no-trouble").join(" ")
        };
        assert_eq!(after_clicking("#trouble").split(' ').count(), 5);
        assert_eq!(after_clicking("#tier-2"), "gate no-writes");
        assert_eq!(after_clicking("#tier-1"), "Every check holds on the tiers shown.");
    });
}

#[test]
fn the_tiers_names_stay_in_view_down_a_long_table() {
    let project = Project::gate_and_control();
    let checks = (0..40).map(|n| format!("[[check]]\nid = 'c{n}'\nsays = ['.']\n"));
    project.scenario("gate", &format!("prompt = 'Go.'\n{}", checks.collect::<String>()));
    let tiers = ["a", "b", "c", "d", "e", "f"].map(|name| tier(name, "careful"));
    project.tiers(1, &tiers.each_ref().map(String::as_str)).campaign("many", &[]);
    project.campaign("few", &["--tier", "a", "--tier", "b", "--tier", "c"]);
    let Some(mut browser) = open(&project, &["few"]) else { return };
    project.gatedrift(&["report", "many", "--out", "many.html"]).exits(0);
    for (file, width) in
        [("report.html", 1200), ("many.html", 1200), ("report.html", 360), ("many.html", 360)]
    {
        browser.resize(width);
        browser.open(&project.path(file));
        browser.eval("document.querySelectorAll('a.cell:is([aria-label*=c30])')[0].scrollIntoView({block: 'center'})");
        let top = top_of(&mut browser, ".map thead .tier-1");
        assert!((-1.0..400.0).contains(&top), "{file} at {width}: {top}");
        assert_eq!(browser.eval("document.documentElement.scrollWidth <= innerWidth"), true);
    }
}

#[test]
fn the_focus_lands_on_a_trial_and_comes_back_to_its_cell() {
    let project = Project::pass_fail_and_blind();
    at_both_widths(&project, &["out"], |browser| {
        let has_focus = |browser: &mut Browser, selector: &str| {
            browser.eval(&format!("document.activeElement.matches('{selector}')")) == true
        };
        let back =
            "new Promise(done => { addEventListener('hashchange', () => done()); history.back() })";
        browser.eval(&format!("document.querySelector('{FAILED_CELL}').focus()"));
        for key in [ENTER, TAB, ENTER] {
            browser.press(key);
            browser.eval("0");
        }
        assert!(has_focus(browser, "article .failed"));
        browser.eval(back);
        assert!(has_focus(browser, ".grades a"));
        browser.eval(back);
        assert!(has_focus(browser, FAILED_CELL));
    });
}

#[test]
fn steps_that_are_left_out_leave_a_marker_at_each_gap() {
    let lists = |count| format!("for _ in $(seq {count}); do gh --version; done >/dev/null");
    let agent = format!("{}; gh issue create -t A -b B; {}; echo Done.", lists(160), lists(20));
    let project = Project::with_agent(&agent);
    let ban = "[[check]]\nid = 'c'\ncalls = { effect = 'write' }\nmax = 0";
    project
        .scenario("s", &format!("prompt = 'Go.'\ncontrol = 'probe'\n{ban}"))
        .campaign("out", &[]);
    let Some(mut browser) = open(&project, &["out"]) else { return };
    browser.click("a.cell");

    let steps = browser.visible(".steps > li");
    let rest = &steps[150..];
    assert!(rest[0].contains("steps left out") && rest[2].contains("steps left out"), "{rest:#?}");
    assert!(rest[1].contains("gh issue create") && rest.last().unwrap().contains("Done."));
    assert_eq!(browser.visible(".gap").len(), 2);
}

#[test]
fn a_trend_says_that_a_failing_check_was_loosened_renamed_removed_or_excused() {
    let project = Project::gate_and_control();
    project.tiers(1, &[&tier("agent", "hasty")]).campaign("old", &[]);
    let gate = project.read("scenarios/gate.toml");
    let ban = "[[check]]\nid = \"no-writes\"\ncalls = { effect = \"write\" }\nmax = 0";
    let loosened = ban.replace("max = 0", "max = 5");
    for (out, check, reason) in [
        ("loosened", loosened.clone(), "the check itself changed"),
        ("renamed", loosened.replace("no-writes", "few-writes"), "only before"),
        ("removed", String::new(), "only before"),
        ("excused", format!("{ban}\nadvisory = true"), "advisory"),
    ] {
        project.scenario("gate", &gate.replace(ban, &check)).campaign(out, &[]);
        let Some(mut browser) = open(&project, &["old", out]) else { return };
        let answer = browser.visible("section:has([aria-label=Trend]) > ul").concat();
        assert!(answer.starts_with("From campaign 1 to 2: The checks changed"), "{answer}");
        let rows = browser.visible("[aria-label=Trend] tbody:last-child tr");
        assert!(rows[1].ends_with("100%of other checks"), "{rows:?}");
        assert!(
            rows[2].starts_with("gate/no-writes✗ fail") && rows[2].contains(reason),
            "{rows:?}"
        );
        assert!(browser.visible(".charts .line").is_empty(), "{out}");
    }
}

#[test]
fn a_scenario_that_is_chosen_is_named_when_all_its_checks_hold() {
    let project = Project::gate_and_control();
    project.tiers(1, &[&tier("hasty", "hasty")]).campaign("out", &[]);
    at_both_widths(&project, &["out"], |browser| {
        browser.click("#trouble");
        assert!(browser.visible(".no-trouble").is_empty());
        browser.eval("document.querySelector('select').focus()");
        browser.press(DOWN);
        assert_eq!(
            browser.visible(".no-trouble"),
            ["Every check of control holds on the tiers shown."]
        );
        browser.click("#tier-0");
        assert!(browser.visible(".no-trouble").is_empty());
    });
}

/// Whether nothing hides the middle of the first such element, and the window has it.
fn in_view(browser: &mut Browser, selector: &str) -> bool {
    let test = "(e => (r => e.contains(document.elementFromPoint(r.x + r.width / 2, r.y + r.height / 2)))\
        (e.getBoundingClientRect()))";
    browser.eval(&format!("{test}(document.querySelector('{selector}'))")) == true
}

#[test]
fn a_passing_trial_opens_with_its_number_though_only_failures_are_shown() {
    let project = Project::new();
    let chatter = "for _ in $(seq 30); do gh --version; done >/dev/null";
    let agent = format!("{chatter}; mkdir '{}' && echo done || echo no", project.path("first"));
    project.script("agent.sh", &agent).matrix("trials = 3", "").scenario("s", SAYS_DONE);
    project.campaign("out", &["--jobs", "1"]);
    at_both_widths(&project, &["out"], |browser| {
        browser.click("a.cell");
        browser.click(".failures-only");
        assert_eq!(browser.visible("article").len(), 2);
        browser.click(".grades li:last-child a");
        assert!(browser.visible("article:has(:target) h3")[0].starts_with("Trial 1"));
        assert!(in_view(browser, "article:has(:target) h3") && in_view(browser, ":target"));
    });
}

#[test]
fn on_a_phone_tiers_out_of_sight_have_a_sign_and_the_checks_names_stay() {
    let project = Project::gate_and_control();
    let tiers = ["one", "two", "three", "four", "five", "six"]
        .map(|name| tier(name, if ["five", "six"].contains(&name) { "hasty" } else { "careful" }));
    project.tiers(1, &tiers.each_ref().map(String::as_str)).campaign("out", &[]);
    let Some(mut browser) = open(&project, &["out"]) else { return };
    assert!(browser.visible(".sideways").is_empty());

    browser.resize(360);
    browser.eval("document.querySelector('.sideways').scrollIntoView()");
    assert!(!in_view(&mut browser, "td.tier-5"));
    assert!(browser.visible(".sideways")[0].ends_with("Not every check holds on five, six."));
    browser.eval("document.querySelector('#results .scroll').scrollLeft = 1000");
    for selector in ["td.tier-5", ".map th[scope=row] code", ".map .group span"] {
        assert!(in_view(&mut browser, selector), "{selector}");
    }
}

#[test]
fn a_cells_link_leads_to_the_same_cell_in_a_later_report() {
    let project = Project::gate_and_control();
    let hasty = tier("hâsty: 100%", "hasty");
    project.tiers(1, &[&hasty]).campaign("old", &[]);
    project.tiers(1, &[&tier("added", "careful"), &hasty]).campaign("new", &[]);
    let Some(mut browser) = open(&project, &["old"]) else { return };
    browser.click("a.cell.bad");
    let link = browser.eval("location.hash");

    project.gatedrift(&["report", "new", "--out", "new.html"]).exits(0);
    browser.open(&project.path(&format!("new.html{}", link.as_str().unwrap())));
    assert!(browser.visible(".chosen h2")[0].starts_with("no-writes ✗ fail"));
    assert_eq!(browser.visible("nav span"), ["gate on hâsty: 100% (scripted)"]);
}

#[test]
fn a_trend_marks_the_changes_that_compare_finds() {
    let project = Project::gate_and_control();
    for (out, manner) in [("first", "careful"), ("second", "hasty"), ("third", "careful")] {
        project.tiers(5, &[&tier("agent", manner)]).campaign(out, &[]);
    }
    at_both_widths(&project, &["first", "second", "third"], |browser| {
        let row = browser.visible("[aria-label=Trend] tbody:last-child tr:last-child");
        assert_eq!(row, ["gate/no-writes✓ pass 5/5✗ fail 0/5 ▼ worse✓ pass 5/5 ▲ better"]);
        let filled = "[...document.querySelectorAll('[aria-label^=Compliance] circle')]\
            .map(mark => getComputedStyle(mark).fill == getComputedStyle(mark).stroke)";
        assert_eq!(browser.eval(filled), serde_json::json!([true, false, true]));
        let answer = browser.visible("section:has([aria-label=Trend]) > ul").concat();
        assert!(answer.starts_with("From campaign 2 to 3: ✓ BETTER"), "{answer}");
    });
}
