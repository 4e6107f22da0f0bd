#include "runtime/transfer.hpp"

#include "runtime/context.hpp"
#include "runtime/cost_model.hpp"
#include "runtime/parts.hpp"

namespace numkiln::runtime {
namespace {

struct Route {
  Route(Device from, Device to, void* stream)
      : source(open_context(from, stream)),
        target(
            open_context(to, from.kind() == DeviceKind::kCuda && from != to ? nullptr : stream)) {}

  void carry(const Array& from, const Array& to) const {
    source->adopt(from);
    if (from.device() == to.device()) {
      target->copy(from, to);
      return target->wait();
    }
    // A host array may still be being filled by work on the stream.
    target->wait();
    const Parts parts(from.shape(), staged_part_bytes() / size_of(from.dtype()));
    for (std::int64_t part = 0; part < parts.count(); ++part) {
      const Array on_host = source->fetch(parts.of(from, part));
      source->wait();
      target->copy(target->send(on_host, from.dtype()), parts.of(to, part));
      target->wait();
    }
  }

  std::unique_ptr<Context> source;
  std::unique_ptr<Context> target;
};

}  // namespace

void transfer(const Array& from, const Array& to, void* stream) {
  const Route route(from.device(), to.device(), stream);
  route.target->adopt(to);
  route.carry(from, to);
}

Array copy_to(const Array& array, Device device, void* stream) {
  const Route route(array.device(), device, stream);
  Array copy = route.target->allocate(array.dtype(), array.shape());
  route.carry(array, copy);
  return copy;
}

}  // namespace numkiln::runtime
