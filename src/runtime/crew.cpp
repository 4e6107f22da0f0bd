#include "runtime/crew.hpp"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <numeric>
#include <thread>
#include <utility>

#include "core/arithmetic.hpp"
#include "core/cuts.hpp"
#include "core/interrupt.hpp"
#include "core/text.hpp"
#include "numkiln/error.hpp"
#include "runtime/context.hpp"
#include "runtime/memory_limit.hpp"
#include "runtime/new_thread.hpp"
#include "runtime/placement.hpp"

namespace numkiln::runtime {
namespace {

/// One sends while a second computes, and a third fetches or packs.
constexpr int kQueuesOfGpu = 3;

/// What the threads of one run share.
class Board {
 public:
  explicit Board(const std::vector<std::int64_t>& counts)
      : counts_(counts), next_(counts.size()), done_(counts.size()) {}

  /// Negative if the member has no task left, or the run has stopped.
  std::int64_t take(std::size_t member) {
    const std::scoped_lock lock(mutex_);
    return is_stopped_ || next_[member] == counts_[member] ? -1 : next_[member]++;
  }

  /// Counts a share of one task as done. False if the run has stopped.
  bool advance(std::size_t member, double share) {
    const std::scoped_lock lock(mutex_);
    done_[member] += share;
    has_news_ = true;
    changed_.notify_one();
    return !is_stopped_;
  }

  /// Keeps the present exception, if it is that of the earliest task so far.
  void fail(int member, std::int64_t index) {
    const std::scoped_lock lock(mutex_);
    is_stopped_ = true;
    if (error_ && failed_ < std::pair(member, index)) return;
    failed_ = {member, index};
    error_ = std::current_exception();
  }

  void leave() {
    const std::scoped_lock lock(mutex_);
    ++left_;
    changed_.notify_one();
  }

  /// The share done when that has changed, or nothing when `threads` have left.
  std::optional<double> await_news(std::size_t threads) {
    std::unique_lock lock(mutex_);
    const auto is_due = [&] { return left_ == threads || (has_news_ && !is_stopped_); };
    while (!changed_.wait_for(lock, Interrupter::kLongestSleep, is_due)) {
      lock.unlock();
      check_interrupt();
      lock.lock();
    }
    if (left_ == threads) return std::nullopt;
    has_news_ = false;
    double share = 0;
    for (std::size_t member = 0; member < counts_.size(); ++member) {
      share += counts_[member] > 0 ? done_[member] / static_cast<double>(counts_[member]) : 1;
    }
    return std::min(share / static_cast<double>(counts_.size()), 1.0);
  }

