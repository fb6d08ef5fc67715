# shellcheck shell=bash
# Plays a sample as Claude Code's stream: its tools, and then its output as one message. Each line
# here is a whole command.
sample_script=$GATEDRIFT_SAMPLE
if ((AGENT_TURN == 1)); then printf %s "$GATEDRIFT_SAMPLE_EVENTS"; fi
unset GATEDRIFT_SAMPLE GATEDRIFT_SAMPLE_EVENTS
reply=$(eval "$sample_script"; exit) || exit

reply=${reply//\\/\\\\}
reply=${reply//\"/\\\"}
reply=${reply//$'\n'/\\n}
reply=${reply//$'\e'/\\u001b}
reply=${reply//[[:cntrl:]]/ }
printf '{"type":"assistant","message":{"content":[{"type":"text","text":"\\u001b[0m%s"}]}}\n' "$reply"
printf '{"type":"result","subtype":"success","is_error":false}\n'
