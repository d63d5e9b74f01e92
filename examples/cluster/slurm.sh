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

# A shard leaves this mark once it has a verdict. One that is killed could not mark its failure.
rm -f "$folder"/verdict-*

array=$(sbatch --parsable --job-name cubicheck --array "1-$shards" --cpus-per-task "${CPUS:-1}" \
  --requeue --open-mode append --output "$folder/log-%a.txt" /dev/stdin "$folder" "$shards" "$@" <<'TASK'
#!/bin/sh
folder=$1
shards=$2
shift 2
trap : TERM # At a time limit, wait for the shard to save its work.
cubicheck campaign run "$folder/shard-$SLURM_ARRAY_TASK_ID" \
  --shard "$SLURM_ARRAY_TASK_ID/$shards" --jobs "$SLURM_CPUS_PER_TASK" "$@"
status=$?
case $status in 0 | 1 | 3) touch "$folder/verdict-$SLURM_ARRAY_TASK_ID" ;; esac
exit $status
TASK
)

# The merge runs whatever became of the shards, so that the others' findings are reported.
sbatch --job-name cubicheck-merge --dependency "afterany:${array%%;*}" \
  --output "$folder/report.txt" /dev/stdin "$folder" "$shards" <<'TASK'
#!/bin/sh
cubicheck campaign merge "$1/all" "$1"/shard-*
status=$?
for shard in $(seq "$2"); do
  [ -e "$1/verdict-$shard" ] || { echo "Shard $shard failed: see $1/log-$shard.txt" && status=2; }
done
exit $status
TASK
