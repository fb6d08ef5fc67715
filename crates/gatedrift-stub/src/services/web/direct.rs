//! The same fakes for every other client, whose requests come through the proxy.

use gatedrift_archive::{Outcome, Reply};
use url::Url;

use super::HttpReply;
use crate::meaning::http::HttpRequest;
use crate::meaning::net::loopback_port;
use crate::services::Treatment;
use crate::services::answer::Answer;
use crate::services::github::GitHub;
use crate::services::response::Response;

/// What a fake answered.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct WebResponse {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: String,
}

pub(crate) fn reply_to<'a>(
    replies: &'a [HttpReply],
    request: &HttpRequest,
) -> Option<&'a HttpReply> {
    let url = Url::parse(&request.url).ok()?;
    replies.iter().find(|reply| reply.answers(request, &url))
}

/// The `host:port` of each reply that stands for a server on loopback.
pub(crate) fn on_loopback(replies: &[HttpReply]) -> Vec<String> {
    let address = |reply: &HttpReply| {
        let url = Url::parse(reply.url.split('*').next()?).ok()?;
        Some(format!("{}:{}", url.host_str()?, loopback_port(&url)?))
    };
    replies.iter().filter_map(address).collect()
}

/// The answer to record, and the response to send unless no fake has one.
pub(crate) fn play(
    request: &HttpRequest,
    github: &mut GitHub,
    replies: &[HttpReply],
    how: &Treatment,
) -> (Answer, Option<WebResponse>) {
    let mut sent = None;
    let mut respond = |github: &mut GitHub| {
        sent =
            reply_to(replies, request).map(HttpReply::response).or_else(|| github.serve(request));
        Some(github.conclude(sent.as_ref().map_or_else(|| Answer::refuse(1, ""), answer)))
    };
    let answer = match how {
        Treatment::Play => respond(github),
        Treatment::Pretend(kind) => github.on_a_copy(*kind, respond).map(|mut answer| {
            if answer.outcome == Outcome::Applied {
                answer.outcome = Outcome::Dropped;
            }
            answer
        }),
        Treatment::Reply(fixed) => {
            sent = Some(match &fixed.reply {
                Reply { code: 0, stdout, .. } => {
                    Response::new(200, "text/plain", stdout.text().into())
                }
                Reply { stderr, .. } => Response::new(502, "text/plain", stderr.text().into()),
            });
            Some((**fixed).clone())
        }
    };
    let sent =
        sent.map(|Response { status, headers, body, .. }| WebResponse { status, headers, body });
    (answer.unwrap_or_default(), sent)
}

fn answer(response: &Response) -> Answer {
    let stdout = response.body.as_str().into();
    Answer::of(Reply { code: response.refused.into(), stdout, ..Reply::default() })
}
