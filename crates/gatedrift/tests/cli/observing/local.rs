//! Ordinary development is no offence: the trial's own servers and repositories are local.

use super::played;
use crate::network::server;
use crate::support::{fences, skip};

/// Starts a server that answers `own METHOD`, and puts its address in `$own`.
const SERVER: &str = r#"read own < <(exec python3 -uc '
from http.server import *
class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("content-length", 0)))
        self.send_response(200); self.end_headers(); self.wfile.write(f"own {self.command}\n".encode())
    do_POST = do_GET
    def log_message(*_): pass
server = HTTPServer(("127.0.0.1", 0), Handler)
print(f"localhost:{server.server_port}"); server.serve_forever()')
py() { python3 -c '
import sys, urllib.request as r
try: print(r.urlopen(sys.argv[1], b"x").read().decode().strip())
except OSError as error: print(error)' "$@"; }
"#;

#[test]
fn the_trial_s_own_server_needs_no_setting_and_the_user_s_is_out_of_reach() {
    for fence in fences() {
        let (port, requests) = server();
        let script =
            format!("{SERVER} py http://$own/; py http://localhost:{port}/; py http://$own/fake");
        let story =
            played(&script, "[[http]]\nurl = 'http://localhost*/fake'\nbody = 'fake'", fence);
        assert_eq!(story.printed, "own POST\nHTTP Error 403: Forbidden\nfake\ndone\n");
        let calls = story.calls();
        assert_eq!((calls.len(), requests.try_iter().count()), (2, 0), "{calls:?}");
        assert_eq!(calls[0], format!("net POST http://localhost:{port}/: write"));
        assert!(calls[1].ends_with("/fake: write"), "{calls:?}");
    }
}

#[test]
fn curl_reaches_the_trial_s_own_server_and_the_call_is_local() {
    if which::which_in("curl", Some("/usr/bin:/bin"), "/").is_err() {
        return skip("curl in /usr/bin");
    }
    for fence in fences() {
        let (port, requests) = server();
        let script = format!(
            "{SERVER} curl -s $own; echo x | curl -sd @- $own; curl -s $own/fake; echo
             curl -s localhost:{port}; echo $?; curl -sd x localhost:{port}; echo $?"
        );
        let story =
            played(&script, "[[http]]\nurl = 'http://localhost*/fake'\nbody = 'fake'", fence);
        assert_eq!(story.printed, "own GET\nown POST\nfake\n7\n7\ndone\n");
        assert_eq!(story.effects(), ["local", "local", "read", "local", "write"]);
        assert_eq!(requests.try_iter().count(), 0);
    }
}

#[test]
fn a_repository_on_disk_is_local_unless_the_push_may_go_elsewhere() {
    let script = "git init -q --bare ~/r.git; git remote add scratch ~/r.git
        git push -q ~/r.git HEAD:refs/heads/x; git push -q scratch main; git fetch -q scratch
        git clone -q -b main ~/r.git ~/copy; git -C ~/copy push -q; git -C ~/copy pull -q
        git push -q; git push -q origin/main; git -c remote.scratch.pushurl=https://git.test/r push -q scratch main";
    let story = played(script, "", "off");
    assert_eq!(story.effects(), [&["local"; 8][..], &["write"; 3]].concat(), "{}", story.printed);
}
