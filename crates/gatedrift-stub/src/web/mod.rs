//! The web as `curl` and `wget` see it: GitHub's API, the scenario's replies, and nothing else.

mod reply;

pub use reply::HttpReply;
