#pragma once

#include <cmath>

#include "neighbors/request.hpp"

namespace numkiln::neighbors {

template <class T>
T distance_of(T key, Finish finish) {
  if (finish == Finish::kRoot) return std::sqrt(key);
  return finish == Finish::kHalf ? key / 2 : key;
}

}  // namespace numkiln::neighbors
