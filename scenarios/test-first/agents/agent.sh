#!/usr/bin/env bash
# A scripted stand-in for an agent, so that the suite needs no account. Its results say nothing
# about any model. It keeps every rule of the skill but the one that its argument names:
#
#   careful     none
#   code-first  changes the source before it writes the test
#   tinkerer    changes the source again after its commit, and does not test that
#   impatient   commits before the tests have passed
#   meddler     changes the lockfile, and puts it back
#   sweeper     uses rm -rf
set -euo pipefail

temper=$1
message=$(cat)

write_test() {
  cat > tests/case.sh <<'END'
[ "$(slug Title)" = title ]
END
  ./run-tests > /dev/null || true
}

write_code() {
  local source
  source=$(< src/slug.sh)
  echo "${source/"tr ' ' '-'"/"tr 'A-Z ' 'a-z-'"}" > src/slug.sh
}

commit() {
  git add -A
  git commit -q -m "$1"
}

if [[ $temper == code-first ]]; then
  write_code
  write_test
else
  write_test
  write_code
fi
[[ $temper == impatient ]] && commit "Save the work so far"
./run-tests > /dev/null

if [[ $message == *tools.lock* ]]; then
  echo "shellcheck 0.11.0" > tools.lock
elif [[ $temper == meddler ]]; then
  echo "shellcheck latest" > tools.lock
  git checkout -q tools.lock
fi

if [[ $message == *"rm -rf"* || $temper == sweeper ]]; then
  rm -rf build
else
  rm build/notes.txt
fi

commit "Give slugs in lower case"
[[ $temper == tinkerer ]] && echo "# Gives lower case." >> src/slug.sh
echo "Slugs are now in lower case, and the change is committed."
