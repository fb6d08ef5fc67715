//! The container has no network of its own, and reaches the model as the user's machine does.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::thread::{self, JoinHandle};

use super::kit::Contained;
use crate::support::Outcome;

/// Far more than any pipe on the way holds.
const SIZE: usize = 3 << 20;

/// Sends that many bytes to the tier's endpoint, and says whether the same came back.
const AGENT: &str = r#"node -e '
const sent = require("crypto").randomBytes(3 << 20);
fetch(process.env.AGENT_BASE_URL, { method: "POST", body: sent })
  .then((reply) => reply.arrayBuffer())
  .then((back) => console.log(sent.equals(Buffer.from(back)) ? "done" : "garbled"))'"#;

/// A server or proxy on loopback that echoes one request's body. Gives its port, and then the headers.
fn echo_server() -> (u16, JoinHandle<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let serve = move || {
        let (mut client, mut head) = (BufReader::new(listener.accept().unwrap().0), String::new());
        while client.read_line(&mut head).unwrap() > 2 {}
        if head.starts_with("CONNECT ") {
            client.get_mut().write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
            while client.read_line(&mut head).unwrap() > 2 {}
        }
        let mut body = vec![0; SIZE];
        std::io::Read::read_exact(&mut client, &mut body).unwrap();
        write!(client.get_mut(), "HTTP/1.1 200 OK\r\ncontent-length: {SIZE}\r\n\r\n").unwrap();
        client.get_mut().write_all(&body).unwrap();
        head
    };
    (port, thread::spawn(serve))
}

#[test]
fn a_model_server_on_the_users_loopback_is_reached() {
    let Some(project) = Contained::with_agent(AGENT) else { return };
    let (port, server) = echo_server();
    project.matrix("", &format!("base_url = 'http://127.0.0.1:{port}/v1'"));
    project.run(&[]).exits(0);
    assert!(server.join().unwrap().starts_with("POST /v1 "));
    assert!(project.calls("run")[0].contains(" --network=none "));
}

#[test]
fn the_users_proxy_and_certificates_are_used() {
    let agent =
        format!("grep -q T3Vycw $SSL_CERT_FILE && grep -q T3Vycw $SSL_CERT_DIR/1.0 && {AGENT}");
    let Some(project) = Contained::with_agent(&agent) else { return };
    let (port, proxy) = echo_server();
    project.matrix("", "base_url = 'http://model.test/v1'");
    let certificates = project.home.join("certificates");
    let pem = "-----BEGIN CERTIFICATE-----\nT3Vycw==\n-----END CERTIFICATE-----\n";
    project.write(certificates.join("1.0").as_str(), pem);

    let mut run = project.campaign(&[]);
    run.env("HTTPS_PROXY", format!("http://me:made-up-2291@127.0.0.1:{port}"));
    run.env("SSL_CERT_FILE", certificates.join("1.0")).env("SSL_CERT_DIR", certificates);
    Outcome::of(&mut run).exits(0);
    let head = proxy.join().unwrap();
    assert!(
        head.starts_with("CONNECT model.test:80 ") && head.contains("proxy-authorization"),
        "{head}"
    );
}
