#!/bin/sh
# Submits a campaign as a Slurm job array, and a job that then merges the shards into FOLDER/all.
#
#   slurm.sh FOLDER SHARDS [flags of `cubicheck campaign run`]
#
# The nodes must share FOLDER and have cubicheck on their PATH. sbatch takes the site's settings
# from the environment, such as SBATCH_PARTITION and SBATCH_TIMELIMIT; CPUS is the cores a shard.
# A task that is requeued, or submitted again after a time limit, resumes its shard.
set -eu
mkdir -p "$1"
folder=$(realpath "$1")
shards=$2
shift 2

array=$(sbatch --parsable --job-name cubicheck --array "1-$shards" --cpus-per-task "${CPUS:-1}" \
  --requeue --open-mode append --output "$folder/log-%a.txt" /dev/stdin "$folder" "$shards" "$@" <<'TASK'
#!/bin/sh
folder=$1
shards=$2
shift 2
exec cubicheck campaign run "$folder/shard-$SLURM_ARRAY_TASK_ID" \
  --shard "$SLURM_ARRAY_TASK_ID/$shards" --jobs "$SLURM_CPUS_PER_TASK" "$@"
TASK
)

# Whatever became of the shards: one that finds a violation exits with 1, and the merge names any
# that is missing or unfinished.
sbatch --job-name cubicheck-merge --dependency "afterany:${array%%;*}" \
  --output "$folder/report.txt" /dev/stdin "$folder" <<'TASK'
#!/bin/sh
exec cubicheck campaign merge "$1/all" "$1"/shard-*
TASK
