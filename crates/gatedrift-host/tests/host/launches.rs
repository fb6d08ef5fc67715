//! What holds of every host's command line.

use camino::Utf8Path;
use gatedrift_archive::{Ending, HostName};
use gatedrift_host::{
    Access, KeyHandover, Launch, Login, Reading, Settings, Staged, TurnRequest, adapter,
};

use crate::captured::CLIS;

const PROMPT: &str = "--help me; it's \"odd\"\n$(date)";
const HOME: &str = "/trial/a home";

fn launch(host: HostName, settings: &Settings, login: &Login) -> Launch {
    let mut first = Reading::new(Ending::Exit(0));
    first.session = Some("session-7".into());
    adapter(host).launch(&TurnRequest {
        settings,
        login,
        access: &Access::Restricted { stubs: vec!["gh".into()] },
        prompt: PROMPT,
        earlier: &[first],
        staged: &Staged::default(),
        sandbox_proxy_port: None,
        is_metered: false,
        mcp: &[],
        workspace: Utf8Path::new("/trial/work"),
        home: Utf8Path::new(HOME),
        root: Utf8Path::new("/trial"),
    })
}

#[test]
fn prompts_and_keys_stay_off_the_command_line_and_files_stay_in_home() {
    let settings = Settings {
        model: Some("openai/small".into()),
        args: vec!["--extra".into()],
        ..Settings::default()
    };
    let login =
        Login { env: [("OPENAI_API_KEY".into(), "hunter2".into())].into(), ..Login::default() };
    for host in CLIS {
        let launch = launch(host, &settings, &login);
        let line = launch.args.join(" ");
        let as_json = format!("\"content\":{}}}}}\n", serde_json::json!(PROMPT));
        assert!(launch.stdin == PROMPT || launch.stdin.ends_with(&as_json), "{}", launch.stdin);
        let key_file = launch.key.iter().find_map(|key| match key {
            KeyHandover::File(path) => Some(path),
            KeyHandover::Pipe(_) => None,
        });
        let key =
            key_file.map_or_else(|| &launch.env["OPENAI_API_KEY"], |path| &launch.files[path]);
        assert_eq!(key, "hunter2");
        assert!(["--model=openai/small", "--extra", "session-7"].iter().all(|w| line.contains(w)));
        assert!(!line.contains("help me") && !line.contains("hunter2"), "{line}");
        for (path, content) in &launch.files {
            assert!(
                path.starts_with(HOME) && (Some(path) == key_file || !content.contains("hunter2")),
                "{path}"
            );
        }
    }
}

#[test]
fn a_cap_that_the_host_would_ignore_is_refused() {
    let settings =
        Settings { model: Some("openai/small".into()), max_steps: Some(3), ..Settings::default() };
    let refusing = CLIS.into_iter().filter(|&host| adapter(host).check(&settings).is_err());
    assert_eq!(
        refusing.collect::<Vec<_>>(),
        [HostName::Codex, HostName::Opencode, HostName::Copilot]
    );
}

#[test]
fn only_the_host_of_a_url_says_whether_it_is_a_hosts_own_traffic() {
    let is_own = |url| adapter(HostName::Opencode).own_traffic(url);
    assert!(is_own("models.dev:443") && is_own("http://models.dev/x"));
    assert!(!is_own("https://b.test/models.dev") && !is_own("https://models.dev@b.test/"));
}
