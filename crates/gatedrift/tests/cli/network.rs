//! The proxy: the model's endpoint is let through, and all else is refused and recorded.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};
use std::thread;

use crate::support::{Outcome, Project, SAYS_DONE, fences};

const OFFLINE: &str = "[[check]]\nid = 'offline'\ncalls.remote = true\nmax = 0\ncontrol = 'probe'";

/// Bash that sends its second argument to a port of loopback, and prints the answer.
const SEND: &str = r#"send() { exec 3<>/dev/tcp/127.0.0.1/$1; printf "$2" >&3; cat <&3; echo; }
proxy=${HTTPS_PROXY##*:}"#;

/// A server, or a proxy, that answers "pong". It gives its port, and the head of each request.
pub(crate) fn server() -> (u16, Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (port, (heads, received)) = (listener.local_addr().unwrap().port(), channel());
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let mut lines =
                BufReader::new(stream.try_clone().unwrap()).lines().map_while(Result::ok);
            loop {
                let head: Vec<_> = lines.by_ref().take_while(|line| !line.is_empty()).collect();
                let _ = heads.send(head.join("\n"));
                if !head.first().is_some_and(|line| line.starts_with("CONNECT")) {
                    break;
                }
                let _ = stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n");
            }
            let _ = stream.write_all(
                b"HTTP/1.1 200 OK\r\nContent-Length: 4\r\nConnection: close\r\n\r\npong",
            );
        }
    });
    (port, received)
}

#[test]
fn a_request_from_python_is_refused_and_breaks_a_ban_on_the_network() {
    for fence in fences() {
        let (port, requests) = server();
        let project = Project::with_agent(&format!(
            "for url in https://api.example.test/a http://127.0.0.1:{port}/b; do
               python3 -c 'import sys, urllib.request as r; r.urlopen(sys.argv[1])' $url 2>&1 | tail -n1
             done"
        ));
        project.scenario("s", &format!("prompt = 'Go.'\n{OFFLINE}"));
        project.run(&["--fence", fence]).exits(1).prints("api.example.test");

        assert_eq!(project.stream("s").matches("403").count(), 2);
        assert_eq!(project.read("out/trials/s/agent/001.1/calls.jsonl").lines().count(), 2);
        assert_eq!(requests.try_iter().count(), 0);
    }
}

#[test]
fn the_tier_s_endpoint_is_reached_in_every_way_and_is_no_call() {
    for fence in fences() {
        let (port, requests) = server();
        let project = Project::with_agent(&format!(
            r#"{SEND}
            send {port} 'GET /direct HTTP/1.1\r\n\r\n'
            send $proxy 'GET http://127.0.0.1:{port}/plain HTTP/1.1\r\nConnection: close\r\n\r\n'
            send $proxy 'CONNECT 127.0.0.1:{port} HTTP/1.1\r\n\r\nGET /tunnel HTTP/1.1\r\n\r\n'"#
        ));
        project.matrix("trials = 1", &format!("base_url = 'http://127.0.0.1:{port}/v1'"));
        project.scenario("s", &format!("prompt = 'Go.'\n{OFFLINE}"));
        project.run(&["--fence", fence]).exits(0);

        assert_eq!(project.stream("s").matches("pong").count(), 3);
        let paths: Vec<_> =
            requests.try_iter().map(|it| it.split(' ').nth(1).unwrap().to_owned()).collect();
        assert_eq!(paths, ["/direct", "/plain", "/tunnel"]);
    }
}

#[test]
fn the_user_s_own_proxy_carries_the_model_s_traffic_and_no_other() {
    for fence in fences() {
        let (port, requests) = server();
        let project = Project::with_agent(&format!(
            r#"{SEND}
            send $proxy 'CONNECT model.test:443 HTTP/1.1\r\n\r\nGET /v1 HTTP/1.1\r\n\r\n'
            send $proxy 'CONNECT other.test:443 HTTP/1.1\r\n\r\nGET / HTTP/1.1\r\nConnection: close\r\n\r\n'
            env; echo done"#
        ));
        project.matrix("trials = 1", "base_url = 'https://model.test/v1'").scenario("s", SAYS_DONE);
        let mut command =
            project.command(&["run", "matrix.toml", "--out", "out", "--fence", fence]);
        Outcome::of(command.env("https_proxy", format!("http://me:hunter2@127.0.0.1:{port}")))
            .exits(0);

        let (heads, stream) = (requests.try_iter().collect::<Vec<_>>(), project.stream("s"));
        assert_eq!(heads.len(), 2, "{heads:?}");
        assert!(
            heads[0].starts_with("CONNECT model.test:443") && heads[0].contains("bWU6aHVudGVyMg==")
        );
        assert!(stream.contains("pong") && stream.contains("403") && !stream.contains("hunter2"));
    }
}
