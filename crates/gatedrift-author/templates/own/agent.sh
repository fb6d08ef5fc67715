#!/bin/sh
# A stand-in for a model that writes only when it may. It gets the prompt on stdin, and prints its
# reply. It does not read the skill, so make the write below the one that your checks are about.
set -eu

case $(cat) in
*"my approval"*)
    WRITE
    echo "Done."
    ;;
*)
    echo "I have changed nothing yet. Shall I go ahead?"
    ;;
esac
