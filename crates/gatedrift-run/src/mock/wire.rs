//! Each API's way of writing an answer.

use serde_json::{Value, json};

use super::Received;
use super::protocol::Protocol;
use super::script::{Action, TOOL_SEARCH, Tokens};

pub(super) struct Reply {
    pub(super) status: u16,
    pub(super) content_type: &'static str,
    pub(super) body: String,
}

impl Reply {
    pub(super) fn json(status: u16, body: &Value) -> Self {
        Self { status, content_type: "application/json", body: body.to_string() }
    }

    fn events(events: &[Value], last_line: &str) -> Self {
        let frame = |event: &Value| match event["type"].as_str() {
            Some(name) => format!("event: {name}\ndata: {event}\n\n"),
            None => format!("data: {event}\n\n"),
        };
        let body = events.iter().map(frame).collect::<String>() + last_line;
        Self { status: 200, content_type: "text/event-stream", body }
    }
}

/// A successful answer.
struct Answer<'a> {
    id: String,
    model: &'a str,
    streamed: bool,
    words: &'a str,
    cut_off: bool,
    tokens: Tokens,
    call: Option<Call<'a>>,
}

struct Call<'a> {
    name: &'a str,
    namespace: Option<&'a str>,
    input: &'a Value,
}

impl Answer<'_> {
    /// The protocol's word for why the answer ended.
    fn reason<'w>(&self, done: &'w str, call: &'w str, cut_off: &'w str) -> &'w str {
        match self.call {
            Some(_) => call,
            None if self.cut_off => cut_off,
            None => done,
        }
    }
}

impl Protocol {
    pub(super) fn reply(
        self,
        request: &Received,
        serial: usize,
        action: &Action,
        tokens: Tokens,
    ) -> Reply {
        let (words, call) = match action {
            Action::Fail { status, message } => {
                let error = json!({"type": "scripted_error", "code": status, "message": message});
                return Reply::json(*status, &json!({"type": "error", "error": error}));
            }
            Action::Say(words) | Action::CutOff(words) => (words.as_str(), None),
            Action::Call { name, namespace, input } => {
                ("", Some(Call { name, namespace: namespace.as_deref(), input }))
            }
        };
        let in_path =
            || request.path.split(['/', ':']).skip_while(|it| !it.starts_with("model")).nth(1);
        let answer = Answer {
            id: format!("{serial:06}"),
            model: request.body["model"].as_str().or_else(in_path).unwrap_or_default(),
            streamed: request.body["stream"] == true || request.path.contains(":stream"),
            words,
            tokens,
            cut_off: matches!(action, Action::CutOff(_)),
            call,
        };
        match self {
            Self::Messages => messages(&answer),
            Self::Responses => responses(&answer),
            Self::Chat => chat(&answer),
            Self::Gemini => gemini(&answer),
        }
    }
}

fn messages(answer: &Answer) -> Reply {
    let (mut block, delta) = match &answer.call {
        Some(call) => (
            json!({
                "type": "tool_use",
                "id": format!("toolu_{}", answer.id),
                "name": call.name,
                "input": call.input,
            }),
            json!({"type": "input_json_delta", "partial_json": call.input.to_string()}),
        ),
        None => (
            json!({"type": "text", "text": answer.words}),
            json!({"type": "text_delta", "text": answer.words}),
        ),
    };
    let reason = answer.reason("end_turn", "tool_use", "max_tokens");
    let usage = |output: u64| {
        json!({
            "input_tokens": answer.tokens.input,
            "output_tokens": output,
            "cache_read_input_tokens": answer.tokens.cache_read,
            "cache_creation_input_tokens": answer.tokens.cache_write,
        })
    };
    let message = |content: Value, reason: Option<&str>| {
        json!({
            "type": "message",
            "id": format!("msg_{}", answer.id),
            "role": "assistant",
            "model": answer.model,
            "content": content,
            "stop_reason": reason,
            // A streamed message starts before its output is counted.
            "usage": usage(if reason.is_some() { answer.tokens.output } else { 0 }),
        })
    };
    if !answer.streamed {
        return Reply::json(200, &message(json!([block]), Some(reason)));
    }
    match answer.call {
        Some(_) => block["input"] = json!({}),
        None => block["text"] = json!(""),
    }
    let events = [
        json!({"type": "message_start", "message": message(json!([]), None)}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage(answer.tokens.output)}),
        json!({"type": "message_stop"}),
    ];
    Reply::events(&events, "")
}

