#pragma once

// The ranks of a communicator, and the steps that all of them take together.
//
// Every such step starts with a meeting, which has the same messages whatever follows. A rank that
// fails goes to the next meeting with its error, wherever the others are by then, and all throw it.

#include <exception>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "numkiln/execution.hpp"
#include "runtime/cluster/links.hpp"

namespace numkiln::runtime {

class Ranks {
 public:
  /// One rank, for which every step is trivial. Any thread may use it.
  static const Ranks& alone();
  static const Ranks& of(const mpi::Communicator& communicator) { return *communicator.ranks_; }

  explicit Ranks(std::unique_ptr<mpi::Transport> transport);

  [[nodiscard]] int rank() const { return links_.rank(); }
  [[nodiscard]] int size() const { return links_.size(); }
  [[nodiscard]] bool is_alone() const { return size() == 1; }
  [[nodiscard]] const Links::Traffic& traffic() const { return links_.traffic(); }
  /// The ranks that share this one's machine, itself included.
  [[nodiscard]] int on_machine() const { return on_machine_; }

  [[nodiscard]] Device own_device() const;
  /// `execution` with one named device, for inputs on `home`.
  [[nodiscard]] Execution on_own_device(std::string_view function, Execution execution,
                                        Device home) const;

  /// Every step below must be taken within this. If `work` throws on one rank, all throw that
  /// error.
  template <class Work>
  auto together(const Work& work) const {
    if constexpr (std::is_void_v<decltype(work())>) {
      run_together(work);
    } else {
      std::optional<decltype(work())> result;
      run_together([&] { result.emplace(work()); });
      return *std::move(result);  // NOLINT(bugprone-unchecked-optional-access): else it has thrown
    }
  }

  enum class Step : std::uint8_t { kEnd, kCompare, kReduce, kBroadcast, kRoute };

  /// Throws if a rank has failed or is at another step. The links may then be used, by code that
  /// can no longer fail. `detail` is anything that must be equal for that.
  Links& meet(Step step, std::uint64_t detail = 0) const;

  struct Setting {
    std::string_view name;
    std::string value;
  };
  /// Throws unless all ranks are in the same function, with the same settings.
  void require_same(std::string_view function, std::initializer_list<Setting> settings) const;

  /// `merge(value, later)` gives the merger. Every rank gets the same bits.
  template <class T, class Merge>
  void reduce_each(std::span<T> values, const Merge& merge) const {
    if (is_alone()) return;
    std::vector<T> later(values.size());
    meet(Step::kReduce, values.size_bytes())
        .reduce(std::as_writable_bytes(values), std::as_writable_bytes(std::span(later)), [&] {
          for (std::size_t at = 0; at < values.size(); ++at)
            values[at] = merge(values[at], later[at]);
        });
  }
  template <class T, class Merge>
  [[nodiscard]] T reduce(T value, const Merge& merge) const {
    reduce_each(std::span(&value, 1), merge);
    return value;
  }
  template <class T>
  [[nodiscard]] T sum(T value) const {
    return reduce(value, std::plus{});
  }
  template <class T>
  [[nodiscard]] T largest(T value) const {
    return reduce(value, [](T left, T right) { return std::max(left, right); });
  }

  /// Where each rank's share starts, if this one has `count` items, and then their total.
  [[nodiscard]] std::vector<std::int64_t> starts_of(std::int64_t count) const;

  /// The type that holds those of all ranks. That of an empty share counts only if all are empty.
  [[nodiscard]] DType common_type(DType dtype, bool is_empty) const;

 private:
  void run_together(FunctionRef<void()> work) const;
  /// `error` is null on a rank that has not failed.
  void hold_meeting(std::uint64_t purpose, const std::exception_ptr& error) const;

  // A communicator's value does not change with its traffic.
  mutable Links links_;
  /// The errors that all ranks have thrown.
  mutable std::int64_t shared_errors_ = 0;
  int on_machine_ = 1;
  int place_on_machine_ = 0;
};

}  // namespace numkiln::runtime
