// Solves a batch of two systems that lie in the program's own memory.

#include <iostream>
#include <numkiln/numkiln.hpp>
#include <vector>

int main() try {
  const std::vector<double> a{2, 1, 1, 3, /**/ 4, 0, 0, 5};
  const std::vector<double> b{4, 7, /**/ 8, 15};

  const numkiln::Array x = numkiln::solve(numkiln::Array::borrow(a.data(), {2, 2, 2}),
                                          numkiln::Array::borrow(b.data(), {2, 2}),
                                          {.vector = true, .execution = {.device = "auto"}});

  const auto* const values = x.data<double>();
  std::cout << values[0] << ' ' << values[1] << '\n' << values[2] << ' ' << values[3] << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
