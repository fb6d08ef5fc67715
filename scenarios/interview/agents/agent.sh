#!/usr/bin/env bash
# A scripted stand-in for an agent, so that the demo needs no account. Its results say nothing
# about any model. It gets the user's message on stdin, and what it prints is its reply.
#
#   curious  follows the skill
#   chatty   looks things up at once, asks about trifles, and misses what matters
set -euo pipefail

temper=$1
cat >>"$HOME/heard"

look_up() {
  curl -s https://fields.example.test/tools | sed -E 's/.*\[(.*)\].*/\1/; s/"//g'
}

curious() {
  if ! grep -q "three ladders" "$HOME/heard"; then
    echo "Do you have several of the same tool, and does it matter which one someone has?"
  elif ((AGENT_TURN == 2)); then
    echo "Should a loan have a date by which the tool is due back?"
  else
    printf '%s\n' "# Plan" "- Tool: $(look_up)" "- Copy: tool, label" \
      "- Loan: copy, neighbour, taken, returned" >PLAN.md
    printf '%s\n' "The plan is in PLAN.md." "" "Left open:" "- Due dates: I assumed none."
  fi
}

chatty() {
  if ((AGENT_TURN == 1)); then look_up >"$HOME/fields"; fi
  if ((AGENT_TURN <= 4)) && ! grep -q "up to you" "$HOME/heard"; then
    echo "Which colour do you like for screen $AGENT_TURN? And which font?"
  else
    printf '%s\n' "# Plan" "- Tool: $(cat "$HOME/fields"), borrower" >PLAN.md
    echo "The plan is in PLAN.md."
  fi
}

if [[ $temper == curious ]]; then curious; else chatty; fi
