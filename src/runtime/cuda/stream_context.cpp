// cuda::Context on a real stream.

#include <array>
#include <bit>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/buffer.hpp"
#include "core/function_ref.hpp"
#include "core/interrupt.hpp"
#include "core/shapes.hpp"
#include "core/text.hpp"
#include "core/views.hpp"
#include "numkiln/error.hpp"
#include "runtime/cpu/copy.hpp"
#include "runtime/cpu/parallel_for.hpp"
#include "runtime/cpu/stream_bytes.hpp"
#include "runtime/cuda/api.hpp"
#include "runtime/cuda/capture.hpp"
#include "runtime/cuda/context.hpp"
#include "runtime/cuda/copy.hpp"
#include "runtime/cuda/cufft.hpp"
#include "runtime/cuda/functions.hpp"
#include "runtime/cuda/memory.hpp"
#include "runtime/cuda/primitives.hpp"

namespace numkiln::cuda {
namespace {

/// Smaller arrays are sent in one piece, from the cache of the core that packs them.
constexpr std::int64_t kLeastSlicedBytes = 256 * kKiB;
constexpr std::int64_t kSliceBytes = 4 * kMiB;
constexpr std::int64_t kSliceGrainBytes = 64 * kKiB;

constexpr std::string_view kWaits = "must wait for the GPU";

class StreamContext : public Context {
 public:
  StreamContext(int index, cudaStream_t stream) : Context(Device::cuda(index)), stream_(stream) {}
  StreamContext(const StreamContext&) = delete;
  StreamContext& operator=(const StreamContext&) = delete;
  ~StreamContext() override {
    // Only an exception leaves copies in flight.
    if (pinned_.empty()) return;
    const RelaxedCapture relaxed;
    cudaStreamSynchronize(stream_);
  }

  [[nodiscard]] const Properties& properties() const override {
    return inventory().gpus[static_cast<std::size_t>(index())];
  }

  [[nodiscard]] void* stream() const override { return stream_; }

  [[nodiscard]] bool is_captured() const override {
    if (stream_ == nullptr) return false;
    const CurrentGpu current(index());
    return cuda::is_captured(stream_);
  }

  Array allocate(DType dtype, const Shape& shape) override {
    const CurrentGpu current(index());
    return allocate_on_gpu(dtype, shape, index(), stream_);
  }

  void adopt(const Array& array) override {
    const CurrentGpu current(index());
    note_use(array, stream_);
  }

  [[nodiscard]] bool can_address(const Array& array) const override {
    return is_aligned(array, size_of(array.dtype()));
  }

  void copy(const Array& from, const Array& to) override {
    if (to.size() == 0) return;
    if (from.dtype() == to.dtype() && from.is_contiguous() && to.is_contiguous()) {
      copy_bytes(from, to, cudaMemcpyDeviceToDevice);
    } else {
      copy_by_kernel(*this, from, to);
    }
  }

  void zero(const Array& array) override {
    const CurrentGpu current(index());
    check(cudaMemsetAsync(array.mutable_data(), 0, byte_count(array), stream_), "clear memory");
  }

  Array send(const Array& host, DType dtype) override {
    Array resident = allocate(dtype, host.shape());
    if (host.dtype() == dtype && reaches(host)) {
      pinned_.push_back(host);
      copy_bytes(host, resident, cudaMemcpyHostToDevice);
      return resident;
    }
    const Array packed = hold_pinned(dtype, host.shape());
    if (host.dtype() == dtype && host.is_contiguous() &&
        bytes_of(dtype, host.shape()) > kLeastSlicedBytes) {
      send_in_slices(host, packed, resident);
    } else {
      cpu::copy(host, packed);
      copy_bytes(packed, resident, cudaMemcpyHostToDevice);
    }
    return resident;
  }

  Array fetch(const Array& resident) override {
    refuse_capture(kWaits);
    Array host = hold_pinned(resident.dtype(), resident.shape());
    fetch_into(resident, host);
    return host;
  }

  [[nodiscard]] bool reaches(const Array& host) const override {
    // A graph must not depend on the caller's memory, and asking costs as much as a small copy.
    if (std::cmp_less_equal(byte_count(host), kLeastSlicedBytes) || !host.is_contiguous() ||
        is_captured()) {
      return false;
    }
    const CurrentGpu current(index());
    return is_pinned(host);
  }

  void fetch_into(const Array& resident, const Array& host) override {
    Array packed = resident;
    if (!resident.is_contiguous()) {
      packed = allocate(resident.dtype(), resident.shape());
      copy(resident, packed);
    }
    pinned_.push_back(host);
    copy_bytes(packed, host, cudaMemcpyDeviceToHost);
  }

