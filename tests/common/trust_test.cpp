#include <fmt/format.h>
#include <gmock/gmock.h>

#include <set>

#include "common/mpi/seals.hpp"
#include "common/trust/digest.hpp"
#include "common/trust/signature.hpp"

namespace braid {
namespace {

TEST(Seals, OpenOnlyTheNextFrameOfTheirOwnStream) {
  const std::string key = new_key();
  Seals sender(key, 0);
  Seals receiver(key, 1);
  const std::string first = sender.seal(1, 0, "a secret");
  const std::string second = sender.seal(1, 0, "two");
  EXPECT_THAT(first, testing::Not(testing::HasSubstr("secret")));

  EXPECT_FALSE(receiver.open(0, 0, second));
  EXPECT_FALSE(receiver.open(0, 1, first));
  EXPECT_FALSE(receiver.open(2, 0, first));
  EXPECT_FALSE(Seals(key, 2).open(0, 0, first));
  EXPECT_FALSE(sender.open(1, 0, first));
  EXPECT_FALSE(receiver.open(0, 0, Seals(new_key(), 0).seal(1, 0, "forged")));
  for (std::size_t i = 0; i < first.size(); ++i) {
    std::string changed = first;
    changed[i] ^= 1;
    EXPECT_FALSE(receiver.open(0, 0, changed));
    EXPECT_FALSE(receiver.open(0, 0, first.substr(0, i)));
  }
  EXPECT_EQ(receiver.open(0, 0, first), "a secret");
  EXPECT_FALSE(receiver.open(0, 0, first));
  EXPECT_EQ(receiver.open(0, 0, second), "two");
}

Submission sample_job() {
  return {.spec = {.array = "1-5", .directory = "/d", .command = {"job.sh", "x"}},
          .script = "true",
          .environment = "A=1"};
}

TEST(Signature, StaysTheSameFromOneReleaseToTheNext) {
  const std::string digest = job_digest(sample_job());
  EXPECT_EQ(fmt::format("{:02x}",
                        fmt::join(std::vector<unsigned char>(digest.begin(), digest.end()), "")),
            "52545e8d1e8b4fd9c86e6443021564028b09c3d776d363f9acdb9aa63ca57229");
}

TEST(Signature, CoversAllThatDecidesWhatRunsAndWhichFilesItTouches) {
  using Change = void (*)(Submission&);
  std::set<std::string> digests{job_digest(sample_job())};
  for (const Change change :
       std::initializer_list<Change>{[](Submission& job) { job.script += " "; },
                                     [](Submission& job) { job.environment += " "; },
                                     [](Submission& job) { job.spec.command = {"job.shx", ""}; },
                                     [](Submission& job) { job.spec.array = "1-6"; },
                                     [](Submission& job) { job.spec.each_line = true; },
                                     [](Submission& job) { job.spec.origin = "x"; },
                                     [](Submission& job) { job.spec.caller = "x"; },
                                     [](Submission& job) { job.spec.directory = "x"; },
                                     [](Submission& job) { job.spec.output = "x"; },
                                     [](Submission& job) { job.spec.error = "x"; },
                                     [](Submission& job) { job.spec.umask = 0; },
                                     [](Submission& job) { job.spec.staging.emplace(); },
                                     [](Submission& job) { job.spec.staging = {.in = {"x"}}; },
                                     [](Submission& job) { job.spec.staging = {.out = {"x"}}; }}) {
    Submission job = sample_job();
    change(job);
    EXPECT_TRUE(digests.insert(job_digest(job)).second) << digests.size();
  }
  EXPECT_EQ(job_digest_from(sample_job(), 5), job_digest(sample_job()));
  EXPECT_FALSE(job_digest_from(sample_job(), 6));
}

TEST(Signature, TiesEachLineToItsOwnTaskInAFileOfAnyLength) {
  Submission job{.spec = {.each_line = true}};
  for (int count = 1; count <= 20; ++count) {
    job.script += fmt::format("# a comment\necho {}\n", count);
    const std::string whole = job_digest(job);
    const auto lines = command_lines(job.script, "");
    const LineTree tree(lines);
    for (std::size_t i = 0; i < lines.size(); ++i) {
      Submission part{
          .spec = {.array = "0", .each_line = true, .command = shell_command(lines[i].text)},
          .line_proof = tree.proof(i)};
      EXPECT_EQ(job_digest_from(part, lines[i].number), whole);
      EXPECT_NE(job_digest_from(part, lines[i].number + 2), whole);
      part.spec.command.front() = "/bin/rm";
      EXPECT_NE(job_digest_from(part, lines[i].number), whole);
      part.spec.command = shell_command("forged");
      EXPECT_NE(job_digest_from(part, lines[i].number), whole);
    }
  }
}

}  // namespace
}  // namespace braid
