add_executable(numkiln_command
  cluster.cpp
  decibels.cpp
  demo.cpp
  demo_formulas.cpp
  demo_neighbors.cpp
  demo_products.cpp
  demo_radar.cpp
  demo_systems.cpp
  density.cpp
  devices.cpp
  eval.cpp
  flags.cpp
  kernel.cpp
  kernel_arguments.cpp
  knn.cpp
  main.cpp
  matrices.cpp
  plot.cpp
  print_array.cpp
  progress_bar.cpp
  report.cpp
  results.cpp
  sar.cpp
  sar_grid.cpp
  shared_matrices.cpp
  solve.cpp
  spamm.cpp
  values.cpp)
target_include_directories(numkiln_command PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(numkiln_command PRIVATE numkiln_workloads CLI11::CLI11 ${CMAKE_DL_LIBS})
file(RELATIVE_PATH libraries "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
set_source_files_properties(cluster.cpp PROPERTIES
  COMPILE_DEFINITIONS NUMKILN_MODULE_DIR="${libraries}/numkiln")
if(NUMKILN_HAS_MPI)
  add_dependencies(numkiln_command numkiln_mpi)
endif()
set_target_properties(numkiln_command PROPERTIES
  OUTPUT_NAME numkiln
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}"
  INSTALL_RPATH_USE_LINK_PATH ON)
