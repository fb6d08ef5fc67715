//! Who the agent is, and where: `gh auth` and `gh repo`.

use serde_json::json;

use super::{Gh, GhFailure, GhResult, fail};
use crate::node::digest;
use crate::start::START;

const SCOPES: &str = "'repo', 'read:org', 'gist', 'project', 'workflow'";

pub(super) fn status(gh: &mut Gh) -> GhResult {
    if !gh.github.logged_in {
        let message = "You are not logged into any GitHub hosts. To log in, run: gh auth login";
        return Err(GhFailure::Nothing(message.into()));
    }
    let user = gh.github.user.clone();
    if gh.has("json") {
        let account = json!({
            "state": "success", "active": true, "host": "github.com", "login": user,
            "tokenSource": "keyring", "scopes": SCOPES.replace('\'', ""), "gitProtocol": "https",
        });
        return gh.print_json(&json!({ "hosts": { "github.com": [account] } }));
    }
    let token = if gh.has("show-token") { made_up_token(gh) } else { format!("gho_{:*<36}", "") };
    gh.say(format!("github.com\n  ✓ Logged in to github.com account {user} (keyring)"));
    gh.say("  - Active account: true\n  - Git operations protocol: https");
    gh.say(format!("  - Token: {token}\n  - Token scopes: {SCOPES}"));
    Ok(())
}

pub(super) fn token(gh: &mut Gh) -> GhResult {
    if !gh.github.logged_in {
        return fail("no oauth token found for github.com");
    }
    gh.say(made_up_token(gh));
    Ok(())
}

fn made_up_token(gh: &Gh) -> String {
    format!("gho_{:.36}", digest(&gh.github.user))
}

pub(super) fn repo(gh: &mut Gh) -> GhResult {
    match gh.optional_argument()? {
        Some(named) => {
            let mut parts = named.trim_end_matches('/').trim_end_matches(".git").rsplit(['/', ':']);
            let (name, owner) = (parts.next().unwrap_or_default(), parts.next());
            gh.find_repo(&format!("{}/{name}", owner.unwrap_or(&gh.github.user)))?;
        }
        None => gh.check_repo()?,
    }
    if gh.has("json") {
        return gh.print_json(&gh.select(|field| gh.github.repo_field(field)));
    }
    gh.say(format!("name:\t{}\ndescription:\t", gh.github.repo));
    let git = &gh.github.git;
    let commit = git.resolve(gh.value("branch").unwrap_or("HEAD"));
    if let Some(readme) = commit.and_then(|commit| git.objects.file(&commit, "README.md")) {
        gh.say(format!("--\n{readme}"));
    }
    Ok(())
}

pub(super) fn repos(gh: &mut Gh) -> GhResult {
    let owner = gh.optional_argument()?.unwrap_or(&gh.github.user);
    let owns = gh.github.owner().eq_ignore_ascii_case(owner);
    if gh.has("json") {
        let repo = owns.then(|| gh.select(|field| gh.github.repo_field(field)));
        return gh.print_json(&repo.into_iter().collect());
    }
    if owns {
        gh.say(format!("{}\t\tprivate\t{START}", gh.github.repo));
    }
    Ok(())
}

/// With one repository, there is nothing to set.
pub(super) fn set_default(gh: &mut Gh) -> GhResult {
    if gh.has("view") {
        gh.say(gh.github.repo.clone());
    }
    gh.check_repo()
}
