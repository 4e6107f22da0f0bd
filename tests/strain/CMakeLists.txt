target_sources(numkiln_tests PRIVATE failing_allocations.cpp jobs.cpp strain_test.cpp)
set_property(SOURCE failing_allocations.cpp strain_test.cpp TARGET_DIRECTORY numkiln_tests
  PROPERTY COMPILE_DEFINITIONS $<$<BOOL:${NUMKILN_SANITIZE}>:NUMKILN_IS_SANITIZED>)
