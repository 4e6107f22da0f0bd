include(GoogleTest)

add_compile_definitions($<$<BOOL:${CMAKE_CROSSCOMPILING}>:NUMKILN_IS_EMULATED>)

add_executable(numkiln_tests
  core/array_test.cpp
  core/float16_test.cpp
  core/host_memory_test.cpp
  core/triplets_test.cpp
  expression/accuracy_test.cpp
  expression/geometry_test.cpp
  expression/layouts_test.cpp
  expression/mistakes_test.cpp
  linalg/accuracy_test.cpp
  linalg/block_forms_test.cpp
  linalg/cholesky_test.cpp
  linalg/errors_test.cpp
  linalg/every_operation_test.cpp
  linalg/factors_test.cpp
  linalg/hard_cases_test.cpp
  linalg/inverse_test.cpp
  linalg/kernels_cpu_test.cpp
  linalg/layout_test.cpp
  linalg/least_squares_test.cpp
  linalg/operations.cpp
  linalg/orders_test.cpp
  linalg/plan_test.cpp
  linalg/reference.cpp
  program/program_test.cpp
  runtime/block_pool_test.cpp
  runtime/crew_test.cpp
  runtime/kernel_cache_test.cpp
  runtime/opencl_test.cpp
  runtime/placement_test.cpp
  runtime/ranks_test.cpp
  runtime/threads_test.cpp
  support/arrays.cpp
  support/files.cpp
  support/sanitizer_options.cpp
  support/sharing.cpp
  support/targets.cpp)
target_include_directories(numkiln_tests PRIVATE .)
target_link_libraries(numkiln_tests PRIVATE numkiln_workloads GTest::gmock_main)
# The tests' own code runs briefly, and optimising it fully would double the time of a build.
target_compile_options(numkiln_tests PRIVATE -O1)
set_source_files_properties(support/files.cpp PROPERTIES
  COMPILE_DEFINITIONS NUMKILN_TEST_DATA="${PROJECT_SOURCE_DIR}/../shared/data")
add_subdirectory(c)
add_subdirectory(compat)
add_subdirectory(fuzz)
add_subdirectory(io)
add_subdirectory(neighbors)
add_subdirectory(sar)
add_subdirectory(signal)
add_subdirectory(spamm)
add_subdirectory(strain)

if(NUMKILN_HAS_CUDA)
  target_sources(numkiln_tests PRIVATE
    expression/kernels_cuda_test.cpp
    linalg/kernels_cuda_test.cpp
    runtime/compiler_cuda_test.cpp
    runtime/graph_cuda_test.cpp
    runtime/stream_cuda_test.cpp)
  target_link_libraries(numkiln_tests PRIVATE CUDA::cudart_static)
endif()

add_library(mock_opencl MODULE support/mock_opencl.cpp)
target_include_directories(mock_opencl PRIVATE "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(mock_opencl PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(mock_opencl PROPERTIES
  OUTPUT_NAME OpenCL SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY mock CXX_VISIBILITY_PRESET default)

# Debian keeps the reference implementations in folders of their own. The system's liblapack may be
# OpenBLAS, which is wrong on subnormal pivots.
set(multiarch "/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}")
find_library(NUMKILN_REFERENCE_LAPACK liblapack.a PATHS "${multiarch}/lapack" NO_DEFAULT_PATH)
find_library(NUMKILN_REFERENCE_BLAS libblas.a PATHS "${multiarch}/blas" NO_DEFAULT_PATH)
find_library(NUMKILN_FORTRAN_RUNTIME libgfortran.so.5)
set(has_lapack 0)
if(NUMKILN_REFERENCE_LAPACK AND NUMKILN_REFERENCE_BLAS AND NUMKILN_FORTRAN_RUNTIME)
  set(has_lapack 1)
  target_link_libraries(numkiln_tests PRIVATE
    "${NUMKILN_REFERENCE_LAPACK}" "${NUMKILN_REFERENCE_BLAS}" "${NUMKILN_FORTRAN_RUNTIME}")
endif()
set_source_files_properties(linalg/reference.cpp PROPERTIES
  COMPILE_DEFINITIONS NUMKILN_HAS_LAPACK=${has_lapack})

gtest_discover_tests(numkiln_tests NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60
  PROPERTIES ENVIRONMENT "NUMKILN_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/kernel-cache")
