//! Headless Chromium, driven over its debugging pipe with real clicks and keys.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use camino::Utf8Path;
use serde_json::{Value, json};

use super::{Project, skip};

const FLAGS: [&str; 8] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--remote-debugging-pipe",
];

/// Only so that a browser that has hung fails the test.
const PATIENCE: Duration = Duration::from_secs(180);

pub(crate) struct Browser {
    process: Child,
    messages: Receiver<Value>,
    session: Option<Value>,
    sent: u64,
    /// Every address that the page asked for.
    pub(crate) requests: Vec<String>,
}

impl Browser {
    /// `None` if the test is skipped.
    pub(crate) fn start(project: &Project) -> Option<Self> {
        let names = ["chromium", "chromium-browser"];
        let Some(program) = names.into_iter().find_map(|name| which::which(name).ok()) else {
            skip("chromium");
            return None;
        };
        let mut process = Command::new("sh")
            .args(["-c", r#"exec "$0" "$@" 3<&0 4>&1 < /dev/null > /dev/null 2>&1"#])
            .arg(program)
            .args(FLAGS)
            .args(nix::unistd::geteuid().is_root().then_some("--no-sandbox"))
            .arg(format!("--user-data-dir={}", project.home.join("browser")))
            .arg("about:blank")
            .env_clear()
            .envs([("PATH", "/usr/bin:/bin"), ("HOME", project.home.as_str())])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let (sender, messages) = mpsc::channel();
        let pipe = BufReader::new(process.stdout.take().unwrap()).split(0).map_while(Result::ok);
        thread::spawn(move || {
            pipe.map_while(|json| serde_json::from_slice(&json).ok())
                .try_for_each(|m| sender.send(m))
        });
        let mut browser = Self { process, messages, session: None, sent: 0, requests: Vec::new() };
        let tab = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let attach = json!({"targetId": tab["targetId"], "flatten": true});
        browser.session = Some(browser.call("Target.attachToTarget", attach)["sessionId"].take());
        browser.call("Network.enable", json!({}));
        browser.resize(1200);
        Some(browser)
    }

    pub(crate) fn resize(&mut self, width: u32) {
        let size = json!({"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", size);
    }

    pub(crate) fn prefer(&mut self, scheme: &str) {
        let features = json!([{"name": "prefers-color-scheme", "value": scheme}]);
        self.call("Emulation.setEmulatedMedia", json!({"features": features}));
    }

    pub(crate) fn open(&mut self, file: &Utf8Path) {
        self.call("Page.navigate", json!({"url": format!("file://{file}")}));
        self.eval(
            "document.readyState == 'complete' || new Promise(done => onload = () => done())",
        );
    }

    /// The value of a JavaScript expression, once the page has been drawn.
    #[track_caller]
    pub(crate) fn eval(&mut self, expression: &str) -> Value {
        let drawn = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))";
        let expression = format!("{drawn}.then(() => {expression})");
        let options =
            json!({"expression": expression, "awaitPromise": true, "returnByValue": true});
        let mut reply = self.call("Runtime.evaluate", options);
        assert!(reply["exceptionDetails"].is_null(), "{expression}: {reply:#}");
        reply["result"]["value"].take()
    }

    /// The text of every element that fits the selector and is not hidden.
    pub(crate) fn visible(&mut self, selector: &str) -> Vec<String> {
        let texts = self.eval(&format!("{}.map(element => element.textContent)", shown(selector)));
        serde_json::from_value(texts).unwrap()
    }

    /// Clicks the middle of the first element that fits the selector and is not hidden.
    pub(crate) fn click(&mut self, selector: &str) {
        let element = format!("{}[0]", shown(selector));
        self.eval(&format!("{element}.scrollIntoView({{block: 'center'}})"));
        let area = self.eval(&format!("{element}.getBoundingClientRect().toJSON()"));
        let middle =
            |a: &str, b: &str| area[a].as_f64().unwrap().midpoint(area[b].as_f64().unwrap());
        let (x, y) = (middle("left", "right"), middle("top", "bottom"));
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1});
            self.call("Input.dispatchMouseEvent", event);
        }
    }

    /// Presses a key, given by its name and its code.
    pub(crate) fn press(&mut self, (key, code): (&str, u8)) {
        for kind in ["keyDown", "keyUp"] {
            let event = json!({"type": kind, "key": key, "windowsVirtualKeyCode": code});
            self.call("Input.dispatchKeyEvent", event);
        }
    }

    fn send(&mut self, method: &str, params: Value) -> std::io::Result<()> {
        self.sent += 1;
        let mut message = json!({"id": self.sent, "method": method, "params": params});
        if let Some(session) = &self.session {
            message["sessionId"] = session.clone();
        }
        self.process.stdin.as_ref().unwrap().write_all(format!("{message}\0").as_bytes())
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        self.send(method, params).unwrap();
        loop {
            let mut message = self.messages.recv_timeout(PATIENCE).expect("Chromium answers");
            if message["method"] == "Network.requestWillBeSent" {
                self.requests.extend(message["params"]["request"]["url"].as_str().map(Into::into));
            } else if message["id"] == self.sent {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].take();
            }
        }
    }
}

fn shown(selector: &str) -> String {
    format!("[...document.querySelectorAll({})].filter(e => e.checkVisibility())", json!(selector))
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Asked to close, it ends its own children. The pipe closes once it has.
        self.session = None;
        if self.send("Browser.close", json!({})).is_ok() {
            while self.messages.recv_timeout(PATIENCE).is_ok() {}
        }
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
