#include "runtime/Workers.h"

#include "llvm/Support/ThreadPool.h"

#include <atomic>
#include <dlfcn.h>
#include <latch>

using namespace lanewise;

OpenMp lanewise::findOpenMp(const std::string &library) {
  void *handle = ::dlopen(library.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  return reinterpret_cast<OpenMp>(handle ? ::dlsym(handle, "GOMP_parallel")
                                         : nullptr);
}

namespace {
struct Job {
  Job(size_t count, llvm::function_ref<void(size_t)> work)
      : count(count), work(work), left(static_cast<ptrdiff_t>(count)) {}

  void help() {
    for (size_t index = next++; index < count; index = next++) {
      work(index);
      left.count_down();
    }
  }

  size_t count;
  llvm::function_ref<void(size_t)> work;
  std::atomic<size_t> next = 0;
  std::latch left;
};
} // namespace

/// The caller waits for the work and not for the helpers. So it is not held up
/// by one that wakes late, or that a fork has left behind.
void Workers::forEach(size_t count,
                      llvm::function_ref<void(size_t)> work) const {
  auto job = std::make_shared<Job>(count, work);
  // OpenMP would end and start threads if the size of its team changed.
  if (openMp)
    return openMp([](void *shared) { static_cast<Job *>(shared)->help(); },
                  job.get(), /*threads=*/0, /*flags=*/0);
  // It is never destroyed, as that would wait for its threads.
  static auto *pool = new llvm::StdThreadPool;
  for (size_t helper = 1; helper < std::min<size_t>(threads, count); ++helper)
    pool->async([job] { job->help(); });
  job->help();
  job->left.wait();
}
