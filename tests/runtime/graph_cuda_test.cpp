// Calls that are captured in CUDA graphs.

#include <cuda_runtime_api.h>

#include <chrono>
#include <functional>
#include <memory>
#include <thread>
#include <vector>

#include "runtime/context.hpp"
#include "support/arrays.hpp"
#include "support/targets.hpp"
#include "workloads/random.hpp"

namespace numkiln::testing {
namespace {

/// An executable graph of what `work` queues on a stream, captured in CUDA's strictest mode.
class Graph {
 public:
  Graph(cudaStream_t stream, const std::function<void()>& work) {
    EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
    EXPECT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
    EXPECT_NO_THROW(work());
    cudaGraph_t graph = nullptr;
    EXPECT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
    EXPECT_EQ(cudaGraphInstantiate(&executable_, graph, 0), cudaSuccess);
    EXPECT_EQ(cudaGraphDestroy(graph), cudaSuccess);
  }
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph() { cudaGraphExecDestroy(executable_); }

  void replay() const {
    EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
    EXPECT_EQ(cudaGraphLaunch(executable_, nullptr), cudaSuccess);
    EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  }

 private:
  cudaGraphExec_t executable_ = nullptr;
};

class GpuGraphs : public OnGpu {
 protected:
  void SetUp() override {
    OnGpu::SetUp();
    if (IsSkipped()) return;
    ASSERT_EQ(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), cudaSuccess);
  }

  void TearDown() override {
    if (stream_ != nullptr) cudaStreamDestroy(stream_);
  }

  [[nodiscard]] cudaStream_t stream() const { return stream_; }
  [[nodiscard]] SolveOptions on_stream() const { return {.execution = {.stream = stream_}}; }
  [[nodiscard]] std::unique_ptr<runtime::Context> context() const {
    return runtime::open_context(Device::cuda(), stream_);
  }

  Array random(DType dtype, const Shape& shape) {
    std::int64_t count = 1;
    for (const std::int64_t extent : shape) count *= extent;
    std::vector<Exact> values(static_cast<std::size_t>(count));
    for (Exact& value : values) value = random_.uniform<double>();
    return make_array(dtype, shape, values, Device::cuda());
  }

  static void overwrite(const Array& array, const Array& values) {
    runtime::open_context(Device::cuda(), nullptr)->copy(values, array);
  }

  static Array matrix() {
    return make_array(DType::kFloat32, {2, 2}, {2, 1, 1, 3}, Device::cuda());
  }
  static Array vector() { return make_array(DType::kFloat32, {2}, {4, 7}, Device::cuda()); }

  /// The capture comes first, so it also compiles or loads the kernels.
  void expect_replays(DType a_type, const Shape& a_shape, const Shape& b_shape) {
    const Array a = random(a_type, a_shape);
    const Array b = random(DType::kFloat64, b_shape);
    Solution captured;
    const Graph graph(stream(), [&] { captured = solve_ex(a, b, on_stream()); });
    for (int round = 0; round < 2; ++round) {
      overwrite(a, random(a_type, a_shape));
      overwrite(b, random(DType::kFloat64, b_shape));
      ASSERT_EQ(cudaDeviceSynchronize(), cudaSuccess);
      const Solution expected = solve_ex(a, b, on_stream());
      graph.replay();
      EXPECT_TRUE(identical(captured.x, expected.x));
      EXPECT_TRUE(identical(captured.info, expected.info));
    }
  }