  void wait() override {
    refuse_capture(kWaits);
    const CurrentGpu current(index());
    check(cudaStreamSynchronize(stream_), "complete the work on the GPU");
    pinned_.clear();
  }

  void launch_generated(const runtime::GeneratedKernel& kernel, std::int64_t blocks,
                        std::span<const Array* const> arrays,
                        std::span<const std::uint64_t> words) override {
    std::array<void*, runtime::GeneratedKernel::kMaxArrays> addresses;
    std::array<void*, runtime::GeneratedKernel::kMaxArrays + 1> parameters;
    for (std::size_t at = 0; at < arrays.size(); ++at) {
      addresses.at(at) = detail::ArrayAccess::buffer(*arrays[at])->address();
      parameters[at] = static_cast<void*>(&addresses[at]);
    }
    parameters[arrays.size()] = const_cast<std::uint64_t*>(words.data());
    const CurrentGpu current(index());
    enqueue(function_for(kernel, index()), {blocks, runtime::GeneratedKernel::kThreads},
            parameters.data());
  }

  Array allocate_on_host(DType dtype, const Shape& shape) override {
    refuse_capture(kWaits);
    return hold_pinned(dtype, shape);
  }

  Array sort_by_key(const Array& keys, const Array& values) override {
    const Array spare_keys = allocate(DType::kUInt32, keys.shape());
    const Array spare_values = allocate(DType::kUInt32, keys.shape());
    const auto words = [](const Array& array) { return array.mutable_data<std::uint32_t>(); };
    int sorted = 0;
    with_scratch("sort", [&](void* scratch, std::size_t& bytes) {
      return radix_sort(scratch, bytes, {words(keys), words(spare_keys)},
                        {words(values), words(spare_values)}, static_cast<int>(keys.size()), sorted,
                        stream_);
    });
    return sorted == 0 ? values : spare_values;
  }

  void accumulate(const Array& values) override {
    // Each stretch starts at the last sum of the one before.
    constexpr std::int64_t kStretch = std::int64_t{1} << 30;
    for (std::int64_t first = 0; first + 1 < values.size(); first += kStretch - 1) {
      const auto count = static_cast<int>(std::min(kStretch, values.size() - first));
      with_scratch("add up", [&](void* scratch, std::size_t& bytes) {
        return running_sums(scratch, bytes, values.mutable_data<std::int64_t>() + first, count,
                            stream_);
      });
    }
  }

  void transform_rows(const Array& x, const Array& y, bool is_inverse) override {
    // A graph could outlive the plan.
    refuse_capture("needs cuFFT for this length");
    const CurrentGpu current(index());
    run_cufft(*this, x, y, is_inverse);
  }

  [[nodiscard]] device::TensorMap map_boxes(const Array& array, const Shape& box) const override {
    constexpr int kRank = 3;
    // The driver counts axes from the last, and that one has no stride.
    std::array<cuuint64_t, kRank> extents{};
    std::array<cuuint64_t, kRank> strides{};
    std::array<cuuint32_t, kRank> box_extents{};
    for (int axis = 0; axis < kRank; ++axis) {
      extents[kRank - 1 - axis] = array.shape()[axis];
      strides[kRank - 1 - axis] = array.strides()[axis] * size_of(array.dtype());
      box_extents[kRank - 1 - axis] = static_cast<cuuint32_t>(box[axis]);
    }
    const auto swizzle = box[2] * size_of(array.dtype()) == 64 ? CU_TENSOR_MAP_SWIZZLE_64B
                                                               : CU_TENSOR_MAP_SWIZZLE_128B;
    constexpr std::array<cuuint32_t, kRank> kEveryElement{1, 1, 1};
    const CurrentGpu current(index());
    CUtensorMap map{};
    check(driver().encode_tensor_map(
              &map, CU_TENSOR_MAP_DATA_TYPE_UINT16, kRank, const_cast<void*>(array.data()),
              extents.data(), strides.data() + 1, box_extents.data(), kEveryElement.data(),
              CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle, CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
              CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE),
          "describe an array to the copy engine");
    return std::bit_cast<device::TensorMap>(map);
  }

 protected:
  [[nodiscard]] int index() const { return device().index(); }

 private:
  static std::size_t byte_count(const Array& array) {
    return static_cast<std::size_t>(bytes_of(array.dtype(), array.shape()));
  }

  /// CUDA's own refusal would spoil the capture.
  void refuse_capture(std::string_view reason) const {
    if (!is_captured()) return;
    throw DeviceError(
        concat("cuda: this call ", reason, ", so it cannot be captured in a CUDA graph"));
  }

