#include "neighbors/names.hpp"

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "numkiln/error.hpp"

namespace numkiln::neighbors {
namespace {

// In the order of their enumerations.
constexpr std::array<std::string_view, 4> kMetrics{"euclidean", "manhattan", "chebyshev", "cosine"};
constexpr std::array<std::string_view, 3> kMethods{"auto", "scan", "tree"};

template <class Enumeration, std::size_t Count>
Enumeration parse(std::string_view function, std::string_view option, std::string_view name,
                  const std::array<std::string_view, Count>& names) {
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return static_cast<Enumeration>(found - names.begin());
  std::string choices;
  for (std::size_t at = 0; at + 1 < Count; ++at)
    choices += concat(at > 0 ? ", '" : "'", names[at], "'");
  throw ArgumentError(concat(function, ": ", option, " must be ", choices, " or '", names.back(),
                             "', but is '", name, "'"));
}

}  // namespace

Metric parse_metric(std::string_view function, std::string_view name) {
  return parse<Metric>(function, "metric", name, kMetrics);
}

NeighborMethod parse_method(std::string_view function, std::string_view name) {
  return parse<NeighborMethod>(function, "method", name, kMethods);
}

std::string_view name_of(NeighborMethod method) {
  return kMethods.at(static_cast<std::size_t>(method));
}

}  // namespace numkiln::neighbors
