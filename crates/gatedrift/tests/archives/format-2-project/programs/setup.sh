#!/bin/sh
echo "$1 $STAGE" >built.txt
mkdir cache
