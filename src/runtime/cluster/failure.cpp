#include "runtime/cluster/failure.hpp"

#include <new>

#include "numkiln/error.hpp"

namespace numkiln::runtime {
namespace {

using Kind = Failure::Kind;

template <class Type>
bool is(const std::exception& error) {
  return dynamic_cast<const Type*>(&error) != nullptr;
}

Kind kind_of(const std::exception& error) {
  if (is<ArgumentError>(error)) return Kind::kArgument;
  if (is<DTypeError>(error)) return Kind::kDType;
  if (is<DeviceError>(error)) return Kind::kDevice;
  if (is<OutOfMemoryError>(error)) return Kind::kOutOfMemory;
  if (is<FileError>(error)) return Kind::kFile;
  return is<CancelledError>(error) ? Kind::kCancelled : Kind::kOther;
}

Failure make(Kind kind, const std::string& message, int info = 0, std::int64_t system = 0) {
  return {{kind, info, system, message.size()}, message};
}

}  // namespace

Failure Failure::of(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const LinAlgError& failed) {
    return make(Kind::kLinAlg, failed.what(), failed.info(), failed.system());
  } catch (const std::bad_alloc&) {
    return make(Kind::kOutOfMemory, "cpu: out of memory");
  } catch (const std::exception& other) {
    return make(kind_of(other), other.what());
  } catch (...) {
    return make(Kind::kOther, "an exception of an unknown type was thrown");
  }
}

void Failure::raise() const {
  switch (header.kind) {
    case Kind::kArgument: throw ArgumentError(message);
    case Kind::kDType: throw DTypeError(message);
    case Kind::kDevice: throw DeviceError(message);
    case Kind::kOutOfMemory: throw OutOfMemoryError(message);
    case Kind::kFile: throw FileError(message);
    case Kind::kCancelled: throw CancelledError(message);
    case Kind::kLinAlg: throw LinAlgError(message, header.system, header.info);
    default: throw Error(message);
  }
}

}  // namespace numkiln::runtime
