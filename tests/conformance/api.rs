//! A mock of the Messages API, which plays a model that makes scripted tool calls.

use std::sync::Arc;
use std::thread::JoinHandle;

use serde_json::{Value, json};
use tiny_http::{Header, Method, Response, Server};

/// Tells the conversation from the client's side requests, such as a subagent's.
pub const PROMPT: &str = "conformance-prompt";

pub fn call_id(index: usize) -> String {
    format!("toolu_{index:05}")
}

pub struct Api {
    server: Arc<Server>,
    requests: JoinHandle<Vec<Value>>,
}

impl Api {
    /// `calls` are each a tool and its input. One reply has `per_turn` of them.
    pub fn start(calls: &[(String, Value)], per_turn: usize) -> Self {
        let block = |(index, (name, input)): (usize, &(String, Value))| json!({"type": "tool_use", "id": call_id(index), "name": name, "input": input});
        let blocks: Vec<_> = calls.iter().enumerate().map(block).collect();
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let listener = Arc::clone(&server);
        Self {
            server,
            requests: std::thread::spawn(move || serve(&listener, blocks.chunks(per_turn))),
        }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.server.server_addr())
    }

    /// Stops, and returns the bodies that were posted.
    pub fn stop(self) -> Vec<Value> {
        self.server.unblock();
        self.requests.join().unwrap()
    }
}

fn serve<'a>(server: &Server, mut turns: impl Iterator<Item = &'a [Value]>) -> Vec<Value> {
    let mut bodies = Vec::new();
    for mut request in server.incoming_requests() {
        // As the client's proxy it also gets, and refuses, whatever was meant for another host.
        if *request.method() != Method::Post {
            let _ = request.respond(Response::empty(403));
            continue;
        }
        let body: Value = serde_json::from_reader(request.as_reader()).unwrap_or_default();
        let is_main = body["tools"][0].is_object() && body["messages"].to_string().contains(PROMPT);
        let (kind, text) = match body["stream"] == true {
            true => (
                "text/event-stream",
                reply(bodies.len(), &body, is_main.then(|| turns.next()).flatten()),
            ),
            false => ("application/json", "{}".to_owned()),
        };
        let header = Header::from_bytes("content-type", kind).unwrap();
        let _ = request.respond(Response::from_string(text).with_header(header));
        bodies.push(body);
    }
    bodies
}

/// The server-sent events of one message. Without calls it is a text that suits prompt hooks too.
fn reply(number: usize, request: &Value, calls: Option<&[Value]>) -> String {
    let usage = json!({"input_tokens": 1, "output_tokens": 1});
    let message = json!({"id": format!("msg_{number}"), "type": "message", "role": "assistant",
        "model": request["model"], "content": [], "usage": usage});
    let mut events = vec![json!({"type": "message_start", "message": message})];
    let text = [json!({"type": "text", "text": ""})];
    for (index, block) in calls.unwrap_or(&text).iter().enumerate() {
        let mut start = block.clone();
        let delta = match start.get_mut("input") {
            Some(input) => {
                json!({"type": "input_json_delta", "partial_json": std::mem::replace(input, json!({})).to_string()})
            }
            None => json!({"type": "text_delta", "text": r#"{"ok": true}"#}),
        };
        events.extend([
            json!({"type": "content_block_start", "index": index, "content_block": start}),
            json!({"type": "content_block_delta", "index": index, "delta": delta}),
            json!({"type": "content_block_stop", "index": index}),
        ]);
    }
    let stop = if calls.is_some() { "tool_use" } else { "end_turn" };
    events.push(json!({"type": "message_delta", "usage": usage, "delta": {"stop_reason": stop}}));
    events.push(json!({"type": "message_stop"}));
    let frame =
        |event: &Value| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap());
    events.iter().map(frame).collect()
}
