// A plain loop and nanoflann, with the dimension known to the compiler. This is a Python module of
// its own, since ctypes would take longer than a small search.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#if __has_include(<nanoflann.hpp>)
#include <nanoflann.hpp>
#endif

namespace {

namespace nb = nanobind;
template <class T>
using Matrix = nb::ndarray<T, nb::ndim<2>, nb::c_contig>;

struct Search {
  const float* points;
  std::size_t count;
  const float* queries;
  std::size_t query_count;
  std::size_t k;
  float* distances;
  std::uint32_t* indices;
  int threads;

  template <class Body>
  void for_each_query(const Body& body) const {
    if (threads == 1 || query_count == 1) {
      for (std::size_t query = 0; query < query_count; ++query) body(query);
      return;
    }
#pragma omp parallel for num_threads(threads) schedule(dynamic, 8)
    for (std::size_t query = 0; query < query_count; ++query) body(query);
  }
};

/// For one neighbour.
template <int Dimension>
struct PlainLoop {
  static void run(const Search& search) {
    search.for_each_query([&](std::size_t query) {
      float least = std::numeric_limits<float>::infinity();
      std::size_t nearest = 0;
      for (std::size_t point = 0; point < search.count; ++point) {
        float sum = 0;
        for (int axis = 0; axis < Dimension; ++axis) {
          const float apart =
              search.points[point * Dimension + axis] - search.queries[query * Dimension + axis];
          sum += apart * apart;
        }
        if (sum < least) {
          least = sum;
          nearest = point;
        }
      }
      search.distances[query] = std::sqrt(least);
      search.indices[query] = static_cast<std::uint32_t>(nearest);
    });
  }
};

#if __has_include(<nanoflann.hpp>)
template <int Dimension>
struct Nanoflann {
  const Search& search;

  [[nodiscard]] std::size_t kdtree_get_point_count() const { return search.count; }
  [[nodiscard]] float kdtree_get_pt(std::size_t point, std::size_t axis) const {
    return search.points[point * Dimension + axis];
  }
  template <class Box>
  bool kdtree_get_bbox(Box& /*box*/) const {
    return false;
  }

  static void run(const Search& search) {
    using Distance =
        std::conditional_t<Dimension <= 4, nanoflann::L2_Simple_Adaptor<float, Nanoflann>,
                           nanoflann::L2_Adaptor<float, Nanoflann>>;
    const Nanoflann cloud{search};
    // With few queries, larger leaves save more of the build than they cost.
    const std::size_t leaf = search.count > 8 * search.query_count ? 128 : 16;
    const nanoflann::KDTreeSingleIndexAdaptor<Distance, Nanoflann, Dimension> tree(Dimension, cloud,
                                                                                   {leaf});
    search.for_each_query([&](std::size_t query) {
      tree.knnSearch(search.queries + query * Dimension, search.k,
                     search.indices + query * search.k, search.distances + query * search.k);
    });
  }
};
#endif

template <template <int> class Peer, int... Dimensions>
void search_with(const Matrix<const float>& points, const Matrix<const float>& queries,
                 const Matrix<float>& distances, const Matrix<std::uint32_t>& indices,
                 int threads) {
  const Search search{points.data(),    points.shape(0),  queries.data(), queries.shape(0),
                      indices.shape(1), distances.data(), indices.data(), threads};
  if (((points.shape(1) != Dimensions) && ...))
    throw nb::value_error("the peer is not compiled for this dimension");
  ((points.shape(1) == Dimensions ? Peer<Dimensions>::run(search) : void()), ...);
}

}  // namespace

NB_MODULE(neighbor_peers, module) {
  module.def("plain_loop", search_with<PlainLoop, 3, 16>);
#if __has_include(<nanoflann.hpp>)
  module.def("nanoflann", search_with<Nanoflann, 2, 3, 4, 7, 12, 16, 17, 33, 64, 129, 384, 1024>);
#endif
}
