#include "numkiln/program.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "bindings/operands.hpp"
#include "core/text.hpp"

namespace numkiln::python {
namespace {

/// Python's `origin` is a Path, or else bytes that hold the source or the binary.
Program build(bool is_source, nb::handle origin, const std::string& options,
              std::string_view device) {
  const ProgramOptions settings{options, Device::parse(device)};
  if (nb::bytes bytes; nb::try_cast(origin, bytes)) {
    const std::string_view contents(bytes.c_str(), bytes.size());
    const WithoutGil unlocked;
    return is_source ? Program::from_source(contents, settings)
                     : Program::from_binary(contents, settings);
  }
  const auto path = nb::cast<std::filesystem::path>(origin);
  const WithoutGil unlocked;
  return is_source ? Program::from_source_file(path, settings) : Program::load(path, settings);
}

/// `roles` has a letter for each argument: an input, an output, or the bytes of local memory.
void run(const Program& program, const std::string& kernel, const std::string& roles,
         const nb::list& values, const std::vector<std::int64_t>& global_size,
         const std::vector<std::int64_t>& local_size) {
  std::vector<std::string> names(roles.size());
  Operands given("run", roles.size());
  for (std::size_t at = 0; at < roles.size(); ++at) {
    names[at] = concat("argument ", at + 1, " of ", kernel);
    if (roles[at] == 'o') {
      given.add_array(names[at].c_str(), values[at], Access::kWrite);
    } else if (roles[at] == 'l') {
      given.add_number(nb::cast<std::int64_t>(values[at]));
    } else {
      given.add(names[at].c_str(), values[at]);
    }
  }
  const Call call("run", given.take_arrays(), {});
  std::vector<KernelArgument> arguments;
  for (const Operand& operand : given.resolve(call)) {
    const char role = roles[arguments.size()];
    if (role == 'l') {
      arguments.emplace_back(local_memory(std::get<std::int64_t>(operand.number()->value())));
    } else if (const Array* const array = operand.array()) {
      arguments.push_back(role == 'o' ? KernelArgument(output(*array)) : KernelArgument(*array));
    } else {
      arguments.emplace_back(*operand.number());
    }
  }
  const WithoutGil unlocked;
  program.run(kernel, arguments, {Shape(global_size), Shape(local_size), call.execution().stream});
}

nb::bytes binary_of(const Program& program) {
  const std::string binary = [&] {
    const WithoutGil unlocked;
    return program.binary();
  }();
  return nb::bytes(binary.data(), binary.size());
}

nb::tuple compare(nb::handle actual, nb::handle expected, double atol, double rtol) {
  const Call call("compare", {{"actual", actual}, {"expected", expected}}, {});
  const Comparison result = [&] {
    const WithoutGil unlocked;
    return numkiln::compare(call[0], call[1], {atol, rtol, call.execution().stream});
  }();
  return nb::make_tuple(result.mismatches, result.first, result.largest_error);
}

}  // namespace

void bind_program(nb::module_& module) {
  nb::class_<Program>(module, "Program")
      .def("device", &Program::device)
      .def("kernels", &Program::kernels)
      .def("log", [](const Program& program) { return nb::bytes(program.log().c_str()); })
      .def("binary", binary_of)
      .def("save", &Program::save, nb::call_guard<WithoutGil>())
      .def("run", run);
  module.def("build_program", build);
  module.def("compare", compare, nb::arg().none(), nb::arg().none(), nb::arg(), nb::arg());
}

}  // namespace numkiln::python
