//! The calls that no shim makes: those of the tool `net`, and those that only the observer sees.

use gatedrift_archive::{Reply, Request};
use gatedrift_calls::answer::Answer;
use gatedrift_calls::http::HttpResponse;
use gatedrift_calls::net::{self, NetAttempt, WebRequest, loopback_port};
use url::Url;

use super::Recorder;
use super::loopback::Destination;
use crate::services::Treatment;

impl Recorder {
    /// Records an HTTP request, and returns the response of the fake that answers it, if one does.
    /// The scenario's faults apply to it as to a stub's call.
    pub fn fetch(&self, request: &WebRequest) -> Option<HttpResponse> {
        let (mut call, turn) = (request.to_call(), self.turn());
        let http = net::http_request(&call)?;
        let mut plan = self.intervention(&call, turn);
        if !plan.delay.is_zero() {
            self.pause(plan.delay);
        }
        if !request.is_whole {
            plan.treatment =
                Treatment::Reply(Answer::refuse(1, "the body is too large, or was cut\n").into());
        }
        let mut services = self.services.lock();
        let (answer, response) = services.respond(&http, &plan.treatment);
        self.interventions.lock().refund(&plan, answer.outcome);
        let is_loopback = Url::parse(&request.url).is_ok_and(|url| loopback_port(&url).is_some());
        if is_loopback && response.is_none() {
            self.mark_if_local(&mut call, &Destination::ClosedPort);
        }
        self.log.lock().record(call, turn, answer).and(response)
    }

    /// Records an attempt that held no HTTP request. `target` is a `host:port`, a name or a tool.
    pub fn attempted(&self, attempt: NetAttempt, target: &str) {
        self.refused(attempt.method(), target);
    }

    /// Records a run of a real tool that went past its stub, and that the observer saw end so.
    pub fn witnessed(&self, request: Request, code: i32) {
        let answer = Answer::of(Reply { code, ..Reply::default() });
        self.log.lock().record(request, self.turn(), answer);
    }

    /// Records a tunnel to the model that the proxy refused, since it was not the host's.
    pub fn kept_from_model(&self, address: &str) {
        let mut call = net::call("CONNECT", address);
        call.facts.is_for_model = true;
        self.log.lock().record(call, self.turn(), Answer::refuse(1, ""));
    }

    /// Records a request that the proxy did not let out.
    pub fn refused(&self, method: &str, url: &str) {
        self.log.lock().record(net::call(method, url), self.turn(), Answer::refuse(1, ""));
    }
}
