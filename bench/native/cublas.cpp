// cuBLAS's batched getrf and getrs, and the limits of the GPU. Times are medians from CUDA events.
// Each function returns NaN if anything failed.

#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <stdexcept>
#include <vector>

namespace {

constexpr double kFailed = std::numeric_limits<double>::quiet_NaN();

template <class Status>
void check(Status status) {
  if (static_cast<int>(status) != 0) throw std::runtime_error("a CUDA call failed");
}

template <class T>
std::shared_ptr<T> allocate(std::size_t count, const void* from = nullptr) {
  const std::size_t bytes = count * sizeof(T);  // NOLINT(bugprone-sizeof-expression): T may point
  void* address = nullptr;
  check(cudaMalloc(&address, bytes));
  std::shared_ptr<T> memory(static_cast<T*>(address), cudaFree);
  if (from != nullptr) check(cudaMemcpy(address, from, bytes, cudaMemcpyHostToDevice));
  return memory;
}

template <class T>
std::shared_ptr<T*> pointers_into(T* first, std::size_t step, std::size_t count) {
  std::vector<T*> pointers(count);
  for (std::size_t system = 0; system < count; ++system) pointers[system] = first + system * step;
  return allocate<T*>(count, static_cast<const void*>(pointers.data()));
}

cublasHandle_t handle() {
  static cublasHandle_t created = nullptr;
  if (created == nullptr) check(cublasCreate(&created));
  return created;
}

/// `reset` is not timed.
double median_seconds(
    const std::function<void()>& work, const std::function<void()>& reset = [] {}) {
  constexpr int kRuns = 5;
  cudaEvent_t start = nullptr;
  cudaEvent_t stop = nullptr;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&stop));
  std::vector<float> milliseconds(kRuns + 1);
  for (float& time : milliseconds) {
    reset();
    check(cudaEventRecord(start));
    work();
    check(cudaEventRecord(stop));
    check(cudaEventSynchronize(stop));
    check(cudaEventElapsedTime(&time, start, stop));
  }
  cudaEventDestroy(start);
  cudaEventDestroy(stop);
  std::sort(milliseconds.begin() + 1, milliseconds.end());  // the first run warms up
  return milliseconds[1 + kRuns / 2] / 1e3;
}

template <class T>
double solve_as(auto getrf, auto getrs, int order, int count, const void* a, const void* b,
                void* x) {
  const auto n = static_cast<std::size_t>(order);
  const std::size_t unknowns = n * static_cast<std::size_t>(count);
  const auto given_a = allocate<T>(unknowns * n, a);
  const auto given_b = allocate<T>(unknowns, b);
  const auto lu = allocate<T>(unknowns * n);
  const auto solution = allocate<T>(unknowns);
  const auto pivots = allocate<int>(unknowns);
  const auto info = allocate<int>(count);
  const auto matrices = pointers_into(lu.get(), n * n, count);
  const auto vectors = pointers_into(solution.get(), n, count);
  const double seconds = median_seconds(
      [&] {
        int bad_argument = 0;
        check(getrf(handle(), order, matrices.get(), order, pivots.get(), info.get(), count));
        check(getrs(handle(), CUBLAS_OP_N, order, 1, matrices.get(), order, pivots.get(),
                    vectors.get(), order, &bad_argument, count));
      },
      [&] {
        check(cudaMemcpyAsync(lu.get(), given_a.get(), unknowns * n * sizeof(T),
                              cudaMemcpyDeviceToDevice));
        check(cudaMemcpyAsync(solution.get(), given_b.get(), unknowns * sizeof(T),
                              cudaMemcpyDeviceToDevice));
      });
  check(cudaMemcpy(x, solution.get(), unknowns * sizeof(T), cudaMemcpyDeviceToHost));
  return seconds;
}

}  // namespace

/// The arrays are on the host, and the matrices column-major.
extern "C" double solve_seconds(char type, int order, int count, const void* a, const void* b,
                                void* x) try {
  switch (type) {
    case 'f':
      return solve_as<float>(cublasSgetrfBatched, cublasSgetrsBatched, order, count, a, b, x);
    case 'd':
      return solve_as<double>(cublasDgetrfBatched, cublasDgetrsBatched, order, count, a, b, x);
    case 'F':
      return solve_as<cuComplex>(cublasCgetrfBatched, cublasCgetrsBatched, order, count, a, b, x);
    default:
      return solve_as<cuDoubleComplex>(cublasZgetrfBatched, cublasZgetrsBatched, order, count, a, b,
                                       x);
  }
} catch (const std::exception&) {
  return kFailed;
}

/// Bytes read and written in a second, by a copy of `bytes` that are given on the host.
extern "C" double copy_rate(const void* data, std::int64_t bytes) try {
  constexpr int kCopies = 8;
  const auto size = static_cast<std::size_t>(bytes);
  const auto from = allocate<char>(size, data);
  const auto to = allocate<char>(size);
  return 2.0 * kCopies * static_cast<double>(bytes) / median_seconds([&] {
           for (int copy = 0; copy < kCopies; ++copy) {
             check(cudaMemcpyAsync(to.get(), from.get(), size, cudaMemcpyDeviceToDevice));
           }
         });
} catch (const std::exception&) {
  return kFailed;
}

/// Single-precision flops in a second, by squaring a matrix that is given on the host.
extern "C" double arithmetic_rate(const float* data, int order) try {
  const auto n = static_cast<std::size_t>(order);
  const auto matrix = allocate<float>(n * n, data);
  const auto square = allocate<float>(n * n);
  const float one = 1;
  const float zero = 0;
  return 2.0 * order * order * order / median_seconds([&] {
           check(cublasSgemm(handle(), CUBLAS_OP_N, CUBLAS_OP_T, order, order, order, &one,
                             matrix.get(), order, matrix.get(), order, &zero, square.get(), order));
         });
} catch (const std::exception&) {
  return kFailed;
}
