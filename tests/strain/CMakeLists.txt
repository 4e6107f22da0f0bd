target_sources(numkiln_tests PRIVATE failing_allocations.cpp jobs.cpp strain_test.cpp)
if(NUMKILN_SANITIZE)
  set_property(SOURCE failing_allocations.cpp strain_test.cpp TARGET_DIRECTORY numkiln_tests
    PROPERTY COMPILE_DEFINITIONS NUMKILN_IS_SANITIZED)
endif()
