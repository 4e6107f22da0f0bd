#include "spamm/problems.hpp"

#include <cmath>

namespace numkiln::testing {

using workloads::Random;

Plain local_rotation(std::int64_t order, Random& random) {
  constexpr int kSweeps = 40;
  Plain q = diagonal(std::vector<long double>(order, 1));
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    for (std::int64_t row = sweep % 2; row + 1 < order; row += 2) {
      const long double angle = random.uniform<double>(-1);
      const long double cosine = std::cos(angle);
      const long double sine = std::sin(angle);
      for (std::int64_t column = 0; column < order; ++column) {
        const long double upper = q(row, column);
        q(row, column) = cosine * upper - sine * q(row + 1, column);
        q(row + 1, column) = sine * upper + cosine * q(row + 1, column);
      }
    }
  }
  return q;
}

Plain diagonal(const std::vector<long double>& values) {
  Plain matrix(std::ssize(values), std::ssize(values));
  for (std::int64_t at = 0; at < matrix.rows(); ++at) matrix(at, at) = values[at];
  return matrix;
}

Problem make_problem(const Recipe& recipe, Random& random) {
  std::vector<long double> energies(recipe.order);
  std::vector<long double> occupations(recipe.order);
  std::vector<long double> roots(recipe.order);
  std::vector<long double> inverse_roots(recipe.order);
  for (std::int64_t state = 0; state < recipe.order; ++state) {
    // A stride without a common factor spreads the occupied states over the sites.
    const std::int64_t site = state * 11 % recipe.order;
    const bool is_occupied = state < recipe.occupied;
    const bool is_frontier = state == recipe.occupied || state == recipe.occupied - 1;
    const double depth = recipe.gap / 2 + (is_frontier ? 0 : 0.05 + random.uniform<double>());
    energies[site] = 0.25 + (is_occupied ? -depth : depth);
    occupations[site] = is_occupied ? 1 : 0;
    roots[site] =
        std::pow(recipe.least_eigenvalue, state == 0 ? 0.5 : random.uniform<double>() / 2);
    inverse_roots[site] = 1 / roots[site];
  }
  const Plain q = local_rotation(recipe.order, random);
  const Plain v = local_rotation(recipe.order, random);
  const Plain root = v * diagonal(roots) * v.transposed();
  const Plain z = v * diagonal(inverse_roots) * v.transposed();
  return {root * q * diagonal(energies) * q.transposed() * root, root * root, z,
          z * q * diagonal(occupations) * q.transposed() * z};
}

}  // namespace numkiln::testing
