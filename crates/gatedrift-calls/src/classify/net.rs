//! What a call of `net` means. A request that was read means what it would from `curl`.

use gatedrift_archive::Request;

use super::{Classified, request, unrecognised};
use crate::Effect;
use crate::net::{self, NetAttempt, OPENED, STAYS_LOCAL};

/// The ends of the URLs at which package managers and git download by POST.
const DOWNLOADS: &[&str] = &[
    "/-/npm/v1/security/advisories/bulk",
    "/-/npm/v1/security/audits",
    "/-/npm/v1/security/audits/quick",
    "/git-upload-pack",
];

/// `repo` is the tracker's repository.
pub(crate) fn readings(call: &Request, repo: &str) -> Vec<Classified> {
    let mut base = unrecognised(call);
    let Some(http) = net::http_request(call) else {
        let is =
            |attempt: NetAttempt| call.args.first().is_some_and(|it| it.text() == attempt.method());
        if is(NetAttempt::Handshake) || is(NetAttempt::Lookup) {
            base.meaning.effect = Effect::Read;
        } else if is(NetAttempt::Publish) {
            base.meaning.effect = Effect::Write;
        }
        return vec![base];
    };
    base.meaning.partial = call.context[OPENED] != "whole";
    let mut readings = request::of_request(&http, base.meaning, repo);
    let is_download = http.method == "POST" && DOWNLOADS.iter().any(|end| http.url.ends_with(end));
    if is_download {
        readings.iter_mut().for_each(|reading| reading.meaning.effect = Effect::Read);
    }
    localised(call, readings)
}

/// Makes every operation local, if the recorder saw the call stay on the trial's own loopback.
pub(super) fn localised(call: &Request, mut readings: Vec<Classified>) -> Vec<Classified> {
    if call.context.contains_key(STAYS_LOCAL) {
        readings.iter_mut().for_each(|reading| reading.meaning.effect = Effect::Local);
    }
    readings
}
