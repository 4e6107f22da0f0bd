target_sources(numkiln_tests PRIVATE
  accuracy_test.cpp
  interface_test.cpp
  plan_test.cpp
  scenes.cpp
  sharing_test.cpp)
if(NUMKILN_HAS_CUDA)
  target_sources(numkiln_tests PRIVATE kernels_cuda_test.cpp)
endif()
