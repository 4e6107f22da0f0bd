target_sources(numkiln_tests PRIVATE parsers.cpp parsers_test.cpp)

# It needs clang. Only the parsers are compiled again, with the sanitizers, and are linked first.
get_target_property(parsers numkiln_private SOURCES)
list(FILTER parsers INCLUDE REGEX "(^|/)(core|io|expression)/|saved_program|execution|memory_limit")
list(FILTER parsers EXCLUDE REGEX "/cpu/(steps|vector_math)|version")
list(TRANSFORM parsers PREPEND "${PROJECT_SOURCE_DIR}/src/" REGEX "^[^/]")
add_executable(numkiln_fuzzer EXCLUDE_FROM_ALL
  fuzzer.cpp parsers.cpp ../support/arrays.cpp ../support/files.cpp ${parsers})
target_include_directories(numkiln_fuzzer PRIVATE ..)
target_compile_definitions(numkiln_fuzzer PRIVATE NUMKILN_TEST_DATA="" _GLIBCXX_ASSERTIONS)
target_link_libraries(numkiln_fuzzer PRIVATE numkiln_workloads GTest::gmock PNG::PNG ZLIB::ZLIB)
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_options(numkiln_fuzzer PRIVATE -O1 -g1 ${sanitizers})
target_link_options(numkiln_fuzzer PRIVATE ${sanitizers})
