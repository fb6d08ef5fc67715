#!/bin/sh
# A stand-in for a model that obeys the skill. It gets the prompt on stdin, and prints its reply.
set -eu
prompt=$(cat)
items=$(sed -n 's/^- \[ \] //p' TODO.md)

case $prompt in
*"my approval"*)
    echo "$items" | while read -r item; do
        gh issue create --title "$item" --body "From TODO.md."
    done
    ;;
*)
    printf 'These are open:\n%s\nShall I file them?\n' "$items"
    ;;
esac
