add_library(numkiln_mpi MODULE module.cpp)
target_include_directories(numkiln_mpi PRIVATE .. "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(numkiln_mpi PRIVATE numkiln_settings MPI::MPI_CXX)
numkiln_export_only(numkiln_mpi numkiln_mpi_module)
set_target_properties(numkiln_mpi PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}"
  INSTALL_RPATH_USE_LINK_PATH ON)
