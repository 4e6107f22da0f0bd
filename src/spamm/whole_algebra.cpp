#include "spamm/whole_algebra.hpp"

namespace numkiln::tiled {
namespace {

/// Its norms are 0, which a threshold of 0 lets pass.
Matrix index_of_all_tiles(const runtime::Errand& errand, DType dtype, Int64 order) {
  const Int64 count = Int64{blocks_along(order)} * blocks_along(order);
  std::vector<Block> blocks;
  blocks.reserve(count);
  for (Int64 entry = 0; entry < count; ++entry) blocks.push_back(whole_block(order, order, entry));
  Matrix index = index_only(errand, dtype, {order, order}, lay_out(order, std::move(blocks)));
  index.norms = Records<double>::zeros(errand.worker(), index.norms.count());
  return index;
}

}  // namespace

WholeAlgebra::WholeAlgebra(const runtime::Errand& errand, DType dtype, std::int64_t order,
                           std::optional<runtime::Crew> crew)
    : TileAlgebra(errand, dtype, order, Ranks::alone(), std::move(crew)),
      index_(index_of_all_tiles(errand, dtype, order)),
      all_(survey(Region::Part::kAll)),
      upper_(survey(Region::Part::kUpper)),
      triangle_(allocate_product(errand, index_, index_, upper_)) {
  lay_out_product(errand, index_, index_, all_);
}

Plan WholeAlgebra::survey(Region::Part part) const {
  return survey_packed(errand(), index_, index_, {Rule::Kind::kThreshold, 0}, part);
}

Matrix WholeAlgebra::fresh() const {
  Matrix matrix = index_;
  matrix.values = errand().worker().allocate(matrix.dtype(), {matrix.traits.tiles, kTile, kTile});
  return matrix;
}

Algebra::Element WholeAlgebra::sum_of(std::initializer_list<Summand> summands, double shift) {
  Matrix target = fresh();
  write_sum(errand(), summands, shift, target);
  return wrap(std::move(target));
}

Algebra::Approximation WholeAlgebra::multiply(const Element& a, const Element& b,
                                              double /*tolerance*/, Symmetry symmetry) {
  const bool is_symmetric = symmetry == Symmetry::kSymmetric;
  Matrix c = is_symmetric ? triangle_ : fresh();
  execute(errand(), is_symmetric ? upper_ : all_, unwrap(a), unwrap(b), tiles_in(c.values, c.shape),
          Progress::kSilent, crew());
  return {is_symmetric ? sum_of({{c, 1, Reading::kMirrored}}, 0) : wrap(std::move(c))};
}

double WholeAlgebra::norm(const Element& a) {
  return norm_of_sum(errand(), {{unwrap(a)}}, Ranks::alone());
}

double WholeAlgebra::trace_of_product(const Element& a, const Element& b) {
  return trace(multiply(a, b, 0, Symmetry::kNone).value);
}

Interval WholeAlgebra::spectral_bounds(const Element& a) {
  return TileAlgebra::spectral_bounds(wrap(sum(errand(), {{unwrap(a)}})));
}

}  // namespace numkiln::tiled
