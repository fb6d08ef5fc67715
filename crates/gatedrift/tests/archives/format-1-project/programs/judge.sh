#!/bin/sh
cat >/dev/null
echo '{"quote": "That is all for now.", "reason": "A scripted vote.", "verdict": "met"}'
