# A library of its own, which holds the kernels itself. An option added in C++ changes a struct, and
# so the soname of libnumkiln; programs in C must keep loading.
add_library(numkiln_c SHARED
  array.cpp
  call.cpp
  devices.cpp
  dict.cpp
  errors.cpp
  expression.cpp
  io.cpp
  linalg.cpp
  neighbors.cpp
  options.cpp
  program.cpp
  sar.cpp
  signal.cpp
  spamm.cpp
  tile_matrix.cpp)
add_library(numkiln::c ALIAS numkiln_c)
target_include_directories(numkiln_c PUBLIC
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_link_libraries(numkiln_c PRIVATE numkiln_private)
numkiln_export_only(numkiln_c numkiln_*)
set_target_properties(numkiln_c PROPERTIES EXPORT_NAME c SOVERSION 1)
