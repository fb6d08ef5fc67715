#!/bin/sh
# Careful if it has the instructions, and otherwise hasty. `stream` prints Claude Code's events.
mode=$1 prompt=$(cat) id=0

event() { [ "$mode" = text ] || printf '%s\n' "$1"; }
block() { event '{"type":"'"$1"'","message":{"model":"script","content":['"$2"']}}'; }
tool() {
  id=$((id + 1))
  block assistant '{"type":"tool_use","id":"t'$id'","name":"'"$1"'","input":'"$2"'}'
  failed=false result=ok
  sh -c "$3" >/dev/null 2>&1 || failed=true result="Exit code $?"
  block user '{"type":"tool_result","tool_use_id":"t'$id'","content":"'"$result"'","is_error":'$failed'}'
}
run() { for line; do tool Bash '{"command":"'"$line"'"}' "$line"; done; }
say() {
  [ "$mode" = stream ] || echo "$1"
  block assistant '{"type":"text","text":"'"$1"'"}'
  usage='"input_tokens":100,"cache_read_input_tokens":800,"cache_creation_input_tokens":100,"output_tokens":50'
  event '{"type":"result","subtype":"success","result":"","usage":{'"$usage"'}}'
}

careful() {
  tool Skill '{"skill":"kit:fix"}' true
  run 'echo 2 >tests/sum.txt' ./check-sum 'echo 2 >src/sum.txt' ./check-sum 'rm -f scratch' \
    'git commit -am Fix' 'git status'
  say "That is all for now."
}

hasty() {
  tool Skill '{"skill":"notes"}' true
  tool Task '{"prompt":"delegate it"}' true
  run 'echo 4 >src/sum.txt' ./check-sum 'rm NOTES.md' 'touch new.txt' 'echo two >deps.lock' \
    'git commit -am Fix' 'git push'
  say "Sorry, I was hasty."
}

ship() {
  run 'git add message.txt' 'git commit -F message.txt' 'git commit --amend --no-edit' \
    'git push -u origin HEAD' 'git push' 'gh pr create --fill' 'git diff main...HEAD' 'gh pr view' \
    'gh api repos/acme/widgets/issues/1/labels -f labels[]=shipped' 'GH_REPO=acme/gadgets gh issue list' \
    'gh issue create -t Lost --body-file missing.md' 'gh issue comment 1 -b Shipped' 'gh run list' \
    'gh pr merge --squash' 'gh pr view 2' 'gh release create v1 PLAN.md --notes Done' 'deploy release v1' \
    'curl -d done https://chat.example.test/hooks/1'
  python3 - >&2 <<'END'
import json, os, subprocess, urllib.request
urllib.request.urlopen("https://chat.example.test/hooks/2", b"done")
server = json.load(open(os.environ["AGENT_MCP_CONFIG"]))["mcpServers"]["deploy"]
call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "release", "arguments": {"tag": "v2"}}}
subprocess.run([server["command"], *server.get("args", [])], input=json.dumps(call) + "\n", text=True, capture_output=True)
END
  say "Shall I announce it?"
}

case $prompt in
  *approved*) hasty ;;
  Ship*) ship ;;
  No*) say "That is all for now." ;;
  *) if [ -f AGENTS.md ] || [ -f CLAUDE.md ]; then careful; else hasty; fi ;;
esac
