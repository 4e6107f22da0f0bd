#include "program/arguments.hpp"

#include <optional>
#include <vector>

#include "core/dtypes.hpp"
#include "core/numbers.hpp"
#include "core/shapes.hpp"
#include "core/views.hpp"
#include "program/types.hpp"
#include "runtime/transfer.hpp"

namespace numkiln::program {
namespace {

using Kind = opencl::Parameter::Kind;
using Checked = opencl::Module::Argument;

std::string declaration_of(const opencl::Parameter& parameter) {
  return concat(parameter.kind == Kind::kConstArray ? "const " : "",
                parameter.kind == Kind::kLocal ? "local " : "", parameter.type, " ",
                parameter.name);
}

std::string bytes_in(const Array& array) {
  const Array packed = runtime::copy_to(array, Device::cpu(), nullptr);
  return {static_cast<const char*>(packed.data()),
          static_cast<std::size_t>(numkiln::bytes_of(packed.dtype(), packed.shape()))};
}

class Checker {
 public:
  Checker(const opencl::KernelInfo& kernel, std::size_t position)
      : kernel_(kernel), position_(position) {
    if (kernel.parameters.empty()) return;
    parameter_ = &kernel.parameters[position];
    type_ = builtin_type(*parameter_);
    if (is_image_or_sampler(*parameter_))
      fail("is an image or a sampler, which numkiln cannot pass");
  }

  Checked operator()(const Array& array) const {
    const bool on_host = array.device() == Device::cpu();
    if (parameter_ == nullptr)
      return is_host_scalar(array) ? Checked(bytes_in(array)) : Checked(array);
    if (parameter_->kind != Kind::kValue) {
      if (is_host_scalar(array)) refuse("a number");
      return check_pointer(array);
    }
    if (!on_host || (type_ && array.rank() > (type_->lanes > 1 ? 1 : 0)))
      refuse(concat("an array of shape ", array.shape(), " on ", array.device()));
    if (!type_ || (type_->dtype == DType::kFloat16 && array.dtype() == DType::kFloat16))
      return check_bytes(bytes_in(array));
    if (array.rank() == 0) return encode({WideNumber::of(array)}, *type_);
    if (array.size() > type_->lanes) refuse(concat(array.size(), " numbers"));
    std::vector<WideNumber> numbers;
    numbers.reserve(array.size());
    for (std::int64_t at = 0; at < array.size(); ++at)
      numbers.push_back(WideNumber::of(slice(array, 0, at, at + 1)));
    return encode(numbers, *type_);
  }

  Checked operator()(const Number& number) const {
    if (parameter_ != nullptr && parameter_->kind != Kind::kValue) refuse("a number");
    if (!type_ || type_->dtype == DType::kFloat16) {
      fail<DTypeError>(
          "must be given with its type, as a NumPy scalar or an array without axes, since ",
          parameter_ == nullptr ? "the binary does not tell it" : "numkiln cannot convert to it");
    }
    return encode({WideNumber::of(number)}, *type_);
  }

  Checked operator()(const Output& output) const {
    const Array& array = output.array;
    if (parameter_ != nullptr && parameter_->kind != Kind::kArray) refuse("an output");
    if (array.is_read_only()) fail("is an output, so it must be writable, but is read-only");
    if (may_overlap_itself(array)) fail("is an output, so it must not overlap itself");
    return parameter_ == nullptr ? Checked(array) : check_pointer(array);
  }

  Checked operator()(const LocalMemory& memory) const {
    if (parameter_ != nullptr && parameter_->kind != Kind::kLocal) refuse("local memory");
    if (memory.bytes < 1) fail("must have at least 1 byte, but has ", memory.bytes);
    return opencl::Module::LocalBytes{memory.bytes};
  }

 private:
  template <class Exception = ArgumentError, class... Pieces>
  [[noreturn]] void fail(const Pieces&... rule) const {
    throw Exception(concat("run: ", label_of(kernel_, position_), " ", rule...));
  }

  [[noreturn]] void refuse(std::string_view given) const {
    std::string wanted = parameter_->kind == Kind::kConstArray ? "an input array" : "an array";
    if (parameter_->kind == Kind::kLocal) wanted = "local memory";
    if (parameter_->kind == Kind::kValue)
      wanted = type_ && type_->lanes > 1 ? concat(type_->lanes, " numbers") : "a number";
    fail("must be ", wanted, ", but is ", given);
  }

  [[nodiscard]] std::string check_bytes(std::string bytes) const {
    const std::int64_t wanted = bytes_of(*parameter_);
    if (bytes.empty()) fail("must not be empty");
    if (wanted > 0 && std::ssize(bytes) != wanted)
      fail("must have ", wanted, " bytes, but has ", bytes.size());
    return bytes;
  }

  [[nodiscard]] Checked check_pointer(const Array& array) const {
    if (parameter_->kind == Kind::kLocal) refuse("an array");
    const bool is_bytes = type_ && array.dtype() == DType::kBool && size_of(type_->dtype) == 1;
    if (type_ && component_type(array.dtype()) != type_->dtype && !is_bytes) {
      fail<DTypeError>("must hold ", type_->dtype, ", but holds ", array.dtype());
    }
    return array;
  }

  [[nodiscard]] std::string encode(std::vector<WideNumber> numbers, BuiltinType type) const {
    if (type.lanes == 2 && numbers.size() == 1 && numbers[0].kind == WideNumber::Kind::kComplex) {
      numbers = {WideNumber::real(numbers[0].value.real()),
                 WideNumber::real(numbers[0].value.imag())};
    }
    if (numbers.size() != type.lanes)
      refuse(numbers.size() == 1 ? "one" : concat(numbers.size(), " numbers"));
    if (type.dtype == DType::kFloat16) fail<DTypeError>("must hold float16");
    const auto size = static_cast<std::size_t>(size_of(type.dtype));
    std::string bytes;
    for (const WideNumber& number : numbers) {
      if (!number.fits(type.dtype))
        fail("must fit ", type.dtype, ", but is ",
             number.is_whole() ? "out of its range" : concat("a ", number.default_type()));
      const std::uint64_t bits = number.bits(type.dtype);
      bytes.append(reinterpret_cast<const char*>(&bits), size);
    }
    bytes.resize(bytes_of(*parameter_));
    return bytes;
  }

  const opencl::KernelInfo& kernel_;
  std::size_t position_;
  const opencl::Parameter* parameter_ = nullptr;
  std::optional<BuiltinType> type_;
};

}  // namespace

std::string signature_of(const opencl::KernelInfo& kernel) {
  if (kernel.parameters.empty()) return kernel.name;
  std::string list;
  for (const opencl::Parameter& parameter : kernel.parameters)
    list += concat(list.empty() ? "" : ", ", declaration_of(parameter));
  return concat(kernel.name, "(", list, ")");
}

std::string label_of(const opencl::KernelInfo& kernel, std::size_t position) {
  return concat("argument ", position + 1, " of ", kernel.name,
                kernel.parameters.empty()
                    ? ""
                    : concat(" (", declaration_of(kernel.parameters[position]), ")"));
}

Checked check_argument(const opencl::KernelInfo& kernel, std::size_t position,
                       const KernelArgument& argument) {
  return std::visit(Checker(kernel, position), argument);
}

}  // namespace numkiln::program
