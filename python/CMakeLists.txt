find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind CONFIG)
if(NOT nanobind_FOUND)
  message(FATAL_ERROR "nanobind is not installed: ${Python_EXECUTABLE} -m pip install nanobind")
endif()

nanobind_add_module(_core NB_SUPPRESS_WARNINGS NOMINSIZE
  bindings/array_type.cpp
  bindings/call.cpp
  bindings/cluster.cpp
  bindings/decay.cpp
  bindings/dlpack.cpp
  bindings/errors.cpp
  bindings/expression.cpp
  bindings/files.cpp
  bindings/gil.cpp
  bindings/linalg.cpp
  bindings/module.cpp
  bindings/neighbors.cpp
  bindings/numpy_arrays.cpp
  bindings/operands.cpp
  bindings/program.cpp
  bindings/sar.cpp
  bindings/shared_matrices.cpp
  bindings/signal.cpp
  bindings/spamm.cpp
  bindings/torch_tensors.cpp
  bindings/triplets.cpp)
target_include_directories(_core PRIVATE .)
target_link_libraries(_core PRIVATE numkiln_private Python::NumPy)
numkiln_export_only(_core PyInit__core)

if(SKBUILD)
  set_target_properties(_core PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS _core LIBRARY DESTINATION numkiln)
  install(TARGETS numkiln_command RUNTIME DESTINATION numkiln/bin)
  if(NUMKILN_HAS_MPI)
    install(TARGETS numkiln_mpi LIBRARY DESTINATION numkiln/bin)
  endif()
  return()
endif()

# The package in the build tree, for PYTHONPATH: the module beside links to the Python files.
set(package "${CMAKE_CURRENT_BINARY_DIR}/numkiln")
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${package}")
file(MAKE_DIRECTORY "${package}")
file(GLOB files CONFIGURE_DEPENDS numkiln/*.py numkiln/_torch)
foreach(file IN LISTS files)
  cmake_path(GET file FILENAME name)
  file(CREATE_LINK "${file}" "${package}/${name}" SYMBOLIC)
endforeach()
