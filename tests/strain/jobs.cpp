#include "strain/jobs.hpp"

#include <unistd.h>

#include "core/views.hpp"
#include "sar/scenes.hpp"
#include "support/arrays.hpp"
#include "support/files.hpp"
#include "workloads/decay.hpp"
#include "workloads/linear_systems.hpp"
#include "workloads/random.hpp"

namespace numkiln::testing {

std::vector<Job> every_job(Device device) {
  workloads::Random random(1);
  const auto uniform = [&](const Shape& shape) {
    return workloads::uniform_array(DType::kFloat32, shape, 0, 1, random);
  };
  const Execution on{.device = device};
  const auto small = workloads::make_systems({DType::kFloat32, 5000, 6});
  const auto large = workloads::make_systems({DType::kFloat64, 4, 100});
  const Array points = uniform({4000, 3});
  const Array vectors = uniform({1000, 40});
  const Array signal = uniform({100, 1000});
  const Array band =
      workloads::decaying_matrix(DType::kFloat32, {300, 300}, workloads::Decay::kBanded, 5, random);
  const Array overlap = exponential_decay({200, 200}, {.v = 0.2});
  const Array levels = make_array(DType::kFloat64, {2, 2}, {-1, 0.5, 0.5, 1});
  // Pulses so long are compressed on several threads.
  const Collection collection = noisy({.pulses = 40, .samples = 1500});
  const NeighborIndex index(points, {.execution = on});
  const auto folder = std::make_shared<TemporaryDirectory>();
  const auto through_file = [&](const std::string& ending) {
    return Job{ending, [=] {
                 const auto path = *folder / (std::to_string(gettid()) + ending);
                 write(path, points);
                 return read(path);
               }};
  };
  return {
      through_file(".npy"),
      through_file(".csv.gz"),
      through_file(".ply"),
      through_file(".mtx"),
      through_file(".fvecs"),
      {"solve", [=] { return solve(small.a, small.b, {.execution = on}); }},
      {"inv", [=] { return inv(large.a, {.execution = on}); }},
      {"lu_solve",
       [=] {
         const LuFactors factors = lu_factor(small.a, {.execution = on});
         return lu_solve(factors.lu, factors.pivots, small.b, {.execution = on});
       }},
      {"cholesky_solve",
       [=] {
         return cholesky_solve(cholesky(overlap, {.execution = on}), slice(overlap, 1, 0, 1),
                               {.execution = on});
       }},
      {"lstsq", [=] { return lstsq(small.a, small.b, {.execution = on}); }},
      {"evaluate", [=] { return evaluate("sin(x) * x", {{"x", signal}}, {.execution = on}); }},
      {"norm", [=] { return norm(signal, {.execution = on}); }},
      {"interp", [=] { return interp(signal, signal, {.execution = on}); }},
      {"tree", [=] { return knn(points, {.k = 4, .execution = on}).indices; }},
      {"scan", [=] { return knn(vectors, {.k = 4, .execution = on}).indices; }},
      {"within", [=] { return index.within(points, {.radius = 0.05}).indices; }},
      {"spamm",
       [=] { return spamm(band, band, {.tolerance = 1e-3, .execution = on}).c.value_or(Array()); }},
      {"inverse_sqrt",
       [=] { return inverse_sqrt(overlap, {.tolerance = 1e-4, .execution = on}).z; }},
      {"density_matrix",
       [=] {
         return density_matrix(levels, {.occupied = 1, .tolerance = 1e-4, .execution = on}).p;
       }},
      {"truncate", [=] { return truncate(band, {.threshold = 0.1, .execution = on}); }},
      {"spatial_order", [=] { return spatial_order(points); }},
      {"fft", [=] { return fft(signal, {.execution = on}); }},
      {"fftshift", [=] { return fftshift(signal, {.execution = on}); }},
      {"backproject",
       [=] {
         return image_of(collection, even_grid(64, 64, 0.2), Device::cpu(), {.execution = on});
       }},
      {"two devices", [=] {
         return solve(small.a, small.b, {.execution = {.device = std::vector{device, device}}});
       }}};
}

std::vector<Array> results_of(const std::vector<Job>& jobs) {
  std::vector<Array> results;
  results.reserve(jobs.size());
  for (const Job& job : jobs) results.push_back(job.run());
  return results;
}

}  // namespace numkiln::testing
