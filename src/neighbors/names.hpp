#pragma once

// Metrics and methods as Python and the command spell them. `function` is for messages.

#include <string_view>

#include "numkiln/neighbors.hpp"

namespace numkiln::neighbors {

Metric parse_metric(std::string_view function, std::string_view name);
NeighborMethod parse_method(std::string_view function, std::string_view name);

std::string_view name_of(Metric metric);
std::string_view name_of(NeighborMethod method);

}  // namespace numkiln::neighbors
