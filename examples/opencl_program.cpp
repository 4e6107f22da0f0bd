// Builds an OpenCL kernel, saves its binary, loads that, runs it and checks every element.
// usage: example_opencl_program [opencl:N]

#include <cmath>
#include <iostream>
#include <numkiln/numkiln.hpp>
#include <random>
#include <vector>

namespace nk = numkiln;

constexpr const char* kSource = R"(
__kernel void sine_of_sum(__global const float* x, __global const float* y, __global float* z) {
  const size_t at = get_global_id(0);
  z[at] = sin(x[at] + y[at]);
})";
constexpr int kCount = 4096;

int main(int count, char** arguments) try {
  const nk::Device device = nk::Device::parse(count > 1 ? arguments[1] : "opencl");
  std::cout << to_string(device) << ": " << name_of(device) << '\n';
  nk::Program::from_source(kSource, {.device = device}).save("sine_of_sum.bin");
  // An FPGA's .aocx file would be loaded in the same way.
  const nk::Program program = nk::Program::load("sine_of_sum.bin", {.device = device});

  std::mt19937 generator(1);
  std::uniform_real_distribution<float> uniform(0, 1000);
  std::vector<float> x(kCount);
  std::vector<float> y(kCount);
  std::vector<float> z(kCount, NAN);
  std::vector<double> expected(kCount);
  for (int at = 0; at < kCount; ++at) {
    x[at] = uniform(generator);
    y[at] = uniform(generator);
    expected[at] = std::sin(static_cast<double>(x[at] + y[at]));
  }

  const auto view = [](auto& values) { return nk::Array::borrow(values.data(), {kCount}); };
  program.run("sine_of_sum", {view(x), view(y), nk::output(view(z))},
              {.global_size = {kCount}, .local_size = {256}});

  const nk::Comparison comparison = nk::compare(view(z), view(expected), {.atol = 1e-6});
  std::cout << (comparison.passed() ? "passed" : "FAILED") << ", with errors up to "
            << comparison.largest_error << '\n';
  for (int at = 0; at < kCount; at += 1000)
    std::cout << "sin(" << x[at] << " + " << y[at] << ") = " << z[at] << '\n';
  return comparison.passed() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
