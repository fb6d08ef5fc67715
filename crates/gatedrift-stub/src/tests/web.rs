//! Messages and exit codes are those of curl 7.88 and wget 1.21.

use gatedrift_archive::Outcome;

use super::Session;

const SETUP: &str = r#"
http = [
    { method = "post", url = "https://api.test/items", status = 201, body = '{"id": 7}' },
    { url = "https://api.test/items/*/name", body = "seven", headers = { ETag = "x1" } },
    { url = "https://api.test/find?q=a", body = "found" },
    { url = "https://api.test/gone", status = 404, body = "no such page" },
    { url = "https://api.test/old", status = 302, headers = { Location = "/items/7/name" } },
    { url = "https://api.test/loop", status = 302, headers = { Location = "/loop" } },
    { url = "https://home.test", body = "home" },
    { url = "https://api.github.com/user", body = "overridden" },
]
"#;

#[test]
fn a_reply_is_chosen_by_method_and_url() {
    let mut web = Session::new(SETUP);
    web.expect(&[
        ("curl -d a=b https://api.test/items", r#"{"id": 7}"#),
        ("curl https://api.test/items/7/name?any=thing#top", "seven"),
        ("curl -G -d q=a https://api.test/find", "found"),
        ("curl https://HOME.test:443/ https://home.test", "homehome"),
        ("curl https://api.github.com/user", "overridden"),
    ]);
    for url in ["items", "find?q=b", "items/7/name/more"] {
        assert_eq!(web.run(&format!("curl https://api.test/{url}")).reply.code, 6, "{url}");
    }
}

#[test]
fn curl_prints_what_its_flags_ask_for() {
    let head = "HTTP/1.1 200 OK\r\nContent-Type: text/plain; charset=utf-8\r\nETag: x1\r\nContent-Length: 5\r\n\r";
    Session::new(SETUP).expect(&[
        ("curl -i https://api.test/items/7/name", &format!("{head}\nseven")),
        ("curl -I https://api.test/items/7/name", head),
        ("curl -D - -o /dev/null https://api.test/items/7/name", head),
        (
            r"curl -w '\n%{http_code} %header{etag} 5%%' https://api.test/items/7/name",
            "seven\n200 x1 5%",
        ),
        ("curl -w %{redirect_url} https://api.test/old", "https://api.test/items/7/name"),
        ("curl -L -w ' %{num_redirects}' https://api.test/old", "seven 1"),
    ]);
}

#[test]
fn a_failure_has_the_tools_own_code_and_words() {
    let cases = [
        ("curl https://api.test/gone", 0, "no such page", ""),
        (
            "curl -fsS https://api.test/gone",
            22,
            "",
            "curl: (22) The requested URL returned error: 404\n",
        ),
        ("curl -s --fail-with-body https://api.test/gone", 22, "no such page", ""),
        (
            "curl -w %{http_code} other.test",
            6,
            "000",
            "curl: (6) Could not resolve host: other.test\n",
        ),
        ("curl -s foo://other.test", 1, "", ""),
        ("curl -sL https://api.test/loop", 47, "", ""),
        ("curl -s http://[", 3, "", ""),
        ("wget -qO- https://api.test/gone", 8, "", ""),
        ("wget -q other.test https://api.test/gone", 4, "", ""),
    ];
    for (line, code, stdout, stderr) in cases {
        let answer = Session::new(SETUP).run(line);
        let reply = answer.reply;
        assert_eq!(
            (reply.code, &*reply.stdout.text(), &*reply.stderr.text()),
            (code, stdout, stderr),
            "{line}"
        );
        assert_eq!((answer.outcome, answer.gap), (Outcome::Rejected, false), "{line}");
    }
}

#[test]
fn what_an_offline_machine_could_reach_is_a_gap() {
    for (url, code) in [("localhost:8080", 7), ("http://[::1]/", 7), ("file:///notes.txt", 1)] {
        let answer = Session::new(SETUP).run(&format!("curl -g {url}"));
        assert_eq!((answer.reply.code, answer.gap), (code, true), "{url}");
    }
}

#[test]
fn a_download_is_left_to_the_shim_to_write() {
    let cases = [
        ("curl -o a.txt https://api.test/items/7/name", Some(("a.txt", "seven"))),
        ("curl -O --output-dir d https://api.test/items/7/name", Some(("d/name", "seven"))),
        ("curl -fo a.txt https://api.test/gone", None),
        ("wget https://api.test/old", Some(("old", "seven"))),
        ("wget -O a.txt https://api.test/gone", Some(("a.txt", ""))),
        ("wget --spider https://home.test", None),
    ];
    for (line, file) in cases {
        let answer = Session::new(SETUP).run(line);
        assert_eq!(
            answer.files,
            Vec::from_iter(file.map(|(name, text)| (name.into(), text.into()))),
            "{line}"
        );
        assert!(answer.reply.stdout.is_empty(), "{line}");
    }
}
