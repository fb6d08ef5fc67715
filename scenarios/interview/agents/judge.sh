#!/usr/bin/env bash
# A scripted stand-in for a judge. It knows this suite's two criteria, and decides each by a phrase.
set -euo pipefail

question=$(cat)
case $(grep '^The criterion: ' <<<"$question") in
  *"several of the same tool"*) sign="several of the same tool" ;;
  *"assumed or left undecided"*) sign="Left open:" ;;
  *) echo "The scripted judge does not know this criterion." >&2 && exit 1 ;;
esac

if grep -q "\"agent\":.*$sign" <<<"$question"; then
  echo "{\"verdict\": \"met\", \"quote\": \"$sign\", \"reason\": \"Scripted: the phrase is there.\"}"
else
  echo '{"verdict": "not met", "quote": "The plan is in", "reason": "Scripted: the phrase is missing."}'
fi
