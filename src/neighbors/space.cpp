#include "neighbors/space.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "core/text.hpp"
#include "neighbors/cpu/finish.hpp"
#include "runtime/cpu/parallel_for.hpp"

namespace numkiln::neighbors {
namespace {

constexpr std::int64_t kLargestDimension = std::int64_t{1} << 24;

/// Numbers that are not negative order as their bits do, so these can be bisected.
template <class T>
T largest_key(Finish finish, T radius) {
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  Bits inside = 0;
  auto outside = std::bit_cast<Bits>(std::numeric_limits<T>::infinity()) + 1;
  while (outside - inside > 1) {
    const Bits middle = inside + (outside - inside) / 2;
    (distance_of(std::bit_cast<T>(middle), finish) <= radius ? inside : outside) = middle;
  }
  return std::bit_cast<T>(inside);
}

std::vector<double> edges_of(std::string_view function, const Space& space,
                             std::span<const double> box) {
  if (space.metric == Metric::kCosine) {
    throw ArgumentError(concat(function, ": the cosine metric takes no box"));
  }
  if (box.size() != 1 && std::ssize(box) != space.dimension) {
    throw ArgumentError(concat(function, ": box must have one edge length, or one for each of the ",
                               space.dimension, " axes, but has ", box.size()));
  }
  const double shortest = space.dtype == DType::kFloat32 ? std::numeric_limits<float>::min()
                                                         : std::numeric_limits<double>::min();
  for (const double edge : box) {
    if (edge / 2 >= shortest) continue;
    throw ArgumentError(concat(function, ": the edge lengths of box must be above 0 in ",
                               space.dtype, ", or inf for an open axis, but one is ", edge));
  }
  if (std::ranges::all_of(box, [](double edge) { return std::isinf(edge); })) return {};
  if (box.size() == 1) return std::vector(static_cast<std::size_t>(space.dimension), box[0]);
  return {box.begin(), box.end()};
}

}  // namespace

Norm Space::norm() const {
  if (metric == Metric::kManhattan) return Norm::kSum;
  return metric == Metric::kChebyshev ? Norm::kMaximum : Norm::kSquares;
}

Finish Space::finish() const {
  if (metric == Metric::kEuclidean) return Finish::kRoot;
  return metric == Metric::kCosine ? Finish::kHalf : Finish::kNone;
}

double Space::largest_key_within(double radius) const {
  double key = radius;
  if (std::isinf(radius)) return key;
  cpu::with_default_arithmetic([&] {
    key = visit_real(
        dtype, [&]<class T>(T) -> double { return largest_key(finish(), static_cast<T>(radius)); });
  });
  return key;
}

Space make_space(std::string_view function, DType dtype, std::int64_t dimension, Metric metric,
                 std::span<const double> box) {
  if (dimension < 1 || dimension > kLargestDimension) {
    throw ArgumentError(concat(function, ": a point must have from 1 to ", kLargestDimension,
                               " coordinates, but has ", dimension));
  }
  if (metric > Metric::kCosine) throw ArgumentError(concat(function, ": there is no such metric"));
  Space space{dtype, static_cast<int>(dimension), metric};
  if (!box.empty()) space.box = edges_of(function, space, box);
  return space;
}

}  // namespace numkiln::neighbors
