#include "neighbors/cluster/regions.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include "core/arithmetic.hpp"
#include "neighbors/backends.hpp"
#include "runtime/cluster/parcels.hpp"

namespace numkiln::neighbors {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
/// For each rank. Their shares then differ by about 2%.
constexpr Int64 kSampledPoints = 2048;

template <class T>
bool is_finite(const T* row, int dimension) {
  return std::all_of(row, row + dimension, [](T value) { return std::isfinite(value); });
}

/// One point from each run of `stride`, at no regular place, which a lattice could keep step with.
Array sample_of(const Array& rows, Int64 stride) {
  const auto dimension = static_cast<int>(rows.shape()[1]);
  std::minstd_rand random;  // NOLINT(cert-msc32-c, cert-msc51-cpp): the same in every run
  std::vector<double> sample;
  visit_real(rows.dtype(), [&]<class T>(T) {
    for (Int64 first = 0; first < rows.shape()[0]; first += stride) {
      const Int64 at = first + static_cast<Int64>(random()) % stride;
      if (at >= rows.shape()[0]) continue;
      const T* const row = rows.data<T>() + at * dimension;
      if (is_finite(row, dimension)) sample.insert(sample.end(), row, row + dimension);
    }
  });
  return runtime::as_array(sample);
}

}  // namespace

Regions::Regions(const runtime::Ranks& ranks, const Space& space, const Array& points, Int64 total)
    : space_(space), edges_(space.box), root_{0, ranks.size()}, splits_(ranks.size()) {
  if (space.dtype == DType::kFloat32) {
    for (double& edge : edges_) edge = static_cast<float>(edge);
  }
  const Array rows = prepared(points);
  const Int64 stride = std::max<Int64>(total / (kSampledPoints * ranks.size()), 1);
  const Array sampled = runtime::join_rows(route(ranks, {{0, {sample_of(rows, stride)}}}), 0,
                                           runtime::as_array(std::vector<double>{}));
  const std::span<const double> numbers = runtime::records_in<double>(sampled);
  std::vector<const double*> sample;
  for (std::size_t at = 0; at < numbers.size(); at += space.dimension)
    sample.push_back(&numbers[at]);
  split(root_, sample);
  const Array chosen = broadcast(ranks, 0, {runtime::as_array(splits_)})[0];
  std::ranges::copy(runtime::records_in<Split>(chosen), splits_.begin());
  homes_of_points_ = locate(rows);
  bound(ranks, rows);
}

/// As a search compares them.
Array Regions::prepared(const Array& rows) const {
  if (!space_.prepares_rows() || rows.size() == 0) return rows;
  cpu::Context host;
  const Array box = host.allocate(space_.dtype, {std::ssize(edges_)});
  if (space_.is_periodic()) host.copy(Array::borrow(edges_.data(), box.shape()), box);
  Array result = host.allocate(rows.dtype(), rows.shape());
  prepare_rows(host, space_, space_.is_periodic() ? box.data() : nullptr, rows, result);
  return result;
}

void Regions::split(Node node, std::span<const double*> sample) {
  if (node.is_leaf() || sample.empty()) return;
  int widest = 0;
  double width = 0;
  for (int axis = 0; axis < space_.dimension; ++axis) {
    const auto [low, high] =
        std::ranges::minmax(sample, {}, [&](const double* row) { return row[axis]; });
    if (high[axis] - low[axis] <= width) continue;
    width = high[axis] - low[axis];
    widest = axis;
  }
  const std::size_t lower = sample.size() * (node.middle() - node.begin) / (node.end - node.begin);
  std::ranges::nth_element(sample, sample.begin() + static_cast<Int64>(lower), {},
                           [&](const double* row) { return row[widest]; });
  splits_[node.middle()] = {widest, sample[lower][widest]};
  split(node.lower(), sample.first(lower));
  split(node.upper(), sample.subspan(lower));
}

RowsByRank Regions::homes_of(const Array& queries) const { return locate(prepared(queries)); }

