target_sources(numkiln_tests PRIVATE npy_test.cpp)
