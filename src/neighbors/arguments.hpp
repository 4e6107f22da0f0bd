#pragma once

// The checks and choices that `knn` and NeighborIndex share. `function` is for messages.

#include <optional>
#include <string_view>

#include "neighbors/clouds.hpp"
#include "neighbors/costs.hpp"
#include "numkiln/neighbors.hpp"

namespace numkiln::neighbors {

/// Throws unless the array holds real numbers or integers that a search can take.
void require_real(std::string_view function, std::string_view name, const Array& array);

void require_count(std::string_view function, std::string_view name, std::int64_t count);
void require_distance(std::string_view function, std::string_view name, double distance);
void require_method(std::string_view function, NeighborMethod method);
void require_no_query_batch(std::string_view function, const std::optional<Array>& query_batch);

/// Checks all but the batches, and returns the space.
Space check_options(std::string_view function, const KnnOptions& options, DType dtype,
                    Int64 dimension);

/// That of the average cloud.
Workload workload_of(const Space& space, const Partition& clouds, double queries, std::int64_t k);

/// For "auto".
bool prefers_gpu(const Workload& work, NeighborMethod method);

}  // namespace numkiln::neighbors
