#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings/call.hpp"
#include "bindings/numpy_arrays.hpp"
#include "numkiln/io.hpp"

namespace numkiln::python {
namespace {

nb::object read_file(const std::filesystem::path& path, const std::vector<std::string>& fields) {
  Array array;
  {
    const WithoutGil unlocked;
    array = read(path, {.fields = fields});
  }
  return to_numpy(array);
}

void write_file(const std::filesystem::path& path, nb::handle array) {
  const Call call("write", {{"array", array}}, {});
  const WithoutGil unlocked;
  write(path, asarray(call[0], Device::cpu(), call.execution().stream));
}

}  // namespace

void bind_files(nb::module_& module) {
  module.def("read", read_file);
  module.def("write", write_file, nb::arg(), nb::arg().none());
}

}  // namespace numkiln::python
