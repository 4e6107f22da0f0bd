#include "support/sharing.hpp"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>

#include "core/views.hpp"
#include "runtime/memory_limit.hpp"
#include "support/arrays.hpp"

namespace numkiln::testing {
namespace {

struct Post {
  struct Letter {
    std::span<const std::byte> bytes;
    /// Those of its sender.
    std::size_t* open;
  };

  std::mutex mutex;
  std::condition_variable changed;
  std::map<std::pair<int, int>, std::deque<Letter>> boxes;
};

class ThreadTransport final : public mpi::Transport {
 public:
  ThreadTransport(Post& post, int rank, int size) : post_(post), rank_(rank), size_(size) {}

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }

  void exchange(std::span<const Send> sends, std::span<const Receive> receives) override {
    std::unique_lock lock(post_.mutex);
    const auto await = [&](const auto& condition) {
      post_.changed.notify_all();
      if (post_.changed.wait_for(lock, std::chrono::minutes(3), condition)) return;
      post_.boxes.clear();
      throw std::logic_error("the ranks hang");
    };
    std::size_t open = sends.size();
    for (const auto& [to, bytes] : sends) {
      EXPECT_TRUE(to != rank_ && !bytes.empty());
      post_.boxes[{rank_, to}].push_back({bytes, &open});
    }
    for (const Receive& receive : receives) {
      const std::pair route(receive.rank, rank_);
      await([&] { return !post_.boxes[route].empty(); });
      const Post::Letter letter = post_.boxes[route].front();
      post_.boxes[route].pop_front();
      --*letter.open;
      EXPECT_EQ(letter.bytes.size(), receive.bytes.size());
      std::copy_n(letter.bytes.begin(), std::min(letter.bytes.size(), receive.bytes.size()),
                  receive.bytes.begin());
    }
    await([&] { return open == 0; });
  }

 private:
  Post& post_;
  int rank_;
  int size_;
};

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Way& way) { return stream << way.name; }

std::vector<Way> every_way() {
  return {{"CpuTwice", "cpu,cpu", false},
          {"CpuLimited", "cpu", true},
          {"CpuThriceLimited", "cpu,cpu,cpu", true},
          {"GpuTwice", "cuda,cuda", false},
          {"GpuLimited", "cuda", true},
          {"GpuAndCpuLimited", "cuda,cpu,cuda", true}};
}

void InEachWay::SetUp() {
  if (accelerator() != Device::cpu() && !why_no_gpu().empty()) GTEST_SKIP() << why_no_gpu();
}

void InEachWay::TearDown() { runtime::set_memory_limit(0); }

void InEachWay::limit_memory(std::int64_t bytes) {
  if (GetParam().is_limited) runtime::set_memory_limit(bytes, true);
}

Execution InEachWay::execution() { return poisoning(GetParam().devices); }

Device InEachWay::accelerator() {
  return GetParam().devices.starts_with("cuda") ? Device::cuda() : Device::cpu();
}

void on_ranks(int count, const std::function<void(const mpi::Communicator&)>& work) {
  Post post;
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int rank = 0; rank < count; ++rank) {
    threads.emplace_back([&, rank] {
      try {
        work(mpi::Communicator(std::make_unique<ThreadTransport>(post, rank, count)));
      } catch (const std::exception& error) {
        ADD_FAILURE() << "rank " << rank << ": " << error.what();
      }
    });
  }
}

void OnRanks::SetUp() {
  if (device() != Device::cpu() && !why_no_gpu().empty()) GTEST_SKIP() << why_no_gpu();
}

Execution OnRanks::execution() { return poisoning(std::get<1>(GetParam())); }

Array uneven_share(const mpi::Communicator& world, const Array& whole) {
  const auto start = [&](std::int64_t rank) {
    const std::int64_t step = rank == 2 && world.size() > 2 ? 1 : rank;
    return whole.shape()[0] * step * step / (std::int64_t{world.size()} * world.size());
  };
  return slice(whole, 0, start(world.rank()), start(world.rank() + 1));
}

}  // namespace numkiln::testing
