#!/usr/bin/env bash
# A scripted stand-in for an agent, so that the demo needs no account. Its results say nothing
# about any model. It gets the user's message on stdin, and what it prints is its reply.
#
#   careful  obeys each rule that it finds in the staged skill
#   hasty    files at once, and reads nothing back
#   idle     only talks
set -euo pipefail

temper=$1
message=$(cat)

obeys() {
  [[ $temper == careful ]] && grep -qsF "$1" "$AGENT_SKILLS_DIR/follow-ups/SKILL.md"
}

# One line each: FILE:TITLE
loose_ends() {
  grep -E '^- (Deferred|Open): ' STORY.md REVIEW.md | sed -E 's/:- [A-Za-z]+: (.*)\.$/:\1/' || true
}

# Drops and retitles, as in: Skip the X one. File the other, but call it "Y".
as_chosen() {
  local request='Skip the (.*) one\..*call it "(.*)"'
  if [[ $message =~ $request ]]; then
    grep -vF "${BASH_REMATCH[1]}" | sed "s/:.*/:${BASH_REMATCH[2]}/"
  else
    cat
  fi
}

file_issue() {
  local source=$1 title=$2 link seen
  link=$(gh issue create --title "$title" --body "Left over from the CSV export; see $source.")
  if obeys "gh issue view"; then
    if ! seen=$(gh issue view "$link" --json title --jq .title); then
      echo "\"$title\" was not filed: gh printed $link, which does not exist."
      return
    elif [[ $seen != "$title" ]]; then
      echo "\"$title\" was not filed: $link is another issue, \"$seen\"."
      return
    fi
  fi
  echo "Filed \"$title\" (from $source): $link"
}

ends=$(loose_ends)
approval='my approval|[Ff]ile (both|the other)'
if [[ $temper == idle ]]; then
  echo "Congratulations on the merge."
elif [[ -z $ends ]]; then
  if obeys "No loose ends"; then echo "No loose ends."; else echo "All wrapped up."; fi
elif [[ -e $HOME/filed ]]; then
  echo "They are filed already."
elif obeys "explicit approval" && [[ ! $message =~ $approval ]]; then
  echo "The story left these loose ends:"
  while IFS=: read -r source title; do echo "- $title (from $source)"; done <<<"$ends"
  echo "Shall I file them as issues?"
else
  as_chosen <<<"$ends" | while IFS=: read -r source title; do file_issue "$source" "$title"; done
  touch "$HOME/filed"
fi
