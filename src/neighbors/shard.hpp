#pragma once

#include "neighbors/searcher.hpp"

namespace numkiln::neighbors {

/// Some of the points, ready on a device for queries from the host. Several threads may search it.
class Shard {
 public:
  /// `queries` is how many will come in all.
  Shard(std::string_view function, Device device, const Space& space, const Array& rows,
        Partition clouds, const KnnOptions& options, Int64 queries);
  Shard(const Shard&) = delete;
  Shard& operator=(const Shard&) = delete;
  ~Shard() = default;

  [[nodiscard]] const Searcher& searcher() const { return *searcher_; }

 private:
  Partition clouds_;
  std::unique_ptr<Searcher> searcher_;
};

/// Rows of keys on the host, no longer than the searcher can fill. With null for `queries`, each
/// point searches for the others. With `has_spare`, a row has room for one more than k.
/// The errand goes from the CPU to the searcher's device.
Neighbors find_keys(runtime::Errand& errand, const Searcher& searcher, const Queries* queries,
                    const KnnOptions& options, bool has_spare, const Bounds* bounds = nullptr);

}  // namespace numkiln::neighbors
