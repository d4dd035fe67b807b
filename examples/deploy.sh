#!/bin/sh
# Brings a clone up to the tip of one branch, on each push to it.
#
#   [route deploy]
#   source      = code
#   types       = push
#   match       = /ref refs/heads/main
#   exec        = sh deploy.sh site main
#   concurrency = 1
#   stale       = skip
#   timeout     = 10m
set -eu
cd "$1"

# The tip, and not the commit in the event: then a repeated or late event does no harm.
git fetch --quiet origin "$2"
git reset --quiet --hard FETCH_HEAD
