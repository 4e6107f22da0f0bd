#include "core/arithmetic.hpp"
#include "neighbors/cuda/kernels.hpp"

namespace numkiln::neighbors {

void prepare_rows(cuda::Context& context, const Space& space, const void* box, const Array& from,
                  const Array& to) {
  const Int64 rows = from.size() / space.dimension;
  context.launch(prepare_rows_kernel(space), {ceil_div(rows, kSmallBlock), kSmallBlock},
                 {from.data(), to.mutable_data(), rows, box});
}

}  // namespace numkiln::neighbors
