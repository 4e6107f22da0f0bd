#include "runtime/stage.hpp"

#include "core/shapes.hpp"
#include "core/views.hpp"
#include "runtime/cpu/context.hpp"
#include "runtime/cuda/context.hpp"
#include "runtime/opencl/context.hpp"

namespace numkiln::runtime {
namespace {

void call_backend(const Backends& backends, Context& context, const Part& part) {
  switch (context.device().kind()) {
    case DeviceKind::kCpu: return backends.cpu(static_cast<cpu::Context&>(context), part);
    case DeviceKind::kCuda: return backends.cuda(static_cast<cuda::Context&>(context), part);
    case DeviceKind::kOpenCl: return backends.opencl(static_cast<opencl::Context&>(context), part);
  }
}

}  // namespace

bool has_backend(const Job& job, DeviceKind kind) {
  switch (kind) {
    case DeviceKind::kCpu: return job.backends.cpu != nullptr;
    case DeviceKind::kCuda: return job.backends.cuda != nullptr;
    case DeviceKind::kOpenCl: return job.backends.opencl != nullptr;
  }
  return false;
}

void Stage::start(const Parts& parts, std::int64_t index, std::span<const Array> results) {
  Part part;
  part.inputs.reserve(job_.inputs.size());
  part.outputs.reserve(results.size());
  for (const Input& input : job_.inputs) {
    part.inputs.push_back(bring(input, parts.of(input.array, index)));
  }
  for (const Array& result : results) {
    const Array destination = parts.of(result, index);
    part.outputs.push_back(is_usable(worker_, destination, result.dtype())
                               ? destination
                               : worker_.allocate(result.dtype(), destination.shape()));
  }
  part.items =
      leading((results.empty() ? part.inputs : part.outputs).front().shape(), job_.items.size());
  if (job_.summary.size > 0) {
    part.summary = worker_.allocate(DType::kInt64, {job_.summary.size});
    worker_.zero(part.summary);
  }

  call_backend(job_.backends, worker_, part);

  for (std::size_t output = 0; output < results.size(); ++output) {
    if (is_usable(worker_, results[output], results[output].dtype())) continue;
    const Array destination = parts.of(results[output], index);
    if (is_remote() && destination.device() == Device::cpu() && worker_.reaches(destination)) {
      worker_.fetch_into(part.outputs[output], destination);
    } else if (is_remote()) {
      deliveries_.push_back({worker_.fetch(part.outputs[output]), destination});
    } else {
      worker_.copy(part.outputs[output], destination);
    }
  }
  if (job_.summary.size > 0) summary_ = worker_.fetch(part.summary);
  first_item_ = parts.first_item(index);
}

void Stage::finish() {
  if (!is_remote() && summary_.size() == 0) return;
  worker_.wait();
  for (const Delivery& delivery : deliveries_) deliver(delivery.fetched, delivery.destination);
  deliveries_.clear();
  if (summary_.size() == 0) return;
  const auto* const values = summary_.data<std::int64_t>();
  job_.summary.merge({values, values + summary_.size()}, first_item_);
  summary_ = {};
}

Array Stage::bring(const Input& input, Array part) {
  if (is_usable(worker_, part, input.dtype)) return part;
  // What is broadcast moves once, and what all parts share stays for the next.
  const Array distinct = without_repeats(part);
  if (const auto kept = shared_inputs_.find(&input); kept != shared_inputs_.end()) {
    return broadcast_to(kept->second, part.shape());
  }
  const Array brought = transfer(distinct, input.dtype);
  if (distinct.shape() == without_repeats(input.array).shape()) shared_inputs_[&input] = brought;
  return broadcast_to(brought, part.shape());
}

Array Stage::transfer(const Array& array, DType dtype) {
  if (!is_remote()) {
    Array converted = worker_.allocate(dtype, array.shape());
    worker_.copy(array, converted);
    return converted;
  }
  const Array on_host = home_.fetch(array);
  home_.wait();
  return worker_.send(on_host, dtype);
}

void Stage::deliver(const Array& fetched, const Array& destination) {
  home_.copy(home_.send(fetched, fetched.dtype()), destination);
  home_.wait();
}

}  // namespace numkiln::runtime
