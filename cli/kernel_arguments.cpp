// A word is a file, a number, or `role[:detail...][=value]`; docs/command-line.md lists the roles.

#include "cli/kernel_arguments.hpp"

#include <cstring>
#include <optional>

#include "cli/results.hpp"
#include "cli/values.hpp"
#include "core/dtypes.hpp"
#include "core/numbers.hpp"
#include "core/shapes.hpp"
#include "numkiln/io.hpp"

namespace numkiln::cli {
namespace {

/// An output whose type or shape may still be missing.
struct Wanted {
  std::size_t position;
  std::optional<DType> dtype{};
  std::optional<Shape> shape{};
};

Array typed_number(DType dtype, std::string_view text) {
  const auto number = parse_number(text);
  if (!number || dtype == DType::kFloat16 || !WideNumber::of(*number).fits(dtype)) {
    throw WrongCall(concat("'", text, "' cannot be passed as ", dtype));
  }
  Array array = Array::empty(dtype, {});
  const std::int64_t size = component_size(dtype);
  for (std::int64_t part = 0; part * size < size_of(dtype); ++part) {
    const std::uint64_t bits = WideNumber::of(*number).bits(dtype, part == 1);
    std::memcpy(static_cast<char*>(array.mutable_data()) + part * size, &bits, size);
  }
  return array;
}

/// From what follows "out", such as ":float32:64x64".
Wanted parse_details(std::size_t position, std::string_view details) {
  Wanted wanted{position};
  while (!details.empty()) {
    const std::string_view detail = details.substr(1, details.find(':', 1) - 1);
    if (const auto dtype = parse_dtype(detail)) {
      wanted.dtype = dtype;
    } else {
      wanted.shape = parse_extents(detail);
    }
    details.remove_prefix(1 + detail.size());
  }
  return wanted;
}

/// All bits set, which is NaN or -1, so that an element that the kernel skips stands out.
Array blank_output(const Wanted& wanted, const Array* input, const Array* expected) {
  // Expected values are often of a wider type.
  const Array* const typed = input != nullptr ? input : expected;
  const Array* const shaped = expected != nullptr ? expected : input;
  if (typed == nullptr && (!wanted.dtype || !wanted.shape)) {
    throw WrongCall(concat("argument ", wanted.position + 1,
                           " needs a type and a shape, as in out:float32:4096"));
  }
  Array array = Array::empty(wanted.dtype ? *wanted.dtype : typed->dtype(),
                             wanted.shape ? *wanted.shape : shaped->shape());
  std::memset(array.mutable_data(), 0xFF, bytes_of(array.dtype(), array.shape()));
  return array;
}

class Reader {
 public:
  void add(const std::string& word) {
    const std::size_t sign = word.find('=');
    const std::string role = word.substr(0, sign);
    const std::string value = sign == std::string::npos ? "" : word.substr(sign + 1);
    if (role == "out" || role.starts_with("out:")) {
      wanted_.emplace_back(parse_details(read_.arguments.size(), std::string_view(role).substr(3)));
      add_output({}, value);
    } else if (role == "inout") {
      wanted_.emplace_back();
      add_output(read(value), value);
    } else if (role == "local") {
      const auto bytes = parse_integer<std::int64_t>(value);
      if (!bytes)
        throw WrongCall(
            concat("local memory must be written like local=1024, but is '", word, "'"));
      read_.arguments.emplace_back(local_memory(*bytes));
    } else if (const auto dtype = parse_dtype(role)) {
      read_.arguments.emplace_back(typed_number(*dtype, value));
    } else if (const auto number = parse_number(word)) {
      read_.arguments.emplace_back(*number);
    } else {
      const Array input = read_value(word);
      if (!first_input_) first_input_ = input;
      read_.arguments.emplace_back(input);
    }
  }

  KernelArguments finish(std::span<const Array> expected) {
    if (expected.size() > wanted_.size())
      throw WrongCall("--expect is given more often than there are outputs");
    const Array* const input = first_input_ ? &*first_input_ : nullptr;
    for (std::size_t at = 0; at < wanted_.size(); ++at) {
      const std::optional<Wanted>& wanted = wanted_[at];
      if (!wanted) continue;
      read_.outputs[at].array =
          blank_output(*wanted, input, at < expected.size() ? &expected[at] : nullptr);
      read_.arguments[wanted->position] = output(read_.outputs[at].array);
    }
    return std::move(read_);
  }

 private:
  void add_output(const Array& array, const std::string& path) {
    if (!path.empty()) check_output_name(path);
    for (const KernelOutput& other : read_.outputs) {
      if (!path.empty() && other.path == path) throw WrongCall(concat("two outputs go to ", path));
    }
    read_.arguments.emplace_back(output(array));
    read_.outputs.push_back({array, path});
  }

  KernelArguments read_;
  /// For each output, unless it came from a file.
  std::vector<std::optional<Wanted>> wanted_;
  std::optional<Array> first_input_;
};

}  // namespace

KernelArguments read_kernel_arguments(std::span<const std::string> words,
                                      std::span<const Array> expected) {
  Reader reader;
  for (const std::string& word : words) reader.add(word);
  return reader.finish(expected);
}

}  // namespace numkiln::cli
