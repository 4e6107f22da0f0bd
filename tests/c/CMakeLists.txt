# A program of its own, which sees only what the shared library exports.
add_executable(c_tests
  conventions_test.cpp decay_test.cpp operations_test.cpp ../support/sanitizer_options.cpp)
target_include_directories(c_tests PRIVATE ..)
target_link_libraries(c_tests PRIVATE numkiln_c numkiln_settings GTest::gmock_main)
target_compile_options(c_tests PRIVATE -O1)
gtest_discover_tests(c_tests
  PROPERTIES ENVIRONMENT "NUMKILN_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/../kernel-cache")
