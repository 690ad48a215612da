#include "runtime/Workers.h"

#include <gmock/gmock.h>

#include <atomic>
#include <mutex>
#include <set>
#include <thread>
#include <unistd.h>

using namespace lanewise;

namespace {

TEST(Workers, DoEachPieceOfWorkOnce) {
  for (size_t count : {0, 1, 2, 1000}) {
    std::vector<std::atomic<int>> calls(count);
    Workers{.threads = 3}.forEach(count, [&](size_t index) { ++calls[index]; });
    EXPECT_TRUE(std::ranges::all_of(calls, [](int n) { return n == 1; }));
  }
}

TEST(Workers, KeepTheirThreadsBetweenCalls) {
  std::mutex mutex;
  std::set<pid_t> threads;
  unsigned cores = std::thread::hardware_concurrency();
  for (unsigned call = 0; call < 50 * cores; ++call)
    Workers{.threads = 2}.forEach(8, [&](size_t) {
      std::this_thread::yield();
      std::scoped_lock lock(mutex);
      threads.insert(gettid());
    });
  EXPECT_LE(threads.size(), cores + 1);
}

} // namespace
