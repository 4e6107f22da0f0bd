target_sources(numkiln_private PRIVATE
  arguments.cpp
  call.cpp
  cpu/dispatch.cpp
  cpu/lanes/run.cpp
  cpu/registers/run.cpp
  cpu/strips/run.cpp
  cuda/constants.cpp
  cuda/plan.cpp
  cuda/tuning.cpp
  linalg.cpp
  problem.cpp
  sharing.cpp)
# GCC 12 vectorises `sum = a * a + (b * b + sum)` over strided pairs wrongly, and the baseline's
# complex norms are such loops. These kernels spell out their own vectors.
set_source_files_properties(cpu/lanes/run.cpp cpu/strips/run.cpp TARGET_DIRECTORY numkiln_private
  PROPERTIES COMPILE_OPTIONS "$<$<CXX_COMPILER_ID:GNU>:-fno-tree-loop-vectorize>")
