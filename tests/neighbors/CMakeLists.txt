target_sources(numkiln_tests PRIVATE
  hard_cases_test.cpp
  interface_test.cpp
  properties_test.cpp
  reference.cpp
  scenes.cpp
  sharing_test.cpp)
if(NUMKILN_HAS_CUDA)
  target_sources(numkiln_tests PRIVATE kernels_cuda_test.cpp)
endif()
