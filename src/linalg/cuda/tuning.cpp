#include "linalg/cuda/tuning.hpp"

namespace numkiln::linalg {

Tuning tuning_for(DType dtype, int order) {
  if (order * order * size_of(dtype) <= 64) return {1, 4, 0, 2};
  if (order * order * size_of(dtype) <= 600) return {1, 2};
  return {order <= 8 ? 4 : order <= 16 ? 8 : size_of(dtype) == 16 ? 32 : 16, 2};
}

}  // namespace numkiln::linalg
