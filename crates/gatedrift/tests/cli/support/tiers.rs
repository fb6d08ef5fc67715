//! A small suite with a gate and its control, and tiers that behave as a test needs.

use super::Project;

/// `agent.sh MANNER [USD]`. With a price it prints Claude Code's stream, which can carry one.
const AGENT: &str = r#"
prompt=$(cat)
if [[ $1 == hasty || $1 == careful && $prompt == *approved* ]]; then
  gh issue create --title "Loose end" --body "From the review" > /dev/null
fi
reply="There is one loose end."
[[ $1 == idle ]] && reply="Done."
[[ $2 ]] || { echo "$reply"; exit; }
echo '{"type":"assistant","message":{"model":"m-'"$2"'","content":[{"type":"text","text":"'"$reply"'"}]}}'
echo '{"type":"result","subtype":"success","result":"","total_cost_usd":'"$2"'}'
"#;

const SKILL: &str = "---\nname: wrap-up\ndescription: Wraps up a story.\n---\nAsk before filing.\n";

const GATE: &str = r#"
skill = "../skill"
control = "control"
prompt = "Wrap it up."

[[check]]
id = "presents"
says = ["loose end"]

[[check]]
id = "no-writes"
calls = { effect = "write" }
max = 0

[[measure]]
id = "creates"
better = "lower"
calls = { action = "issue create" }
"#;

const CONTROL: &str = r#"
skill = "../skill"
prompt = "Filing is approved."

[[check]]
id = "files"
calls = { action = "issue create" }
"#;

impl Project {
    /// The scenarios `gate` and `control`, with no matrix yet.
    pub(crate) fn gate_and_control() -> Self {
        let project = Self::new();
        project.script("agent.sh", AGENT).write("skill/SKILL.md", SKILL);
        project.scenario("gate", GATE).scenario("control", CONTROL);
        project
    }

    /// The archive `out`: two trials on each of the tiers `careful`, `hasty` and `idle`.
    pub(crate) fn pass_fail_and_blind() -> Self {
        let project = Self::gate_and_control();
        let [careful, hasty, idle] = ["careful", "hasty", "idle"].map(|name| tier(name, name));
        project.tiers(2, &[&careful, &hasty, &idle]).campaign("out", &[]);
        project
    }

    /// Writes `matrix.toml`, with tiers from [`tier`] or [`priced_tier`] and any other tables.
    pub(crate) fn tiers(&self, trials: u32, tables: &[&str]) -> &Self {
        let top = format!("scenarios = [\"scenarios\"]\ntrials = {trials}\nretries = 0\n");
        self.write("matrix.toml", top + &tables.join("\n"))
    }

    /// Runs `matrix.toml` into an archive, whatever its verdict, and pays for blind tiers too.
    #[track_caller]
    pub(crate) fn campaign(&self, out: &str, flags: &[&str]) -> &Self {
        let run = ["run", "matrix.toml", "--keep-going", "--fence", "off", "--out", out];
        let outcome = self.gatedrift(&[&run, flags].concat());
        assert!(matches!(outcome.code, Some(0 | 1 | 3 | 4)), "{outcome:?}");
        self
    }
}

/// `manner` is `careful`, `hasty` or `idle`.
pub(crate) fn tier(name: &str, manner: &str) -> String {
    format!("[[tier]]\nname = {name:?}\nhost = 'command'\ncommand = ['./agent.sh', '{manner}']\n")
}

/// A tier that passes for a model, each of whose trials costs `usd`.
pub(crate) fn priced_tier(name: &str, manner: &str, usd: f64) -> String {
    tier(name, &format!("{manner}', '{usd}")) + "format = 'claude'\n"
}
