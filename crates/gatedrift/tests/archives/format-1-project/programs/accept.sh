#!/bin/sh
test -s SUMMARY.md
