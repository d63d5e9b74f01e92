#include <gmock/gmock.h>

#include "tests/support/installation.hpp"

namespace cubicheck::test {
namespace {

// The recipes run against stand-ins: a cubicheck whose second shard ends as told and whose merge
// holds, and an sbatch that runs its job at once and keeps the status of the last.
class ClusterRecipe : public InstallationTest {
 protected:
  void SetUp() override {
    scratch_.write("bin/cubicheck", R"(#!/bin/sh
      case $3 in */shard-2) eval "$ENDING" ;; esac)");
    scratch_.write("bin/sbatch", R"(#!/bin/sh
      tasks=1
      while [ "$1" != /dev/stdin ]; do
        [ "$1" = --array ] && tasks=${2#1-}
        shift
      done
      shift && cat >job
      for task in $(seq "$tasks"); do
        SLURM_ARRAY_TASK_ID=$task SLURM_CPUS_PER_TASK=1 sh job "$@" >&2
        echo $? >status
      done
      echo 7)");
    succeed("chmod +x bin/*");
  }

  void expect_only_verdicts_pass(const std::string& recipe) const {
    for (const auto& [ending, status] : {std::pair{"exit 0", 0},
                                         {"exit 1", 0},
                                         {"exit 3", 0},
                                         {"exit 2", 2},
                                         {"exit 127", 2},
                                         {"kill -KILL $$", 2}}) {
      const Output output = run(fmt::format(
          "export PATH=\"$PWD/bin:$PATH\" PARALLEL_HOME=\"$PWD\" ENDING='{}'; {}", ending, recipe));
      EXPECT_EQ(output.status, status) << ending << '\n' << output.err;
    }
  }
};

TEST_F(ClusterRecipe, GnuParallelFailsIfAShardEndsWithoutAVerdict) {
  if (run("parallel --version | grep -q GNU").status != 0) {
    GTEST_SKIP() << "GNU parallel is not installed";
  }
  expect_only_verdicts_pass("\"$SOURCE/examples/cluster/parallel.sh\" runs 3");
}

TEST_F(ClusterRecipe, SlurmsMergeFailsIfAShardEndsWithoutAVerdict) {
  expect_only_verdicts_pass("\"$SOURCE/examples/cluster/slurm.sh\" runs 3 && exit $(cat status)");
}

}  // namespace
}  // namespace cubicheck::test
