// The lists of a block of queries that scan one cloud.

#if defined(NUMKILN_NEIGHBORS_CPU_LISTS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef NUMKILN_NEIGHBORS_CPU_LISTS_INL
#undef NUMKILN_NEIGHBORS_CPU_LISTS_INL
#else
#define NUMKILN_NEIGHBORS_CPU_LISTS_INL
#endif

#include <memory_resource>
#include <vector>

#include "neighbors/cpu/nearest-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::neighbors::HWY_NAMESPACE {

template <class T>
class Lists {
 public:
  /// For the queries of `run` from `first` up to `end`.
  Lists(const Request& request, int dimension, Int64 run, Int64 first, Int64 end)
      : request_(request), run_(run), first_(first) {
    Int64 total = 0;
    for (Int64 query = first; query < end; ++query) {
      total += Nearest<T>::capacity(request, request.assignment(run, query).wanted, 1);
    }
    std::pmr::polymorphic_allocator<> allocator(&memory_);
    auto* const keys = allocator.allocate_object<T>(total);
    auto* const ids = allocator.allocate_object<Id<T>>(total);
    lists_.reserve(end - first);
    for (Int64 query = first, at = 0; query < end; ++query) {
      const Assignment assignment = request.assignment(run, query);
      const auto self =
          static_cast<Id<T>>(request.skips_self ? query - assignment.first_point : -1);
      Nearest<T>& list = lists_.emplace_back(request, query, assignment.wanted, self, keys + at,
                                             ids + at, scratch_);
      if (!is_valid(static_cast<const T*>(request.queries) + query * dimension, dimension))
        list.close();
      at += Nearest<T>::capacity(request, assignment.wanted, 1);
    }
  }
  Lists(const Lists&) = delete;
  Lists& operator=(const Lists&) = delete;
  ~Lists() = default;

  [[nodiscard]] Int64 first() const { return first_; }
  [[nodiscard]] Int64 size() const { return std::ssize(lists_); }
  Nearest<T>& operator[](Int64 at) { return lists_[at]; }

  void absorb(Lists& other) {
    for (Int64 at = 0; at < size(); ++at) lists_[at].absorb(other[at]);
  }

  void deliver() {
    for (Int64 at = 0; at < size(); ++at) {
      lists_[at].deliver(request_, request_.assignment(run_, first_ + at), first_ + at);
    }
  }

 private:
  const Request& request_;
  Int64 run_;
  Int64 first_;
  /// Spares a single query the heap.
  std::byte first_memory_[512];
  std::pmr::monotonic_buffer_resource memory_{first_memory_, sizeof first_memory_,
                                              std::pmr::new_delete_resource()};
  typename Nearest<T>::Scratch scratch_;
  std::pmr::vector<Nearest<T>> lists_{&memory_};
};

}  // namespace numkiln::neighbors::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
