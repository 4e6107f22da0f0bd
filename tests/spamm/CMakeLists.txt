target_sources(numkiln_tests PRIVATE
  decay_test.cpp
  density_test.cpp
  hard_cases_test.cpp
  planning_test.cpp
  problems.cpp
  product_test.cpp
  reference.cpp
  sharing_test.cpp
  tile_matrix_test.cpp
  whole_algebra_test.cpp)
if(NUMKILN_HAS_CUDA)
  target_sources(numkiln_tests PRIVATE kernels_cuda_test.cpp)
endif()
