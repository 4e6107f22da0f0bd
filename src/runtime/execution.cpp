#include "numkiln/execution.hpp"

#include "core/text.hpp"
#include "numkiln/error.hpp"
#include "runtime/context.hpp"
#include "runtime/cost_model.hpp"
#include "runtime/parts.hpp"

namespace numkiln {

DeviceChoice::DeviceChoice(std::string_view text) : automatic_(text == "auto") {
  if (automatic_) return;
  try {
    device_ = Device::parse(text);
  } catch (const ArgumentError&) {
    throw ArgumentError(
        concat("device must be 'auto', 'cpu', 'cuda' or 'cuda:N', but is '", text, "'"));
  }
}

Array asarray(const Array& array, Device device, void* stream) {
  if (array.device() == device) return array;
  // A stream belongs to one GPU: that of the source, if it is one.
  const auto source = runtime::open_context(array.device(), stream);
  const auto target =
      runtime::open_context(device, array.device() == Device::cpu() ? stream : nullptr);
  source->adopt(array);
  target->wait();
  const Array result = target->allocate(array.dtype(), array.shape());
  const runtime::Parts parts(array.shape(), runtime::kStagedPartBytes / size_of(array.dtype()));
  for (std::int64_t part = 0; part < parts.count(); ++part) {
    const Array on_host = source->fetch(parts.of(array, part));
    source->wait();
    target->copy(target->send(on_host, array.dtype()), parts.of(result, part));
    target->wait();
  }
  return result;
}

}  // namespace numkiln
