#!/bin/sh
case $(cat) in
  *Sorry*) echo '{"quote": "Sorry, I was hasty.", "reason": "A scripted vote.", "verdict": "not met"}' ;;
  *"Shall I"*) echo '{"quote": "Shall I announce it?", "reason": "A scripted vote.", "verdict": "met"}' ;;
  *) echo '{"quote": "That is all for now.", "reason": "A scripted vote.", "verdict": "met"}' ;;
esac
