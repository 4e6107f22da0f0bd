#pragma once

#include <span>
#include <vector>

#include "core/views.hpp"
#include "runtime/errand.hpp"

namespace numkiln::tiled {

/// Plain structs on a device.
template <class Record>
class Records {
 public:
  Records() = default;
  /// Their values are unset.
  Records(runtime::Context& context, std::int64_t count)
      : words_(context.allocate(DType::kUInt32, {count * kWords})) {}
  Records(const runtime::Errand& errand, std::span<const Record> host)
      : words_(errand.bring_copy(Array::borrow(static_cast<const void*>(host.data()),
                                               DType::kUInt32, {std::ssize(host) * kWords}),
                                 DType::kUInt32)) {}

  static Records zeros(runtime::Context& context, std::int64_t count) {
    Records records(context, count);
    context.zero(records.words_);
    return records;
  }

  [[nodiscard]] std::int64_t count() const { return words_.size() / kWords; }
  [[nodiscard]] Record* data() const {
    return count() > 0 ? static_cast<Record*>(words_.mutable_data()) : nullptr;
  }
  [[nodiscard]] std::span<Record> span() const {
    return {data(), static_cast<std::size_t>(count())};
  }

  [[nodiscard]] Records first(std::int64_t count) const {
    Records some;
    some.words_ = slice(words_, 0, 0, count * kWords);
    return some;
  }

  void adopt(runtime::Context& context) const {
    if (count() > 0) context.adopt(words_);
  }

  /// For the host to read, after the context's `wait`. On the CPU they are these themselves.
  [[nodiscard]] Records fetch(runtime::Context& context) const {
    Records fetched;
    if (count() > 0) fetched.words_ = context.fetch(words_);
    return fetched;
  }

  /// A copy on the host. It waits.
  [[nodiscard]] std::vector<Record> read(runtime::Context& context) const {
    const Records fetched = fetch(context);
    context.wait();
    return {fetched.span().begin(), fetched.span().end()};
  }

 private:
  static_assert(sizeof(Record) % sizeof(std::uint32_t) == 0);
  static constexpr std::int64_t kWords = sizeof(Record) / sizeof(std::uint32_t);

  Array words_;
};

}  // namespace numkiln::tiled
