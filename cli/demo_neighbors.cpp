#include <algorithm>

#include "cli/demo.hpp"
#include "numkiln/numkiln.hpp"
#include "workloads/neighbors.hpp"
#include "workloads/random.hpp"

namespace numkiln::cli {
namespace {

struct Sample {
  std::int64_t points;
  std::int64_t queries;
  std::int64_t dimension;
  std::int64_t k;
};

constexpr std::int64_t kCheckedQueries = 32;

void demo_sample(const Sample& sample, const std::vector<Device>& devices,
                 std::vector<Outcome>& outcomes) {
  workloads::Random random(1);
  const Array points =
      workloads::uniform_array(DType::kFloat32, {sample.points, sample.dimension}, 0, 1, random);
  const Array queries =
      workloads::uniform_array(DType::kFloat32, {sample.queries, sample.dimension}, 0, 1, random);
  const std::string size =
      concat(sample.queries, " in ", sample.points, " x ", sample.dimension, ", k = ", sample.k);
  for (const Device device : devices) {
    const Array resident_points = asarray(points, device);
    const Array resident_queries = asarray(queries, device);
    Neighbors found;
    const double seconds = seconds_for(
        device, [&] { found = knn(resident_points, resident_queries, {.k = sample.k}); });
    const double excess = workloads::largest_excess(
        points, queries, asarray(found.indices, Device::cpu()), kCheckedQueries);
    // A tree and a filter skip most of the arithmetic, so there is no rate to give.
    outcomes.push_back({"knn", device, size, seconds, 0, excess, workloads::excess_limit(points)});
  }
}

}  // namespace

void demo_neighbors(const std::vector<Device>& devices, std::vector<Outcome>& outcomes) {
  demo_sample({65536, 65536, 3, 16}, devices, outcomes);
  demo_sample({65536, 1024, 16, 1}, devices, outcomes);
}

}  // namespace numkiln::cli
