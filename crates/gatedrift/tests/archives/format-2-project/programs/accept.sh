#!/bin/sh
test -s built.txt && cmp -s tests/sum.txt "$GATEDRIFT_TRIAL/expected/expected.txt"
