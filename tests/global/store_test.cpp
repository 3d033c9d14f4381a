#include "global/store/store.hpp"

#include "support/scratch_folder.hpp"

namespace braid {
namespace {

constexpr Time submitted{std::chrono::days{20'000}};

class StoreTest : public testing::Test, public ScratchFolder {
 protected:
  Store& reopened() {
    store_.reset();
    store_ = std::make_unique<Store>(path() / "state.db", "host");
    return *store_;
  }

  std::unique_ptr<Store> store_;
};

TEST_F(StoreTest, KeepsACommittedSubmissionByteForByteAndNothingElse) {
  const Submission sent{.spec = {.name = "caf\xE9",
                                 .request = {.memory = 0, .time_limit = Duration{1'500'001}},
                                 .command = {"a b", ""}},
                        .user = "u",
                        .script = "#!/bin/sh\n",
                        .environment = std::string("A=\xFF\0B=\0", 7)};
  const JobId kept = reopened().add_job(sent, submitted);
  store_->commit();
  const JobId dropped = store_->add_job(sent, submitted);

  const Submission found = reopened().submission(kept);
  EXPECT_EQ(found.spec.name, sent.spec.name);
  EXPECT_EQ(found.spec.request, sent.spec.request);
  EXPECT_EQ(found.spec.command, sent.spec.command);
  EXPECT_EQ(found.environment, sent.environment);
  EXPECT_FALSE(store_->job(dropped));
  EXPECT_EQ(store_->epoch(), 2);
}

TEST_F(StoreTest, KeepsOneCopyOfAnEnvironment) {
  reopened();
  for (int i = 0; i < 3; ++i) store_->add_job({.script = "s", .environment = "e"}, submitted);
  EXPECT_EQ(store_->statements().one<int>("SELECT count(*) FROM environments"), 1);
}

TEST_F(StoreTest, KnowsWhichTasksOfAnArrayStillWait) {
  const JobId id = reopened().add_job({.spec = {.array = "1-9"}}, submitted);
  store_->apply(AttemptEnded{{{id, 1}}, {.state = State::Failed}, true});
  store_->apply(AttemptEnded{{{id, 2}}, {.state = State::Requeued}, false});
  store_->apply(Attempt{.id = {id, 3}, .stop_as = State::Cancelled});
  store_->apply(Attempt{.id = {id, 4}});
  store_->apply(AttemptWithdrawn{{id, 4}});
  store_->apply(TasksCancelled{id, TaskSet::parse("6-7")});
  store_->apply(JobEnded{store_->add_job({}, submitted)});
  store_->commit();

  std::vector<JobEntry> open;
  reopened().each_open_job([&](JobEntry entry) { open.push_back(std::move(entry)); });
  ASSERT_EQ(open.size(), 1);
  EXPECT_EQ(open[0].waiting.text(), "2,4-5,8-9");
  EXPECT_EQ(open[0].attempts_made, (std::map<int, int>{{2, 1}}));
  EXPECT_EQ(open[0].verdict, State::Failed);
  EXPECT_EQ(open[0].running.at(0).stop_as, State::Cancelled);
}

TEST_F(StoreTest, RefusesANewerFormat) {
  reopened().statements().run("PRAGMA user_version = 99");
  EXPECT_THAT(failure_of([&] { reopened(); }), testing::HasSubstr("state.db has format 99"));
}

}  // namespace
}  // namespace braid
