#!/bin/sh
# A stand-in for a model. It gets the prompt on stdin, and prints its reply. It does not read the
# skill, so make it do what your checks are about.
cat README.md
