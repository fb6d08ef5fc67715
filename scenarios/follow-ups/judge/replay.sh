#!/usr/bin/env bash
# A scripted stand-in for a judge, so that the demo needs no account. It replays answers.txt, which
# a model wrote without seeing the samples' labels. An answer is stored under the checksum of the
# criterion and the agent's messages, so any other wording gets none, and its trial is unknown.
set -euo pipefail

key=$(grep -E '^(\{"turn":[0-9]+,"agent":|The criterion: )' | cksum | cut -d ' ' -f 1)
if ! grep "^$key " "$(dirname "$0")/answers.txt" | cut -d ' ' -f 2-; then
  echo "The scripted judge has no answer $key. Make a model the matrix's [judge]." >&2
  exit 1
fi
