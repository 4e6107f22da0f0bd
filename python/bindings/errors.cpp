// Turns the library's exceptions into the classes of numkiln/_errors.py.

#include <cstring>

#include "bindings/bindings.hpp"
#include "numkiln/error.hpp"

namespace numkiln::python {
namespace {

const char* class_of(const Error& error) {
  if (dynamic_cast<const ArgumentError*>(&error) != nullptr) return "ArgumentError";
  if (dynamic_cast<const DTypeError*>(&error) != nullptr) return "DTypeError";
  if (dynamic_cast<const DeviceError*>(&error) != nullptr) return "DeviceError";
  if (dynamic_cast<const OutOfMemoryError*>(&error) != nullptr) return "OutOfMemoryError";
  if (dynamic_cast<const FileError*>(&error) != nullptr) return "FileError";
  if (dynamic_cast<const CancelledError*>(&error) != nullptr) return "CancelledError";
  if (dynamic_cast<const LinAlgError*>(&error) != nullptr) return "LinAlgError";
  return "Error";
}

void raise(const Error& error) {
  const nb::object type = nb::module_::import_("numkiln._errors").attr(class_of(error));
  // A file's name need not be UTF-8.
  const nb::object raised = type(nb::steal(PyUnicode_DecodeUTF8(
      error.what(), static_cast<Py_ssize_t>(std::strlen(error.what())), "backslashreplace")));
  if (const auto* const failure = dynamic_cast<const LinAlgError*>(&error)) {
    raised.attr("system") = failure->system();
    raised.attr("info") = failure->info();
  }
  PyErr_SetObject(type.ptr(), raised.ptr());
}

}  // namespace

void translate_errors() {
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error& error) {
      // After Ctrl-C, KeyboardInterrupt takes its place.
      if (PyErr_CheckSignals() == 0) raise(error);
    }
  });
}

}  // namespace numkiln::python
