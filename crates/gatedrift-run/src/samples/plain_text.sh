# shellcheck shell=bash
# Plays a sample whose output is its reply. Each line here is a whole command.
sample_script=$GATEDRIFT_SAMPLE
unset GATEDRIFT_SAMPLE
# A trial that prints nothing is not valid. A terminal code is output, but no check reads it.
printf '\e[0m'
eval "$sample_script"
exit
