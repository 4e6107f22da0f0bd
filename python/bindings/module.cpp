// numkiln._core, which is private: the typed Python files beside it are the interface.

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include "bindings/call.hpp"
#include "bindings/dlpack.hpp"
#include "bindings/numpy_arrays.hpp"
#include "numkiln/version.hpp"
#include "runtime/context.hpp"
#include "runtime/cpu/processor.hpp"
#include "runtime/cpu/thread_pool.hpp"
#include "runtime/cuda/runtime.hpp"
#include "runtime/memory_limit.hpp"

namespace numkiln::python {
namespace {

void bind_all(nb::module_& module) {
  // Arrays that are still alive when the interpreter ends are no fault of the user's.
  nb::set_leak_warnings(false);
  load_numpy();
  translate_errors();
  bind_array_type(module);
  bind_cluster(module);
  bind_decay(module);
  bind_expression(module);
  bind_files(module);
  bind_linalg(module);
  bind_neighbors(module);
  bind_program(module);
  bind_sar(module);
  bind_shared_matrices(module);
  bind_signal(module);
  bind_spamm(module);
  bind_triplets(module);
  module.def("version", version);
  module.def("add_package_directory", cuda::add_package_directory);

  // For the benchmark.
  module.def("instruction_set", cpu::instruction_set);
  module.def("set_thread_count", cpu::set_thread_count);
  module.def("set_memory_limit", runtime::set_memory_limit);
  module.def(
      "wait", [](Device device) { runtime::open_context(device, nullptr)->wait(); },
      nb::call_guard<WithoutGil>());
}

}  // namespace
}  // namespace numkiln::python

NB_MODULE(_core, module) { numkiln::python::bind_all(module); }
