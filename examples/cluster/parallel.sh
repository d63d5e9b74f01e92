#!/bin/sh
# Runs a campaign as shards under GNU parallel, and merges them into FOLDER/all.
#
#   parallel.sh FOLDER SHARDS [flags of `cubicheck campaign run`]
#
# Each shard takes one core. For several machines that share FOLDER and have cubicheck installed:
#
#   PARALLEL='--sshloginfile hosts --workdir .' parallel.sh /shared/nightly 64 --time 8h
set -eu
folder=$1
shards=$2
shift 2

# The statuses 0, 1 and 3 are verdicts, which the merge reports. Any other is a failure.
# shellcheck disable=SC2016  # the inner shell expands these
seq "$shards" | parallel --tag --line-buffer --quote \
  sh -c 'cubicheck campaign run "$@" >/dev/null
         status=$?
         case $status in 0 | 1 | 3) ;; *) echo "failed with status $status" >&2 && exit 2 ;; esac' shard \
  "$folder/shard-{}" --shard "{}/$shards" --jobs 1 "$@" || exit 2

exec cubicheck campaign merge "$folder/all" "$folder"/shard-*
