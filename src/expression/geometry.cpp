#include <initializer_list>

#include "core/dtypes.hpp"
#include "core/numbers.hpp"
#include "core/shapes.hpp"
#include "core/views.hpp"
#include "expression/element_loop.hpp"
#include "expression/geometry/passes.hpp"
#include "numkiln/expression.hpp"
#include "runtime/placement.hpp"

namespace numkiln {
namespace expression {
namespace {

constexpr double kFlopsPerCoordinate = 8;

struct NamedPoints {
  std::string_view name;
  const Points* points;
};

/// Checks the arguments of a measure, and sorts their coordinates into inputs and scalars.
class Arguments {
 public:
  Arguments(std::string_view function, Measure measure, std::initializer_list<NamedPoints> vectors)
      : job_{.name = function, .items = {}, .inputs = {}, .outputs = {}}, geometry_{measure} {
    // The numbers must not be flushed to zero on their way to a type.
    cpu::with_default_arithmetic([&] {
      for (const auto& [name, points] : vectors) {
        name_ = name;
        std::visit([this](const auto& coordinates) { add(coordinates); }, *points);
        ++vector_;
      }
      geometry_.dtype = as_inexact(common_.get());
      for (const WideNumber& number : numbers_)
        geometry_.scalars.push_back(number.bits(geometry_.dtype));
    });
  }

  Array run(const GeometryOptions& options) {
    auto input = job_.inputs.begin();
    for (const Source& source : geometry_.sources) {
      if (source.kind == Source::Kind::kScalar) continue;
      const Shape row = source.kind == Source::Kind::kRow ? Shape{geometry_.dimension} : Shape{};
      if (geometry_.dimension > kStretch) join_other(*input, options.execution);
      input->array = broadcast_to(input->array, join(job_.items, row));
      ++input;
    }
    const auto body = [&](auto& context, const runtime::Part& part) {
      measure_part(context, geometry_, part);
    };
    job_.outputs.push_back({geometry_.dtype, job_.items, options.out});
    job_.flops_per_item = kFlopsPerCoordinate * static_cast<double>(geometry_.dimension);
    job_.backends = on_every_device(body);
    return runtime::run(job_, options.execution).front();
  }

 private:
  static bool is_host_point(const Array& array) {
    return array.rank() == 1 && array.device() == Device::cpu();
  }

  template <class Exception = ArgumentError, class... Pieces>
  [[noreturn]] void fail(const Pieces&... rule) const {
    throw Exception(concat(job_.name, ": ", name_, rule...));
  }

  void add(const Array& rows) {
    if (rows.rank() == 0) fail(" must have an axis of coordinates, but has shape ()");
    set_dimension(rows.shape()[rows.rank() - 1]);
    add_type(rows.dtype());
    if (!is_host_point(rows) || geometry_.dimension > kStretch) {
      return add_input(Source::Kind::kRow, rows, leading(rows.shape(), rows.rank() - 1));
    }
    for (std::int64_t at = 0; at < geometry_.dimension; ++at)
      add_scalar(WideNumber::of(slice(rows, 0, at, at + 1)));
  }

  void add(const Planes& planes) {
    set_dimension(std::ssize(planes.coordinates));
    if (geometry_.dimension > kStretch)
      fail(" may have ", kStretch, " planes at most; stack them in an array");
    for (const Operand& coordinate : planes.coordinates) {
      const Array* const plane = coordinate.array();
      if (plane == nullptr) {
        add_scalar(WideNumber::of(*coordinate.number()));
        if (!numbers_.back().fits(DType::kFloat64))
          fail<DTypeError>(" must be real, but has a complex coordinate");
        common_.add(numbers_.back().kind);
        continue;
      }
      add_type(plane->dtype());
      if (is_host_scalar(*plane)) {
        add_scalar(WideNumber::of(*plane));
      } else {
        add_input(Source::Kind::kPlane, *plane, plane->shape());
      }
    }
  }

  void set_dimension(std::int64_t dimension) {
    if (dimension == 0) fail(" must have at least one coordinate");
    if (vector_ > 0 && dimension != geometry_.dimension) {
      fail(" must have ", geometry_.dimension, " coordinates as a has, but has ", dimension);
    }
    geometry_.dimension = dimension;
  }

  void add_type(DType dtype) {
    if (is_complex(dtype) || dtype == DType::kFloat16) {
      fail<DTypeError>(" must hold float32, float64 or integers, but holds ", dtype);
    }
    common_.add(dtype);
  }

  void add_input(Source::Kind kind, const Array& array, const Shape& points) {
    const auto items = broadcast(job_.items, points);
    if (!items)
      fail(" has points of shape ", points, ", which does not broadcast with ", job_.items);
    job_.items = *items;
    job_.inputs.push_back({name_, array, array.dtype()});
    geometry_.sources.push_back({kind, vector_});
  }

  void add_scalar(const WideNumber& number) {
    numbers_.push_back(number);
    geometry_.sources.push_back({Source::Kind::kScalar, vector_});
  }

  /// A single point that is too long to travel as scalars.
  void join_other(runtime::Input& input, const Execution& execution) const {
    if (!is_host_point(input.array)) return;
    const runtime::Input& other =
        &input == &job_.inputs.front() ? job_.inputs.back() : job_.inputs.front();
    input.array = asarray(input.array, other.array.device(), execution.stream);
  }

  runtime::Job job_;
  Geometry geometry_;
  CommonType common_;
  std::vector<WideNumber> numbers_;
  /// The argument that is being added.
  std::string_view name_;
  int vector_ = 0;
};

}  // namespace
}  // namespace expression

using expression::Arguments;
using expression::Measure;

Array distance(const Points& a, const Points& b, const GeometryOptions& options) {
  return Arguments("distance", Measure::kDistance, {{"a", &a}, {"b", &b}}).run(options);
}

Array norm(const Points& v, const GeometryOptions& options) {
  return Arguments("norm", Measure::kNorm, {{"v", &v}}).run(options);
}

Array cos_angle(const Points& a, const Points& b, const GeometryOptions& options) {
  return Arguments("cos_angle", Measure::kCosine, {{"a", &a}, {"b", &b}}).run(options);
}

}  // namespace numkiln
