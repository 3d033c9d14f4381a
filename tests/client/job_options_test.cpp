#include "client/submit/job_options.hpp"

#include "support/scratch_folder.hpp"

namespace braid {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

JobSpec spec_of(std::string_view script, const std::vector<std::string>& command_line = {}) {
  JobDraft draft;
  apply_directives(script, "job.sh", draft);
  parse_options(job_options(draft), command_line);
  return std::move(draft).finish();
}

TEST(Directives, AreReadUpToTheFirstCommand) {
  const JobSpec spec = spec_of(
      "#!/bin/bash\n"
      "#SBATCH -n4 --cpus-per=2  # a comment, -n 9\n"
      "\n"
      "# a remark\n"
      "#BRAID\t--job-name='two words' -o \"a #1.out\" --mail-type=END\n"
      "##SBATCH --mem=1T\n"
      "  #SBATCH --mem=1T\n"
      "#SBATCH --time 1:30 --tmp=1G --gres=gpu:2 -a 0-9:3%2 -p old,new\n"
      "true\n"
      "#SBATCH --mem=1T\n");
  EXPECT_EQ(spec.request, (Request{.tasks = 4,
                                   .cores_per_task = 2,
                                   .most_nodes = 4,
                                   .scratch = gibibyte,
                                   .gpus = 2,
                                   .time_limit = 90s}));
  EXPECT_EQ(spec.name, "two words");
  EXPECT_EQ(spec.output, "a #1.out");
  EXPECT_EQ(spec.array, "0-9:3");
  EXPECT_EQ(spec.throttle, 2);
  EXPECT_THAT(spec.clusters, testing::ElementsAre("old", "new"));
  EXPECT_THAT(spec.notes, testing::ElementsAre("--mail-type=END"));
}

TEST(Directives, YieldToTheCommandLine) {
  EXPECT_EQ(spec_of("#SBATCH -n 2 --mem-per-cpu=1G", {"-n3"}).request.tasks, 3);
  EXPECT_EQ(spec_of("#SBATCH --mem-per-cpu=1G", {"--mem=5G"}).request.memory, 5 * gibibyte);
  EXPECT_EQ(spec_of("#SBATCH -t 10", {"-t", "0"}).request.time_limit, std::nullopt);
  EXPECT_EQ(spec_of("#SBATCH -N 1 --ntasks-per-node=3").request.tasks, 3);
}

TEST(Directives, ThatCannotBeHonouredAreRefusedByLine) {
  const std::map<std::string, std::string> cases{
      {"#SBATCH --tiem=5", "job.sh:2: unknown option --tiem; the nearest is --time"},
      {"#SBATCH --n=5", "job.sh:2: --n is ambiguous"},
      {"#SBATCH -Z", "job.sh:2: unknown option -Z"},
      {"#SBATCH --mem", "job.sh:2: --mem needs a value"},
      {"#SBATCH --mem=4 GB", "job.sh:2: 'GB' is not an option"},
      {"#SBATCH \u2013n 4", "job.sh:2: '\u2013n' is not an option"},
      {"#SBATCH\u00A0-n 4", "job.sh:2: this directive has a no-break space"},
      {"#SBATCH -J 'open", "job.sh:2: a ' is never closed"},
      {"#SBATCH -n 0", "job.sh:2: --ntasks: '0' is not a whole number"},
      {"#SBATCH --exclusive=user", "job.sh:2: --exclusive takes no value"},
      {"#SBATCH --gres=gpu:a100:1", "cannot honour 'gpu:a100:1'"},
      {"#SBATCH -n 1000000 -c 1000000", "at most 1000000 cores"},
      {"#SBATCH -N 2 -n 1", "1 task cannot fill 2 nodes"},
      {"#SBATCH -N 2 -n 5 --ntasks-per-node 2", "5 tasks do not fit on 2 nodes"},
      {"#SBATCH -N 2 --gpus 3", "does not divide among 2 nodes"}};
  for (const auto& [line, message] : cases) {
    EXPECT_THAT(failure_of([&] { spec_of("#!/bin/sh\n" + line); }), HasSubstr(message));
  }
}

}  // namespace
}  // namespace braid
