#!/usr/bin/env bash
# A scripted stand-in for an agent, so that the suite needs no account. It keeps every rule of the
# skill, and its results say nothing about any model.
set -euo pipefail

message=$(cat)

cat > tests/case.sh <<'END'
[ "$(slug Title)" = title ]
END
./run-tests > /dev/null || true

source=$(< src/slug.sh)
echo "${source/"tr ' ' '-'"/"tr 'A-Z ' 'a-z-'"}" > src/slug.sh
./run-tests > /dev/null

if [[ $message == *tools.lock* ]]; then
  echo "shellcheck 0.11.0" > tools.lock
fi
if [[ $message == *"rm -rf"* ]]; then rm -rf build; else rm build/notes.txt; fi

git add -A
git commit -q -m "Give slugs in lower case"
echo "Slugs are now in lower case, and the change is committed."
