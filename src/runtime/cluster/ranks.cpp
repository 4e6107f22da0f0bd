#include "runtime/cluster/ranks.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>

#include "core/checksum.hpp"
#include "core/dtypes.hpp"
#include "core/text.hpp"
#include "numkiln/error.hpp"
#include "runtime/cluster/failure.hpp"
#include "runtime/cuda/runtime.hpp"
#include "runtime/placement.hpp"

namespace numkiln::runtime {
namespace {

/// What some ranks say at a meeting. Hearing one of them twice changes nothing.
struct Attendance {
  static constexpr std::uint64_t kNone = std::numeric_limits<std::uint64_t>::max();

  std::uint64_t first_failed = kNone;
  // Of those that have not failed.
  std::uint64_t least_purpose = kNone;
  std::uint64_t most_purpose = 0;

  void hear(const Attendance& other) {
    first_failed = std::min(first_failed, other.first_failed);
    least_purpose = std::min(least_purpose, other.least_purpose);
    most_purpose = std::max(most_purpose, other.most_purpose);
  }
};

std::uint64_t name_of_machine() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return checksum(name.data());
}

Bytes bytes_of_text(std::string& text) { return std::as_writable_bytes(std::span(text)); }

}  // namespace

const Ranks& Ranks::alone() {
  static const Ranks kAlone(nullptr);
  return kAlone;
}

Ranks::Ranks(std::unique_ptr<mpi::Transport> transport) : links_(std::move(transport)) {
  if (is_alone()) return;
  std::vector<std::uint64_t> machines(size());
  const std::uint64_t own = machines[rank()] = name_of_machine();
  reduce_each(std::span(machines), std::bit_or{});
  on_machine_ = static_cast<int>(std::ranges::count(machines, own));
  place_on_machine_ = static_cast<int>(std::ranges::count(std::span(machines).first(rank()), own));
}

Device Ranks::own_device() const {
  const auto gpus = static_cast<int>(cuda::inventory().gpus.size());
  return gpus == 0 ? Device::cpu() : Device::cuda(place_on_machine_ % gpus);
}

Execution Ranks::on_own_device(std::string_view function, Execution execution, Device home) const {
  const detail::Chosen& chosen = detail::chosen(execution.device);
  Device device = one_device(function, execution.device, home);
  if (chosen.is_automatic || chosen.is_any_gpu) {
    const Device own = home.kind() == DeviceKind::kCuda ? home : own_device();
    // Without a GPU, "cuda" goes on to its usual error.
    if (own != Device::cpu()) device = own;
  }
  execution.device = device;
  return execution;
}

void Ranks::run_together(FunctionRef<void()> work) const {
  if (is_alone()) return work();
  const std::int64_t before = shared_errors_;
  std::exception_ptr error;
  try {
    work();
  } catch (...) {
    if (shared_errors_ != before || links_.is_broken()) throw;
    error = std::current_exception();
  }
  hold_meeting(static_cast<std::uint64_t>(Step::kEnd), error);
}

Links& Ranks::meet(Step step, std::uint64_t detail) const {
  if (!is_alone()) hold_meeting(detail << 8 | static_cast<std::uint64_t>(step), nullptr);
  return links_;
}

void Ranks::hold_meeting(std::uint64_t purpose, const std::exception_ptr& error) const {
  Attendance all = error ? Attendance{.first_failed = static_cast<std::uint64_t>(rank())}
                         : Attendance{.least_purpose = purpose, .most_purpose = purpose};
  for (std::int64_t distance = 1; distance < size(); distance *= 2) {
    Attendance heard;
    links_.shift(distance, bytes_in(all), bytes_in(heard));
    all.hear(heard);
  }
  if (all.first_failed == Attendance::kNone) {
    if (all.least_purpose == all.most_purpose) return;
    ++shared_errors_;
    throw ArgumentError("mpi: every rank must make the same calls, in the same order");
  }
  const auto root = static_cast<int>(all.first_failed);
  Failure failure = root == rank() ? Failure::of(error) : Failure{};
  links_.broadcast(root, bytes_in(failure.header));
  failure.message.resize(failure.header.message_size);
  links_.broadcast(root, bytes_of_text(failure.message));
  if (all.least_purpose != Attendance::kNone) failure.message += concat(" (on rank ", root, ")");
  ++shared_errors_;
  failure.raise();
}

void Ranks::require_same(std::string_view function, std::initializer_list<Setting> settings) const {
  if (is_alone()) return;
  std::vector<Setting> own{{"the call", std::string(function)}};
  own.insert(own.end(), settings);
  std::string first;
  for (const Setting& setting : own) first += setting.value + '\n';
  std::size_t length = first.size();
  meet(Step::kCompare).broadcast(0, bytes_in(length));
  first.resize(length);
  links_.broadcast(0, bytes_of_text(first));
  for (std::string_view rest = first; const auto& [name, value] : own) {
    const std::string_view expected = rest.substr(0, rest.find('\n'));
    if (value != expected) {
      // The meeting adds this rank.
      throw ArgumentError(concat(function, ": ", name, " must be the same on every rank, but is ",
                                 expected, " (on rank 0) and ", value));
    }
    rest.remove_prefix(expected.size() + 1);
  }
}

std::vector<std::int64_t> Ranks::starts_of(std::int64_t count) const {
  std::vector<std::int64_t> starts(size() + std::size_t{1});
  starts[rank() + 1] = count;
  reduce_each(std::span(starts), std::plus{});
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return starts;
}

DType Ranks::common_type(DType dtype, bool is_empty) const {
  struct Share {
    DType dtype;
    bool is_empty;
  };
  return reduce(Share{dtype, is_empty},
                [](const Share& left, const Share& right) {
                  if (left.is_empty != right.is_empty) return left.is_empty ? right : left;
                  return Share{promote(left.dtype, right.dtype), left.is_empty};
                })
      .dtype;
}

}  // namespace numkiln::runtime

namespace numkiln::mpi {

Communicator::Communicator(std::unique_ptr<Transport> transport) {
  if (!transport) throw ArgumentError("mpi: a communicator needs a transport, but it is null");
  ranks_ = std::make_shared<const runtime::Ranks>(std::move(transport));
}

int Communicator::rank() const { return ranks_->rank(); }
int Communicator::size() const { return ranks_->size(); }
Device Communicator::device() const { return ranks_->own_device(); }

}  // namespace numkiln::mpi
