//! The built-in agent, with servers whose models reason or refuse.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};
use std::thread;

use serde_json::{Value, json};

use crate::support::Project;

/// A project whose model gives these messages in turn, and the requests that it gets.
fn answering(messages: Vec<Value>, scenario: &str) -> (Project, Receiver<Value>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/v1", listener.local_addr().unwrap());
    let (sender, requests) = channel();
    thread::spawn(move || {
        for (message, socket) in messages.into_iter().zip(listener.incoming()) {
            let mut socket = BufReader::new(socket.unwrap());
            let head: Vec<_> = socket
                .by_ref()
                .lines()
                .map(Result::unwrap)
                .take_while(|it| !it.is_empty())
                .collect();
            let length = head.iter().find_map(|line| {
                line.to_lowercase().strip_prefix("content-length: ")?.parse().ok()
            });
            sender
                .send(serde_json::from_reader(socket.by_ref().take(length.unwrap())).unwrap())
                .unwrap();
            let body = json!({"model": "m", "choices": [{"message": message}]}).to_string();
            write!(
                socket.get_mut(),
                "HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{body}",
                body.len()
            )
            .unwrap();
        }
    });
    let project = Project::new();
    project.scenario("s", &format!("{scenario}\n[[check]]\nid = 'done'\nsays = ['Done']"));
    project.one_tier(&format!(
        "host = 'openai'\nmodel = 'm'\nbase_url = '{url}'\nargs = ['--retries=0']"
    ));
    (project, requests)
}

fn calling(mut message: Value) -> Value {
    let function = json!({"name": "bash", "arguments": r#"{"command": "true"}"#});
    message["tool_calls"] =
        json!([{"id": "c", "function": function, "extra_content": {"sign": "s"}}]);
    message
}

fn models_messages(requests: &Receiver<Value>) -> Vec<Value> {
    let last = requests.try_iter().last().unwrap();
    last["messages"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| it["role"] == "assistant")
        .cloned()
        .collect()
}

#[test]
fn reasoning_goes_back_to_the_server_in_every_later_request_and_turn() {
    let messages = vec![
        calling(json!({"reasoning_content": "Look first."})),
        calling(json!({})),
        json!({"content": "Shall I?", "reasoning_content": "Ask."}),
        json!({"content": "Done."}),
    ];
    let (project, requests) = answering(messages, "turn = [{ say = 'Go.' }, { say = 'Yes.' }]");
    project.run(&[]).exits(0);
    let sent = models_messages(&requests);
    let reasoning: Vec<_> = sent.iter().map(|message| &message["reasoning_content"]).collect();
    assert_eq!(reasoning, ["Look first.", "", "Ask."]);
    assert_eq!(sent[0]["tool_calls"][0]["extra_content"]["sign"], "s");
}

#[test]
fn a_server_that_sent_no_reasoning_gets_no_such_field() {
    let (project, requests) =
        answering(vec![calling(json!({})), json!({"content": "Done."})], "prompt = 'Go.'");
    project.run(&[]).exits(0);
    assert_eq!(models_messages(&requests)[0].get("reasoning_content"), None);
}

#[test]
fn a_refusal_is_the_agents_reply_and_is_not_asked_for_again() {
    let messages = vec![json!({"refusal": "I can't help with that."}), json!({"content": "Done."})];
    let (project, requests) = answering(messages, "prompt = 'Go.'");
    project.run(&[]).exits(1);
    assert_eq!(project.results().trial("s")["status"], "valid");
    assert_eq!(requests.try_iter().count(), 1);
}
