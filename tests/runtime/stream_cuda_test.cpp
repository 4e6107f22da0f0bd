// Work on the caller's own streams and memory.

#include <cuda_runtime_api.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "linalg/reference.hpp"
#include "support/targets.hpp"

namespace numkiln::testing {
namespace {

/// A non-blocking stream that stands still until it is opened, or for a second.
class GatedStream {
 public:
  GatedStream() {
    EXPECT_EQ(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), cudaSuccess);
  }
  GatedStream(const GatedStream&) = delete;
  GatedStream& operator=(const GatedStream&) = delete;
  ~GatedStream() {
    open();
    cudaStreamDestroy(stream_);
  }

  [[nodiscard]] cudaStream_t get() const { return stream_; }

  void close() {
    const auto hold = [](void* gate) {
      for (int naps = 0; naps < 1000 && !static_cast<GatedStream*>(gate)->open_; ++naps) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
      }
    };
    EXPECT_EQ(cudaLaunchHostFunc(stream_, hold, this), cudaSuccess);
  }

  void open() {
    open_ = true;
    EXPECT_EQ(cudaStreamSynchronize(stream_), cudaSuccess);
  }

 private:
  cudaStream_t stream_ = nullptr;
  std::atomic<bool> open_{false};
};

class GpuStreams : public OnGpu {
 protected:
  /// Returns poisoned memory, and queues a fill with `values` behind the gate.
  static Array fill_slowly(GatedStream& stream, const Array& values) {
    Array late = poisoned(values.dtype(), values.shape(), Device::cuda());
    stream.close();
    EXPECT_EQ(
        cudaMemcpyAsync(late.mutable_data(), values.data(), values.size() * size_of(values.dtype()),
                        cudaMemcpyDeviceToDevice, stream.get()),
        cudaSuccess);
    return late;
  }

  static Array matrix() {
    return make_array(DType::kFloat32, {2, 2}, {2, 1, 1, 3}, Device::cuda());
  }
  static Array vector() { return make_array(DType::kFloat32, {2}, {4, 7}, Device::cuda()); }
};

TEST_F(GpuStreams, ASolveFollowsASlowFillWithoutWaitingForIt) {
  const Array a = matrix();
  const Array b = vector();
  GatedStream stream;
  const SolveOptions options{.execution = {.stream = stream.get()}};
  solve_ex(a, b, options);  // loading a kernel may wait
  const Array late = fill_slowly(stream, a);
  const Solution solution = solve_ex(late, b, options);
  EXPECT_EQ(cudaStreamQuery(stream.get()), cudaErrorNotReady);
  stream.open();
  EXPECT_TRUE(close(values_of(solution.x), {1, 2}, 1e-6));
}

TEST_F(GpuStreams, WorkElsewhereAndCopiesFollowASlowFillToo) {
  const Array a = matrix();
  const Array b = vector();
  GatedStream stream;
  const Array x =
      solve(fill_slowly(stream, a), b, {.execution = {.device = "cpu", .stream = stream.get()}});
  EXPECT_TRUE(close(values_of(x), {1, 2}, 1e-6));
  EXPECT_TRUE(identical(asarray(fill_slowly(stream, a), Device::cpu(), stream.get()), a));
}

TEST_F(GpuStreams, AnInputMayBeDroppedWhileAnotherStreamStillNeedsIt) {
  const Array b = vector();
  GatedStream stream;
  const SolveOptions options{.execution = {.stream = stream.get()}};
  solve_ex(matrix(), b, options);
  Array a = matrix();
  stream.close();
  const Solution solution = solve_ex(a, b, options);
  a = {};
  const Array would_reuse_it = poisoned(DType::kFloat32, {2, 2}, Device::cuda());
  stream.open();
  EXPECT_TRUE(close(values_of(solution.x), {1, 2}, 1e-6));
}

TEST_F(GpuStreams, AResultMayOutliveItsStream) {
  Array x;
  {
    const GatedStream stream;
    x = solve(matrix(), vector(), {.execution = {.stream = stream.get()}});
  }
  EXPECT_TRUE(close(values_of(x), {1, 2}, 1e-6));
  x = {};
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
}

TEST_F(GpuStreams, HostMemoryThatClaimsToBeOnTheGpuIsRefused) {
  const std::array<float, 4> host{2, 1, 1, 3};
  const Array liar = Array::borrow(host.data(), {2, 2}, {.device = Device::cuda()});
  EXPECT_THAT([&] { solve(liar, vector()); }, fails_with<DeviceError>("its memory is on cpu"));
  EXPECT_TRUE(close(values_of(solve(matrix(), vector())), {1, 2}, 1e-6));
}

}  // namespace
}  // namespace numkiln::testing
