add_executable(numkiln_command
  demo.cpp
  demo_formulas.cpp
  demo_neighbors.cpp
  demo_systems.cpp
  devices.cpp
  eval.cpp
  kernel.cpp
  kernel_arguments.cpp
  knn.cpp
  main.cpp
  print_array.cpp
  progress_bar.cpp
  report.cpp
  results.cpp
  solve.cpp
  values.cpp)
target_include_directories(numkiln_command PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(numkiln_command PRIVATE numkiln_workloads CLI11::CLI11)
set_target_properties(numkiln_command PROPERTIES
  OUTPUT_NAME numkiln
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}"
  INSTALL_RPATH_USE_LINK_PATH ON)