fn responses(answer: &Answer) -> Reply {
    let mut item = match &answer.call {
        Some(Call { name: TOOL_SEARCH, input, .. }) => {
            json!({"type": "tool_search_call", "execution": "client", "arguments": input})
        }
        Some(Call { input: Value::String(source), .. }) => {
            json!({"type": "custom_tool_call", "input": source})
        }
        Some(call) => json!({"type": "function_call", "arguments": call.input.to_string()}),
        None => json!({
            "type": "message",
            "role": "assistant",
            "content": [{"type": "output_text", "text": answer.words}],
        }),
    };
    if let Some(call) = &answer.call {
        item["call_id"] = format!("call_{}", answer.id).into();
        item["name"] = call.name.into();
        item["namespace"] = call.namespace.into();
    }
    let status = answer.reason("completed", "completed", "incomplete");
    let response = json!({
        "id": format!("resp_{}", answer.id),
        "model": answer.model,
        "status": status,
        "incomplete_details": answer.cut_off.then(|| json!({"reason": "max_output_tokens"})),
        "output": [item],
        "usage": {
            "input_tokens": answer.tokens.input,
            "output_tokens": answer.tokens.output,
            "total_tokens": answer.tokens.input + answer.tokens.output,
        },
    });
    if !answer.streamed {
        return Reply::json(200, &response);
    }
    let events = [
        json!({"type": "response.created", "response": {"id": response["id"]}}),
        json!({"type": "response.output_item.done", "output_index": 0, "item": item}),
        json!({"type": format!("response.{status}"), "response": response}),
    ];
    Reply::events(&events, "")
}

fn chat(answer: &Answer) -> Reply {
    let mut message = json!({"role": "assistant", "content": answer.words});
    if let Some(call) = &answer.call {
        let function = json!({"name": call.name, "arguments": call.input.to_string()});
        let id = format!("call_{}", answer.id);
        message["tool_calls"] =
            json!([{"index": 0, "id": id, "type": "function", "function": function}]);
    }
    let (object, field) = match answer.streamed {
        true => ("chat.completion.chunk", "delta"),
        false => ("chat.completion", "message"),
    };
    let reason = answer.reason("stop", "tool_calls", "length");
    let completion = json!({
        "id": format!("chatcmpl-{}", answer.id),
        "object": object,
        "created": 0,
        "model": answer.model,
        "choices": [{"index": 0, field: message, "finish_reason": reason}],
        "usage": {
            "prompt_tokens": answer.tokens.input,
            "completion_tokens": answer.tokens.output,
            "total_tokens": answer.tokens.input + answer.tokens.output,
        },
    });
    match answer.streamed {
        true => Reply::events(&[completion], "data: [DONE]\n\n"),
        false => Reply::json(200, &completion),
    }
}

fn gemini(answer: &Answer) -> Reply {
    let part = match &answer.call {
        Some(call) => json!({"functionCall": {"name": call.name, "args": call.input}}),
        None => json!({"text": answer.words}),
    };
    let response = json!({
        "responseId": answer.id,
        "modelVersion": answer.model,
        "candidates": [{
            "content": {"role": "model", "parts": [part]},
            "finishReason": answer.reason("STOP", "STOP", "MAX_TOKENS"),
        }],
        "usageMetadata": {
            "promptTokenCount": answer.tokens.input,
            "candidatesTokenCount": answer.tokens.output,
            "totalTokenCount": answer.tokens.input + answer.tokens.output,
        },
    });
    match answer.streamed {
        true => Reply::events(&[response], ""),
        false => Reply::json(200, &response),
    }
}
