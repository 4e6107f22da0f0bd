#pragma once

#include <nanobind/nanobind.h>

#include "bindings/gil.hpp"

namespace numkiln::python {

namespace nb = nanobind;

void translate_errors();
void bind_array_type(nb::module_& module);
void bind_cluster(nb::module_& module);
void bind_decay(nb::module_& module);
void bind_expression(nb::module_& module);
void bind_files(nb::module_& module);
void bind_linalg(nb::module_& module);
void bind_neighbors(nb::module_& module);
void bind_program(nb::module_& module);
void bind_sar(nb::module_& module);
void bind_shared_matrices(nb::module_& module);
void bind_signal(nb::module_& module);
void bind_spamm(nb::module_& module);
void bind_triplets(nb::module_& module);

}  // namespace numkiln::python
