#include "neighbors/names.hpp"

#include <array>

#include "core/names.hpp"

namespace numkiln::neighbors {
namespace {

// In the order of their enumerations.
constexpr std::array<std::string_view, 4> kMetrics{"euclidean", "manhattan", "chebyshev", "cosine"};
constexpr std::array<std::string_view, 3> kMethods{"auto", "scan", "tree"};

}  // namespace

Metric parse_metric(std::string_view function, std::string_view name) {
  return parse_name<Metric>(function, "metric", name, kMetrics);
}

NeighborMethod parse_method(std::string_view function, std::string_view name) {
  return parse_name<NeighborMethod>(function, "method", name, kMethods);
}

std::string_view name_of(Metric metric) { return kMetrics.at(static_cast<std::size_t>(metric)); }

std::string_view name_of(NeighborMethod method) {
  return kMethods.at(static_cast<std::size_t>(method));
}

}  // namespace numkiln::neighbors
