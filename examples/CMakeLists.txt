# Also a project of its own, against an installed numkiln:
#   cmake -S examples -B build/examples -DCMAKE_PREFIX_PATH=<prefix>
cmake_minimum_required(VERSION 3.25)
project(numkiln_examples LANGUAGES CXX)

if(NOT TARGET numkiln::numkiln)
  find_package(numkiln 0.1 REQUIRED)
endif()

foreach(name IN ITEMS opencl_program solve)
  add_executable(example_${name} ${name}.cpp)
  target_link_libraries(example_${name} PRIVATE numkiln::numkiln)
endforeach()

add_executable(example_gputool gputool.cpp)
target_link_libraries(example_gputool PRIVATE numkiln::gputool)

add_executable(example_magma magma.cpp)
target_link_libraries(example_magma PRIVATE numkiln::magma)

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(MPI_CXX_FOUND)
  add_executable(example_cluster cluster.cpp)
  target_link_libraries(example_cluster PRIVATE numkiln::numkiln MPI::MPI_CXX)
endif()

# These check their own answers. Without the language's compiler, the test is skipped.
include(CheckLanguage)
enable_testing()
set(languages C Fortran)
set(endings c f90)
foreach(language ending IN ZIP_LISTS languages endings)
  set(name example_solve_${ending})
  check_language(${language})
  if(CMAKE_${language}_COMPILER)
    enable_language(${language})
    add_executable(${name} solve.${ending})
    set_target_properties(${name} PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
    # In numkiln's own build, a sanitized library needs a sanitized program.
    target_link_libraries(${name} PRIVATE numkiln::c $<TARGET_NAME_IF_EXISTS:numkiln_settings>)
    add_test(NAME ${name} COMMAND ${name})
  else()
    add_test(NAME ${name} COMMAND "${CMAKE_COMMAND}" -E echo "There is no ${language} compiler")
    set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "There is no")
  endif()
endforeach()
