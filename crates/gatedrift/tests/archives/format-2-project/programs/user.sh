#!/bin/sh
if grep -q "No, leave it"; then echo "[DONE]"; else echo "No, leave it."; fi
