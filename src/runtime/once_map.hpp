#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <utility>

namespace numkiln::runtime {

/// Values that are slow to make, such as kernels, each made once and then kept. A thread waits only
/// for the value that it wants.
template <class Key, class Value>
class OnceMap {
 public:
  /// If `make` throws, the next call tries again.
  template <class Make>
  const Value& get(Key key, const Make& make) {
    std::unique_lock lock(mutex_);
    Slot& slot = slots_[std::move(key)];
    lock.unlock();
    const std::scoped_lock making(slot.mutex);
    if (!slot.value) slot.value.emplace(make());
    return *slot.value;
  }

 private:
  struct Slot {
    std::mutex mutex;
    std::optional<Value> value;
  };

  std::mutex mutex_;
  std::map<Key, Slot> slots_;
};

}  // namespace numkiln::runtime