 private:
  cudaStream_t stream_ = nullptr;
  workloads::Random random_{1};
};

TEST_F(GpuGraphs, ASolveReplaysOnNewValues) {
  expect_replays(DType::kFloat64, {100, 5, 5}, {100, 5, 1});
}

TEST_F(GpuGraphs, SoDoesOneThatConvertsAnInput) {
  expect_replays(DType::kFloat32, {100, 5, 5}, {100, 5, 1});
}

TEST_F(GpuGraphs, SoDoesOneThatSharesFactors) {
  expect_replays(DType::kFloat64, {9, 9}, {100, 9, 1});
}

TEST_F(GpuGraphs, SoDoesOneThatNeedsScratch) {
  expect_replays(DType::kFloat64, {3, 300, 300}, {3, 300, 1});
}

TEST_F(GpuGraphs, WhatACaptureDropsIsReusedByItAlone) {
  const auto address_of_a_block = [&] { return context()->allocate(DType::kInt32, {9}).data(); };
  const void* const idle = address_of_a_block();
  const void* recorded = nullptr;
  const Graph graph(stream(), [&] {
    const Array block = context()->allocate(DType::kInt32, {999});
    context()->zero(block);
    recorded = address_of_a_block();
    EXPECT_EQ(address_of_a_block(), recorded);
  });
  EXPECT_NE(recorded, idle);
  const Array first = context()->allocate(DType::kInt32, {9});
  EXPECT_NE(first.data(), recorded);
  EXPECT_NE(address_of_a_block(), recorded);
  const Graph other(stream(), [&] {
    const Array block = context()->allocate(DType::kInt32, {9});
    context()->zero(block);
    EXPECT_NE(block.data(), recorded);
  });
}

TEST_F(GpuGraphs, InputsMayBeDroppedAndResultsMayOutliveTheGraph) {
  Array x;
  {
    Array a = matrix();
    Array b = vector();
    const Graph graph(stream(), [&] { x = solve_ex(a, b, on_stream()).x; });
    a = b = {};
    const std::vector would_reuse_them{poisoned(DType::kFloat32, {2, 2}, Device::cuda()),
                                       poisoned(DType::kFloat32, {2}, Device::cuda())};
    graph.replay();
  }
  solve(matrix(), matrix(), on_stream());
  EXPECT_TRUE(close(values_of(x), {1, 2}, 1e-6));
}

TEST_F(GpuGraphs, MemoryIsFreedAfterTheGraph) {
  const auto is_allocated = [](const void* address) {
    cudaPointerAttributes memory{};
    EXPECT_EQ(cudaPointerGetAttributes(&memory, address), cudaSuccess);
    return memory.type == cudaMemoryTypeDevice;
  };
  // A call of this kind frees what has ended, and allocates nothing that could take its place.
  const Array bystander = vector();
  const auto call_again = [&] { context()->adopt(bystander); };
  const void* address = nullptr;
  {
    const Graph graph(stream(), [&] {
      const Array block = context()->allocate(DType::kInt32, {1 << 24});
      context()->zero(block);
      address = block.data();
    });
    call_again();
    EXPECT_TRUE(is_allocated(address));
    graph.replay();
  }
  // CUDA tells of the end from another thread.
  for (int naps = 0; naps < 2000 && is_allocated(address); ++naps) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
    call_again();
  }
  EXPECT_FALSE(is_allocated(address));
}

TEST_F(GpuGraphs, AnArrayMayBeFreedDuringACapture) {
  const Array a = matrix();
  const Array b = vector();
  // Two streams have used it, so it goes back to CUDA and not to the pool.
  Array shared = vector();
  context()->adopt(shared);
  Array x;
  const Graph graph(stream(), [&] {
    shared = {};
    x = solve_ex(a, b, on_stream()).x;
  });
  graph.replay();
  EXPECT_TRUE(close(values_of(x), {1, 2}, 1e-6));
}

TEST_F(GpuGraphs, WhatIsSentFromTheHostStaysForEveryReplay) {
  const auto send = [&](Exact value) {
    return context()->send(make_array(DType::kFloat32, {1}, {value}), DType::kFloat32);
  };
  Array sent;
  const Graph graph(stream(), [&] { sent = send(3); });
  send(4);
  graph.replay();
  EXPECT_TRUE(close(values_of(sent), {3}, 0));
}

TEST_F(GpuGraphs, TransformsDoWithoutCufftWhereTheyCan) {
  for (const Shape& shape : {Shape{17}, {131, 3}, {32768, 2}}) {
    const Array x = random(DType::kComplex64, shape);
    Array captured;
    const Graph graph(stream(),
                      [&] { captured = fft(x, {.axis = 0, .execution = {.stream = stream()}}); });
    overwrite(x, random(DType::kComplex64, shape));
    graph.replay();
    EXPECT_TRUE(close(values_of(captured), values_of(fft(x, {.axis = 0})), 1e-5));
  }
}

TEST_F(GpuGraphs, ACallThatMustWaitIsRefusedAndTheCaptureGoesOn) {
  const Array a = matrix();
  const Array b = vector();
  SolveOptions elsewhere = on_stream();
  elsewhere.execution.device = "cpu";
  SolveOptions observed = on_stream();
  observed.execution.progress = [](double /*share*/) { return true; };
  const auto is_refused = fails_with<DeviceError>("cannot be captured in a CUDA graph");
  Array x;
  const Graph graph(stream(), [&] {
    EXPECT_THAT([&] { solve(a, b, on_stream()); }, is_refused);
    EXPECT_THAT([&] { solve_ex(a, b, elsewhere); }, is_refused);
    EXPECT_THAT([&] { solve_ex(a, b, observed); }, is_refused);
    EXPECT_THAT([&] { asarray(a, Device::cpu(), stream()); }, is_refused);
    x = solve_ex(a, b, on_stream()).x;
  });
  graph.replay();
  EXPECT_TRUE(close(values_of(x), {1, 2}, 1e-6));
}

}  // namespace
}  // namespace numkiln::testing
