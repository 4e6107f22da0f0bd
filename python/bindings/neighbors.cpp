#include "numkiln/neighbors.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <tuple>

#include "bindings/call.hpp"
#include "bindings/options.hpp"
#include "core/text.hpp"
#include "neighbors/names.hpp"
#include "numkiln/cluster.hpp"
#include "numkiln/error.hpp"

namespace numkiln::python {
namespace {

std::vector<double> to_box(const char* function, nb::handle box) {
  if (box.is_none()) return {};
  if (PyObject_Length(box.ptr()) < 0) {
    PyErr_Clear();
    return {to_real(function, "box", box)};
  }
  std::vector<double> edges;
  for (const nb::handle edge : box) edges.push_back(to_real(function, "each edge of box", edge));
  if (edges.empty()) throw ArgumentError(concat(function, ": box must not be empty"));
  return edges;
}

/// A call in which the arrays after the first may be None.
class SearchCall {
 public:
  SearchCall(const char* function, std::initializer_list<std::pair<const char*, nb::handle>> arrays,
             nb::handle device, nb::handle progress)
      : call_(function, given(arrays),
              {.device = device, .progress = progress, .is_search = true}) {}

  Call* operator->() { return &call_; }

  [[nodiscard]] const Array* find(std::size_t array) const {
    return places_.at(array) < 0 ? nullptr : &call_[places_.at(array)];
  }
  [[nodiscard]] std::optional<Array> optional(std::size_t array) const {
    return find(array) != nullptr ? std::optional(*find(array)) : std::nullopt;
  }

 private:
  std::vector<Call::Argument> given(
      std::initializer_list<std::pair<const char*, nb::handle>> arrays) {
    std::vector<Call::Argument> arguments;
    arguments.reserve(arrays.size());
    for (std::size_t at = 0; const auto& [name, value] : arrays) {
      const bool is_given = at == 0 || !value.is_none();
      places_.at(at++) = is_given ? static_cast<int>(arguments.size()) : -1;
      if (is_given) arguments.emplace_back(name, value);
    }
    return arguments;
  }

  std::array<int, 4> places_{};
  Call call_;
};

auto as_tuple(Neighbors found) {
  return std::tuple(std::move(found.distances), std::move(found.indices));
}

nb::object knn(nb::handle points, nb::handle queries, nb::handle k, nb::handle metric,
               nb::handle box, nb::handle method, nb::handle max_distance, nb::handle batch,
               nb::handle query_batch, nb::handle device, nb::handle progress,
               const mpi::Communicator* ranks) {
  const char* const name = "knn";
  SearchCall call(
      name,
      {{"points", points}, {"queries", queries}, {"batch", batch}, {"query_batch", query_batch}},
      device, progress);
  const KnnOptions options{.k = to_count(name, "k", k),
                           .metric = neighbors::parse_metric(name, to_name(name, "metric", metric)),
                           .box = to_box(name, box),
                           .method = neighbors::parse_method(name, to_name(name, "method", method)),
                           .max_distance = to_real(name, "max_distance", max_distance),
                           .batch = call.optional(2),
                           .query_batch = call.optional(3),
                           .execution = call->execution()};
  return call->run([&] {
    const auto search = [&](const auto&... arrays) {
      return ranks != nullptr ? mpi::knn(*ranks, arrays..., options)
                              : numkiln::knn(arrays..., options);
    };
    return as_tuple(call.find(1) != nullptr ? search(*call.find(0), *call.find(1))
                                            : search(*call.find(0)));
  });
}

/// Also returns the call's stand-in, for searches without queries.
nb::tuple build_index(nb::handle points, nb::handle metric, nb::handle box, nb::handle method,
                      nb::handle batch, nb::handle device, nb::handle progress) {
  const char* const name = "NeighborIndex";
  SearchCall call(name, {{"points", points}, {"batch", batch}}, device, progress);
  const NeighborIndexOptions options{
      .metric = neighbors::parse_metric(name, to_name(name, "metric", metric)),
      .box = to_box(name, box),
      .method = neighbors::parse_method(name, to_name(name, "method", method)),
      .batch = call.optional(1),
      .execution = call->execution()};
  const NeighborIndex index = without_gil([&] { return NeighborIndex(*call.find(0), options); });
  return nb::make_tuple(index, call->stand_in());
}

nb::object query(const NeighborIndex& index, bool has_queries, nb::handle queries, nb::handle k,
                 nb::handle max_distance, nb::handle query_batch, nb::handle device,
                 nb::handle progress) {
  const char* const name = "query";
  SearchCall call(name, {{"queries", queries}, {"query_batch", query_batch}}, device, progress);
  const QueryOptions options{to_count(name, "k", k), to_real(name, "max_distance", max_distance),
                             call.optional(1), call->execution()};
  return call->run([&] {
    return as_tuple(has_queries ? index.query(*call.find(0), options) : index.query(options));
  });
}

nb::object within(const NeighborIndex& index, bool has_queries, nb::handle queries,
                  nb::handle radius, nb::handle limit, nb::handle query_batch, nb::handle device,
                  nb::handle progress) {
  const char* const name = "within";
  SearchCall call(name, {{"queries", queries}, {"query_batch", query_batch}}, device, progress);
  const WithinOptions options{
      to_real(name, "radius", radius),
      limit.is_none() ? std::nullopt : std::optional(to_count(name, "limit", limit)),
      call.optional(1), call->execution()};
  return call->run([&] {
    const NeighborLists found =
        has_queries ? index.within(*call.find(0), options) : index.within(options);
    return std::tuple(found.offsets, found.distances, found.indices);
  });
}

}  // namespace

void bind_neighbors(nb::module_& module) {
  const auto any = nb::arg().none();
  module.def("knn", knn, any, any, any, any, any, any, any, any, any, any, any, any);
  module.def("build_index", build_index, any, any, any, any, any, any, any);
  nb::class_<NeighborIndex>(module, "NeighborIndex")
      .def("device", &NeighborIndex::device)
      .def("method", [](const NeighborIndex& index) { return neighbors::name_of(index.method()); })
      .def("query", query, nb::arg(), any, any, any, any, any, any)
      .def("within", within, nb::arg(), any, any, any, any, any, any);
}

}  // namespace numkiln::python
