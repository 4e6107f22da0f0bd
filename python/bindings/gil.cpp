#include "bindings/gil.hpp"

#include <nanobind/nanobind.h>

#include <csignal>

#include "runtime/aside.hpp"

namespace numkiln::python {

namespace nb = nanobind;

bool take_keyboard_interrupt() {
  // Only the main thread gets signals, so no other need wait for the lock.
  if (gettid() != getpid()) return false;
  return with_gil([] {
    // Its functions are C, and it is always loaded, so no Python code runs, and no handler.
    const nb::handle signals = PyDict_GetItemString(PyImport_GetModuleDict(), "_signal");
    return signals.is_valid() &&
           signals.attr("getsignal")(SIGINT).is(signals.attr("default_int_handler")) &&
           PyOS_InterruptOccurred() != 0;
  });
}

void return_keyboard_interrupt() {
  runtime::await_abandoned_work_at_exit();
  PyErr_SetInterrupt();
}

}  // namespace numkiln::python