  void rethrow() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  const std::vector<std::int64_t>& counts_;
  std::vector<std::int64_t> next_;
  std::vector<double> done_;
  std::size_t left_ = 0;
  bool has_news_ = false;
  bool is_stopped_ = false;
  std::pair<int, std::int64_t> failed_;
  std::exception_ptr error_;
};

void serve(Board& board, int member, Device device, bool is_observed, Interrupter* interrupter,
           FunctionRef<void(const Crew::Task&)> work) noexcept {
  const Interrupter::Scope scope(interrupter);
  const auto place = static_cast<std::size_t>(member);
  for (std::int64_t index = board.take(place); index >= 0; index = board.take(place)) {
    double reported = 0;
    const auto report = [&](double share) {
      return board.advance(
          place, std::max(share - std::exchange(reported, std::max(share, reported)), 0.0));
    };
    try {
      Execution execution;
      if (is_observed) execution.progress = report;
      work({member, index, device, execution});
      report(1);
    } catch (const CancelledError&) {  // NOLINT(bugprone-empty-catch): the board has the cause
    } catch (...) {
      board.fail(member, index);
    }
  }
  board.leave();
}

}  // namespace

Crew::Crew(std::string_view name, const Execution& execution, std::vector<Device> devices)
    : name_(name), execution_(execution), devices_(std::move(devices)) {
  for (const Device device : devices_) {
    const std::unique_ptr<Context> context = open_context(device, execution.stream);
    if (execution.stream != nullptr) context->wait();
  }
}

std::int64_t Crew::listings_of(Device device) const { return std::ranges::count(devices_, device); }

int Crew::queues(int member) const {
  if (device(member).kind() != DeviceKind::kCuda) return 1;
  return static_cast<int>(ceil_div(kQueuesOfGpu, listings_of(device(member))));
}

std::int64_t Crew::budget(int member) const {
  return budget_of(device(member)) / listings_of(device(member));
}

int Crew::tasks_at_once(Device device, const std::vector<std::int64_t>& counts) const {
  int tasks = 0;
  for (int member = 0; member < size(); ++member) {
    if (devices_[member] == device)
      tasks += static_cast<int>(std::min<std::int64_t>(queues(member), counts[member]));
  }
  return tasks;
}

std::vector<std::int64_t> Crew::share_out(std::int64_t count,
                                          FunctionRef<double(std::int64_t)> cost_before,
                                          FunctionRef<double(DeviceKind)> seconds) const {
  constexpr double kShortestSeconds = 1e-9;
  std::vector<double> speeds;
  speeds.reserve(devices_.size());
  for (const Device device : devices_) {
    speeds.push_back(1 / (std::max(seconds(device.kind()), kShortestSeconds) *
                          static_cast<double>(listings_of(device))));
  }
  std::partial_sum(speeds.begin(), speeds.end(), speeds.begin());
  std::vector<std::int64_t> starts{0};
  for (std::size_t member = 0; member + 1 < devices_.size(); ++member) {
    const double end = cost_before(count) * speeds[member] / speeds.back();
    // An item goes to the member in whose share its middle lies.
    starts.push_back(first_where(starts.back(), count, [&](std::int64_t item) {
      return (cost_before(item) + cost_before(item + 1)) / 2 > end;
    }));
  }
  starts.push_back(count);
  return starts;
}

void Crew::run(const std::vector<std::int64_t>& counts, FunctionRef<void(const Task&)> work) const {
  const bool is_observed = execution_.progress != nullptr;
  const auto report = [&](double share) {
    if (!execution_.progress(share)) throw CancelledError(concat(name_, ": cancelled"));
  };
  Board board(counts);
  {
    std::vector<std::jthread> threads;
    try {
      for (int member = 0; member < size(); ++member) {
        const std::int64_t count = counts[static_cast<std::size_t>(member)];
        for (int queue = 0; queue < std::min<std::int64_t>(queues(member), count); ++queue) {
          // Its place comes first: a running thread that found none would be joined at once.
          std::jthread& thread = threads.emplace_back();
          thread = start_thread(std::bind_front(serve, std::ref(board), member, device(member),
                                                is_observed, Interrupter::current(), work));
        }
      }
      while (const auto share = board.await_news(threads.size())) {
        check_interrupt();
        if (is_observed && *share < 1) report(*share);
      }
    } catch (...) {
      board.fail(-1, 0);
    }
  }
  check_interrupt();
  board.rethrow();
  if (is_observed) report(1);
}

bool must_stream(Device home, Device worker, FunctionRef<double()> bytes) {
  return home == Device::cpu() && has_budget(worker) &&
         bytes() > static_cast<double>(budget_of(worker));
}

Workers choose_workers(std::string_view name, const DeviceChoice& choice, Device home,
                       FunctionRef<bool()> prefers_gpu, FunctionRef<double()> bytes) {
  const std::vector<Device>& several = detail::chosen(choice).several;
  for (const Device device : several) {
    if (device.kind() == DeviceKind::kOpenCl) refuse_device(name, device);
  }
  if (!several.empty()) return {Device::cpu(), several};
  const Device device = choose_device(name, choice, home, prefers_gpu);
  if (device.kind() == DeviceKind::kOpenCl) refuse_device(name, device);
  if (!must_stream(home, device, bytes)) return {device};
  return {Device::cpu(), {device}};
}

}  // namespace numkiln::runtime