RowsByRank Regions::locate(const Array& rows) const {
  RowsByRank homes(root_.end);
  // Room for a little more than an even share, which saves the copies of growing.
  for (std::vector<Int64>& home : homes) home.reserve(rows.shape()[0] / root_.end * 9 / 8);
  visit_real(space_.dtype, [&]<class T>(T) {
    const T* row = rows.data<T>();
    for (Int64 at = 0, count = rows.shape()[0]; at < count; ++at, row += space_.dimension) {
      Node node = root_;
      while (!node.is_leaf()) {
        const int middle = node.middle();
        const bool is_lower = row[splits_[middle].axis] < splits_[middle].value;
        // Without a branch, which could not be predicted.
        node.begin += static_cast<int>(!is_lower) * (middle - node.begin);
        node.end += static_cast<int>(is_lower) * (middle - node.end);
      }
      homes[node.begin].push_back(at);
    }
  });
  return homes;
}

void Regions::bound(const runtime::Ranks& ranks, const Array& rows) {
  const std::size_t dimension = space_.dimension;
  boxes_.assign(2 * dimension * (2 * splits_.size() - 1), kInfinity);
  visit_real(space_.dtype, [&]<class T>(T) {
    const T* const all = rows.data<T>();
    for (int rank = 0; rank < root_.end; ++rank) {
      double* const box = &boxes_[2 * dimension * Node{rank, rank + 1}.box()];
      for (const Int64 at : homes_of_points_[rank]) {
        const T* const row = all + at * dimension;
        if (!is_finite(row, space_.dimension)) continue;
        for (std::size_t axis = 0; axis < dimension; ++axis) {
          box[2 * axis] = std::min<double>(box[2 * axis], row[axis]);
          box[2 * axis + 1] = std::min<double>(box[2 * axis + 1], -row[axis]);
        }
      }
    }
  });
  ranks.reduce_each(std::span(boxes_),
                    [](double left, double right) { return std::min(left, right); });
  unite(root_);
}

void Regions::unite(Node node) {
  if (node.is_leaf()) return;
  const std::size_t size = 2 * static_cast<std::size_t>(space_.dimension);
  for (const Node child : {node.lower(), node.upper()}) {
    unite(child);
    for (std::size_t at = 0; at < size; ++at) {
      double& side = boxes_[size * node.box() + at];
      side = std::min(side, boxes_[size * child.box() + at]);
    }
  }
}

/// No key of the row with a point in the node is less, however it is rounded.
template <class T>
double Regions::least_key(Node node, const T* row) const {
  using Limits = std::numeric_limits<T>;
  const int dimension = space_.dimension;
  const double* box = &boxes_[2 * dimension * node.box()];
  const Norm norm = space_.norm();
  double key = 0;
  for (int axis = 0; axis < dimension; ++axis, box += 2) {
    const double below = box[0] - row[axis];
    const double above = row[axis] + box[1];
    double gap = std::max(below, above);
    if (!edges_.empty() && std::isfinite(edges_[axis])) {
      const double around = edges_[axis] + std::min(below, above);
      gap = std::min(gap, around) - 4 * Limits::epsilon() * edges_[axis];
    }
    gap = std::max(gap, 0.0);
    key =
        norm == Norm::kMaximum ? std::max(key, gap) : key + (norm == Norm::kSum ? gap : gap * gap);
  }
  const double terms = dimension + 8;
  return std::min<double>(key, Limits::max()) * (1 - 2 * terms * Limits::epsilon()) -
         terms * Limits::min();
}

template <class T, class Visit>
void Regions::visit_within(Node node, int home, const T* row, double key,
                           const Visit& visit) const {
  const bool is_at_home = node.begin <= home && home < node.end;
  if (!is_at_home && least_key(node, row) > key) return;
  if (node.is_leaf()) return is_at_home ? void() : visit(node.begin);
  visit_within(node.lower(), home, row, key, visit);
  visit_within(node.upper(), home, row, key, visit);
}

RowsByRank Regions::rivals_of(const Array& queries, const RowsByRank& homes, const Best& best,
                              double largest_key) const {
  const Array rows = prepared(queries);
  RowsByRank rivals(root_.end);
  visit_real(space_.dtype, [&]<class T>(T) {
    const T* const all = rows.data<T>();
    for (int home = 0; home < root_.end; ++home) {
      for (const Int64 at : homes[home]) {
        const T* const row = all + at * space_.dimension;
        if (!is_finite(row, space_.dimension)) continue;
        visit_within(root_, home, row, std::min(best.worst_key(at), largest_key),
                     [&](int rank) { rivals[rank].push_back(at); });
      }
    }
  });
  return rivals;
}

}  // namespace numkiln::neighbors