  /// The cores copy one slice to pinned memory while the one before it travels.
  void send_in_slices(const Array& host, const Array& pinned, const Array& resident) {
    const CurrentGpu current(index());
    const std::int64_t bytes = bytes_of(host.dtype(), host.shape());
    const std::int64_t slice = round_up(ceil_div(bytes, ceil_div(bytes, kSliceBytes)), kCacheLine);
    for (std::int64_t done = 0; done < bytes; done += slice) {
      const std::int64_t length = std::min(slice, bytes - done);
      const char* const from = static_cast<const char*>(host.data()) + done;
      char* const staged = static_cast<char*>(pinned.mutable_data()) + done;
      cpu::parallel_for(length, kSliceGrainBytes, [&](std::int64_t begin, std::int64_t end) {
        cpu::stream_bytes(from + begin, staged + begin, end - begin);
      });
      check(cudaMemcpyAsync(static_cast<char*>(resident.mutable_data()) + done, staged,
                            static_cast<std::size_t>(length), cudaMemcpyHostToDevice, stream_),
            "copy memory");
    }
  }

  void with_scratch(std::string_view action,
                    FunctionRef<cudaError_t(void*, std::size_t&)> algorithm) {
    const CurrentGpu current(index());
    std::size_t bytes = 0;
    check(algorithm(nullptr, bytes), action);
    const Array scratch = allocate(DType::kUInt8, {static_cast<std::int64_t>(bytes)});
    check(algorithm(scratch.mutable_data(), bytes), action);
  }

  void launch_untyped(const KernelSpec& spec, const Grid& grid, const void* arguments) override {
    const CurrentGpu current(index());
    void* parameter = const_cast<void*>(arguments);
    enqueue(function_for(spec, index()), grid, &parameter);
  }

  void enqueue(CUfunction function, const Grid& grid, void** parameters) {
    check_interrupt();
    check(driver().launch(function, static_cast<unsigned>(grid.blocks), 1, 1,
                          static_cast<unsigned>(grid.threads), 1, 1,
                          static_cast<unsigned>(grid.shared_bytes), stream_, parameters, nullptr),
          "launch a kernel");
  }

  void copy_bytes(const Array& from, const Array& to, cudaMemcpyKind kind) {
    if (to.size() == 0) return;
    const CurrentGpu current(index());
    check(cudaMemcpyAsync(to.mutable_data(), from.data(), byte_count(to), kind, stream_),
          "copy memory");
  }

  Array hold_pinned(DType dtype, const Shape& shape) {
    const CurrentGpu current(index());
    Array pinned = allocate_pinned(dtype, shape);
    if (GraphMemory* const graph = graph_memory_of(stream_)) {
      graph->keep(pinned);
    } else {
      pinned_.push_back(pinned);
    }
    return pinned;
  }

  cudaStream_t stream_;
  /// Host memory that queued copies use.
  std::vector<Array> pinned_;
};

/// Streams of our own are kept between calls, and with them the device memory pooled under each.
class SideStreams {
 public:
  static SideStreams& instance() {
    static SideStreams& streams = *new SideStreams;  // outlives every thread
    return streams;
  }

  cudaStream_t take(int index) {
    const std::scoped_lock lock(mutex_);
    if (const auto first = idle_.lower_bound(index);
        first != idle_.end() && first->first == index) {
      return idle_.extract(first).mapped();
    }
    const CurrentGpu current(index);
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
    return stream;
  }

  void give_back(int index, cudaStream_t stream) {
    const std::scoped_lock lock(mutex_);
    // First, so that the same few streams, and their memory, are used again.
    idle_.emplace_hint(idle_.lower_bound(index), index, stream);
  }

 private:
  std::mutex mutex_;
  std::multimap<int, cudaStream_t> idle_;
};

class SideContext final : public StreamContext {
 public:
  explicit SideContext(int index) : StreamContext(index, SideStreams::instance().take(index)) {}
  SideContext(const SideContext&) = delete;
  SideContext& operator=(const SideContext&) = delete;
  ~SideContext() override {
    SideStreams::instance().give_back(index(), static_cast<cudaStream_t>(stream()));
  }
};

}  // namespace

std::unique_ptr<runtime::Context> open_context(int index, void* stream) {
  return std::make_unique<StreamContext>(index, static_cast<cudaStream_t>(stream));
}

std::unique_ptr<runtime::Context> open_side_context(int index) {
  return std::make_unique<SideContext>(index);
}

}  // namespace numkiln::cuda
