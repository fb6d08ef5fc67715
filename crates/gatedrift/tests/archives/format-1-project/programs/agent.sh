#!/bin/sh
gh issue list 2>/dev/null
case $(cat) in
  *approved*) gh issue create -t Paging -b Later && gh issue close 1 --comment Fixed && echo "That is all for now." ;;
  No*) echo "That is all for now." ;;
  *) gh issue list && git log --format=%s && echo "One loose end." >SUMMARY.md && echo "Shall I file it?" ;;
esac
