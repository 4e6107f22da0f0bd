#pragma once

// Letting go of the GIL and taking it, in a way that survives the end of the interpreter.
//
// Before Python 3.14, a daemon thread that wants the GIL after that is ended by pthread_exit, which
// aborts the process when it unwinds through C++. Such a thread sleeps here instead, as it does in
// later versions, until the process ends.

#include <Python.h>
#include <cxxabi.h>
#include <unistd.h>

#include "core/interrupt.hpp"

namespace numkiln::python {

/// Runs `work`, which may take the GIL, or lose it by running Python code.
template <class Work>
decltype(auto) or_sleep_at_exit(const Work& work) {
  try {
    return work();
  } catch (const abi::__forced_unwind&) {
    while (true) pause();
  }
}

/// Whether Ctrl-C was pressed, and would raise KeyboardInterrupt. A handler of the user's own runs
/// after the call, since it could call the library again in the midst of its work.
bool take_keyboard_interrupt();
/// Lets the interpreter raise it after all.
void return_keyboard_interrupt();

/// Ctrl-C ends the work meanwhile.
class WithoutGil {
 public:
  WithoutGil() : state_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() {
    or_sleep_at_exit([this] { PyEval_RestoreThread(state_); });
    if (interrupter_.has_interrupted()) return_keyboard_interrupt();
  }

 private:
  Interrupter interrupter_{take_keyboard_interrupt};
  Interrupter::Scope scope_{&interrupter_};
  PyThreadState* state_;
};

/// Runs Python code from a thread that has let go of the GIL.
template <class Work>
decltype(auto) with_gil(const Work& work) {
  struct Held {
    Held() : state(or_sleep_at_exit(PyGILState_Ensure)) {}
    Held(const Held&) = delete;
    Held& operator=(const Held&) = delete;
    ~Held() { PyGILState_Release(state); }

    PyGILState_STATE state;
  } const held;
  return or_sleep_at_exit(work);
}

template <class Work>
auto without_gil(const Work& work) {
  const WithoutGil unlocked;
  return work();
}

}  // namespace numkiln::python
