#pragma once

// Problems are built from their answers: chosen eigenvalues, and rotations of neighbouring states.

#include "spamm/reference.hpp"

namespace numkiln::testing {

Plain diagonal(const std::vector<long double>& values);

Plain local_rotation(std::int64_t order, workloads::Random& random);

struct Recipe {
  std::int64_t order = 150;
  std::int64_t occupied = 60;
  double gap = 0.3;
  /// Of the overlap.
  double least_eigenvalue = 0.3;
};

struct Problem {
  Plain h;
  Plain s;
  Plain z;
  Plain p;
};

Problem make_problem(const Recipe& recipe, workloads::Random& random);

}  // namespace numkiln::testing
