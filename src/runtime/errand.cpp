#include "runtime/errand.hpp"

#include "core/interrupt.hpp"
#include "core/shapes.hpp"
#include "core/text.hpp"
#include "core/views.hpp"
#include "numkiln/error.hpp"
#include "runtime/cost_model.hpp"
#include "runtime/parts.hpp"
#include "runtime/placement.hpp"
#include "runtime/results.hpp"
#include "runtime/stage.hpp"
#include "runtime/transfer.hpp"

namespace numkiln::runtime {
namespace {

/// Bounds the pinned memory of an upload.
constexpr std::int64_t kPartsBetweenWaits = 8;
constexpr std::size_t kUsualResults = 3;
/// A GPU writes a result this small across the bus sooner than a copy of it would start.
constexpr std::int64_t kMostDirectBytes = 32 * kKiB;

Parts staged_parts(const Shape& shape, DType dtype) {
  return {shape, staged_part_bytes() / size_of(dtype)};
}

}  // namespace

Errand::Errand(std::string_view name, const Execution& execution, Device home, Device worker)
    : name_(name), execution_(execution), home_(open_context(home, execution.stream)) {
  if (worker.kind() == DeviceKind::kOpenCl) refuse_device(name, worker);
  if (worker != home) remote_ = open_remote_context(worker, home, execution.stream);
}

Errand::~Errand() {
  if (!remote_ || deliveries_.empty()) return;
  // After an exception, kernels may still be writing results to host memory.
  try {
    remote_->wait();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next use of the GPU reports it
  }
}

Array Errand::bring(const Array& array, DType dtype) const {
  if (!is_usable(worker(), array, dtype) || !array.is_contiguous()) return bring_copy(array, dtype);
  worker().adopt(array);
  return array;
}

Array Errand::bring_copy(const Array& array, DType dtype) const {
  Context& context = worker();
  if (array.device() != context.device()) {
    const Array host = asarray(array, Device::cpu(), execution_.stream);
    return context.device() == Device::cpu() ? bring(host, dtype) : upload(host, dtype);
  }
  context.adopt(array);
  Array copy = context.allocate(dtype, array.shape());
  context.copy(array, copy);
  return copy;
}

Array Errand::bring_strided(const Array& matrix, DType dtype) const {
  if (is_usable(worker(), matrix, dtype)) {
    worker().adopt(matrix);
    return matrix;
  }
  // A column-major matrix travels as it lies.
  const Array turned = swap_axes(matrix, 0, 1);
  return turned.is_contiguous() ? swap_axes(bring(turned, dtype), 0, 1) : bring(matrix, dtype);
}

/// The host packs one part while the one before it travels.
Array Errand::upload(const Array& host, DType dtype) const {
  Context& context = worker();
  const Parts parts = staged_parts(host.shape(), dtype);
  if (parts.count() == 1 || (host.dtype() == dtype && context.reaches(host)))
    return context.send(host, dtype);
  Array resident = context.allocate(dtype, host.shape());
  for (std::int64_t part = 0; part < parts.count(); ++part) {
    if (part > 0 && part % kPartsBetweenWaits == 0) context.wait();
    context.copy(context.send(parts.of(host, part), dtype), parts.of(resident, part));
  }
  return resident;
}

const Array& Errand::add_result(DType dtype, const Shape& shape, const std::optional<Array>& out) {
  results_.reserve(kUsualResults);
  const Array& result =
      results_.emplace_back(out ? given_result(name_, *out, dtype, shape, *home_)
                                : new_result(name_, dtype, shape, execution_, *home_));
  if (is_usable(worker(), result, dtype) && result.is_contiguous()) return result;
  deliveries_.push_back({worker().allocate(dtype, shape), result});
  return deliveries_.back().from;
}

void* Errand::add_write_only_result(DType dtype, const Shape& shape) {
  const bool goes_to_host = remote_ && home_->device() == Device::cpu();
  if (!goes_to_host || checked_bytes(dtype, shape).value_or(kMiB) > kMostDirectBytes) {
    return add_result(dtype, shape).mutable_data();
  }
  const Array& result = results_.emplace_back(new_result(name_, dtype, shape, execution_, *home_));
  deliveries_.push_back(
      {static_cast<cuda::Context&>(*remote_).allocate_on_host(dtype, shape), result});
  return deliveries_.back().from.mutable_data();
}

bool Errand::wants_parts(FunctionRef<double()> seconds) const {
  constexpr double kLongSeconds = 0.3;
  if (execution_.progress) return true;
  return remote_ && remote_->device() != Device::cpu() && Interrupter::current() != nullptr &&
         seconds() > kLongSeconds;
}

void Errand::end_part(double share) const {
  worker().wait();
  if (execution_.progress && !execution_.progress(share))
    throw CancelledError(concat(name_, ": cancelled"));
}

std::vector<Array> Errand::finish() {
  if (!remote_) {
    for (const auto& [from, to] : deliveries_) home_->copy(from, to);
  } else if (home_->device() == Device::cpu()) {
    download();
  } else {
    remote_->wait();
    for (const auto& [from, to] : deliveries_) transfer(from, to, execution_.stream);
  }
  deliveries_.clear();
  return std::move(results_);
}

/// The host unpacks what has come while more travels. Small results share one wait.
void Errand::download() const {
  std::vector<Delivery> travelling;
  std::vector<Delivery> arrived;
  std::int64_t bytes = 0;
  const auto advance = [&] {
    for (const auto& [from, to] : arrived) home_->copy(from, to);
    remote_->wait();
    arrived = std::exchange(travelling, {});
    bytes = 0;
  };
  for (const auto& [from, to] : deliveries_) {
    if (from.device() == Device::cpu()) {
      travelling.push_back({from, to});
      continue;
    }
    if (remote_->reaches(to)) {
      remote_->fetch_into(from, to);
      continue;
    }
    const Parts parts = staged_parts(from.shape(), from.dtype());
    for (std::int64_t part = 0; part < parts.count(); ++part) {
      const Array piece = parts.of(from, part);
      travelling.push_back({remote_->fetch(piece), parts.of(to, part)});
      bytes += bytes_of(piece.dtype(), piece.shape());
      if (2 * bytes > staged_part_bytes()) advance();
    }
  }
  advance();
  for (const auto& [from, to] : arrived) home_->copy(from, to);
}

Execution within(const Execution& whole, double from, double to) {
  Execution stage{.device = whole.device, .stream = whole.stream};
  if (!whole.progress) return stage;
  stage.progress = [&whole, from, to](double share) {
    return whole.progress(share == 1 ? to : from + share * (to - from));
  };
  return stage;
}

}  // namespace numkiln::runtime
