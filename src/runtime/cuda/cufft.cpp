#include "runtime/cuda/cufft.hpp"

#include <cufft.h>

#include <algorithm>
#include <list>
#include <mutex>

#include "core/text.hpp"
#include "numkiln/error.hpp"
#include "runtime/cuda/libraries.hpp"

namespace numkiln::cuda {
namespace {

constexpr std::size_t kKeptPlans = 16;

struct Cufft {
  decltype(&cufftCreate) create;
  decltype(&cufftDestroy) destroy;
  decltype(&cufftSetAutoAllocation) set_auto_allocation;
  decltype(&cufftMakePlanMany64) make_plan;
  decltype(&cufftSetStream) set_stream;
  decltype(&cufftSetWorkArea) set_work_area;
  decltype(&cufftExecC2C) run_single;
  decltype(&cufftExecZ2Z) run_double;
};

Cufft load_cufft() {
  const runtime::SharedLibrary library = open_toolkit_library("cufft", CUFFT_VER_MAJOR, "cufft");
  Cufft api{};
  library.bind(api.create, "cufftCreate");
  library.bind(api.destroy, "cufftDestroy");
  library.bind(api.set_auto_allocation, "cufftSetAutoAllocation");
  library.bind(api.make_plan, "cufftMakePlanMany64");
  library.bind(api.set_stream, "cufftSetStream");
  library.bind(api.set_work_area, "cufftSetWorkArea");
  library.bind(api.run_single, "cufftExecC2C");
  library.bind(api.run_double, "cufftExecZ2Z");
  return api;
}

const Cufft& cufft() {
  static const Cufft kApi = load_cufft();
  return kApi;
}

void check(cufftResult status) {
  if (status == CUFFT_SUCCESS) return;
  if (status == CUFFT_ALLOC_FAILED) throw OutOfMemoryError("cuda: out of memory for cuFFT");
  throw DeviceError(concat("cuda: cuFFT failed with status ", static_cast<int>(status)));
}

struct PlanKey {
  Device device;
  DType dtype;
  std::int64_t length;
  std::int64_t count;

  friend bool operator==(const PlanKey&, const PlanKey&) = default;
};

/// Its work area is the caller's, so it can serve several streams.
class Plan {
 public:
  explicit Plan(const PlanKey& key) : Plan(key, create()) {
    long long length = key.length;
    check(cufft().set_auto_allocation(handle_, 0));
    check(cufft().make_plan(handle_, 1, &length, nullptr, 1, length, nullptr, 1, length,
                            key.dtype == DType::kComplex64 ? CUFFT_C2C : CUFFT_Z2Z, key.count,
                            &work_bytes_));
  }
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  ~Plan() { cufft().destroy(handle_); }

  [[nodiscard]] const PlanKey& key() const { return key_; }

  void run(runtime::Context& context, void* x, void* y, int direction) const {
    const Array work =
        context.allocate(DType::kUInt8, {static_cast<std::int64_t>(work_bytes_) + 1});
    check(cufft().set_stream(handle_, static_cast<cudaStream_t>(context.stream())));
    check(cufft().set_work_area(handle_, work.mutable_data()));
    check(key_.dtype == DType::kComplex64
              ? cufft().run_single(handle_, static_cast<cufftComplex*>(x),
                                   static_cast<cufftComplex*>(y), direction)
              : cufft().run_double(handle_, static_cast<cufftDoubleComplex*>(x),
                                   static_cast<cufftDoubleComplex*>(y), direction));
  }

 private:
  /// Leaves the handle to the destructor, even if the public constructor goes on to throw.
  Plan(const PlanKey& key, cufftHandle handle) : key_(key), handle_(handle) {}

  static cufftHandle create() {
    cufftHandle handle = 0;
    check(cufft().create(&handle));
    return handle;
  }

  PlanKey key_;
  cufftHandle handle_;
  std::size_t work_bytes_ = 0;
};

}  // namespace

void run_cufft(runtime::Context& context, const Array& x, const Array& y, bool is_inverse) {
  static std::mutex mutex;
  static auto& plans = *new std::list<Plan>;  // outlives cuFFT's own teardown
  const std::int64_t length = y.shape()[y.rank() - 1];
  const PlanKey key{y.device(), y.dtype(), length, y.size() / length};
  const std::scoped_lock lock(mutex);
  if (const auto found = std::ranges::find(plans, key, &Plan::key); found != plans.end()) {
    plans.splice(plans.begin(), plans, found);
  } else {
    if (plans.size() == kKeptPlans) plans.pop_back();
    plans.emplace_front(key);
  }
  // Between complex types, cuFFT leaves its input alone.
  plans.front().run(context, const_cast<void*>(x.data()), y.mutable_data(),
                    is_inverse ? CUFFT_INVERSE : CUFFT_FORWARD);
}

}  // namespace numkiln::cuda
