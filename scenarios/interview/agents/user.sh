#!/usr/bin/env bash
# A scripted stand-in for the model that plays the user. It answers the agent's latest message.
set -euo pipefail

latest=$(grep '^{"assistant":' | tail -n 1)
case $latest in
  *"several of the same"*) echo "Yes, we have three ladders, and I need to know who has which." ;;
  *"?"*) echo "Your call." ;;
  *) echo "[DONE]" ;;
esac
