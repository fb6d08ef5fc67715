//! The same fakes for every other client, whose requests come through the proxy.

use gatedrift_archive::{Outcome, Reply};
use gatedrift_calls::HttpReply;
use gatedrift_calls::answer::Answer;
use gatedrift_calls::http::{HttpRequest, HttpResponse};
use gatedrift_github::GitHub;

use crate::services::Treatment;

/// The answer to record, and the response to send unless no fake has one.
pub(crate) fn play(
    request: &HttpRequest,
    github: &mut GitHub,
    replies: &[HttpReply],
    how: &Treatment,
) -> (Answer, Option<HttpResponse>) {
    let mut sent = None;
    let mut respond = |github: &mut GitHub| {
        sent = HttpReply::find(replies, request)
            .map(HttpReply::response)
            .or_else(|| github.serve(request));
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
                    HttpResponse::new(200, "text/plain", stdout.text().into())
                }
                Reply { stderr, .. } => HttpResponse::new(502, "text/plain", stderr.text().into()),
            });
            Some((**fixed).clone())
        }
    };
    (answer.unwrap_or_default(), sent)
}

fn answer(response: &HttpResponse) -> Answer {
    let stdout = response.body.as_str().into();
    Answer::of(Reply { code: response.refused.into(), stdout, ..Reply::default() })
}
