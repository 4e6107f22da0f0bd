# The whole library, private parts included. The command, the Python module and the tests link it
# statically; everyone else gets the shared library, which exports the public interface alone.
add_library(numkiln_private STATIC
  core/array.cpp
  core/atomic_file.cpp
  core/device.cpp
  core/dtypes.cpp
  core/host_memory.cpp
  core/interrupt.cpp
  core/numbers.cpp
  core/row_major.cpp
  core/shapes.cpp
  core/triplets.cpp
  core/version.cpp
  core/views.cpp
  core/whole_file.cpp
  expression/builder.cpp
  expression/cpu/block_runner.cpp
  expression/cpu/interpreter.cpp
  expression/cpu/schedule.cpp
  expression/cpu/steps.cpp
  expression/cpu/tiling.cpp
  expression/cpu/vector_math.cpp
  expression/element_loop.cpp
  expression/evaluate.cpp
  expression/formula/complex_math.cpp
  expression/formula/functions.cpp
  expression/formula/lexer.cpp
  expression/formula/lowering.cpp
  expression/formula/mistakes.cpp
  expression/formula/parser.cpp
  expression/formula/plain_arithmetic.cpp
  expression/formula/real_math.cpp
  expression/geometry.cpp
  expression/geometry/measures.cpp
  expression/geometry/passes.cpp
  expression/gpu/layout.cpp
  expression/gpu/source.cpp
  expression/gpu/spelling.cpp
  expression/gpu/words.cpp
  expression/interp.cpp
  expression/loop.cpp
  expression/math_functions.cpp
  program/arguments.cpp
  program/compare.cpp
  program/launch.cpp
  program/program.cpp
  program/saved_program.cpp
  program/types.cpp
  runtime/aside.cpp
  runtime/block_pool.cpp
  runtime/cluster/failure.cpp
  runtime/cluster/links.cpp
  runtime/cluster/parcels.cpp
  runtime/cluster/ranks.cpp
  runtime/cost_model.cpp
  runtime/cpu/context.cpp
  runtime/cpu/copy.cpp
  runtime/cpu/parallel_for.cpp
  runtime/cpu/processor.cpp
  runtime/cpu/stream_bytes.cpp
  runtime/cpu/thread_pool.cpp
  runtime/crew.cpp
  runtime/cuda/copy.cpp
  runtime/cuda/kernel.cpp
  runtime/devices.cpp
  runtime/errand.cpp
  runtime/execution.cpp
  runtime/generated_kernel.cpp
  runtime/kernel_cache.cpp
  runtime/kernel_sources.cpp
  runtime/memory_limit.cpp
  runtime/new_thread.cpp
  runtime/opencl/api.cpp
  runtime/opencl/context.cpp
  runtime/opencl/generated_kernels.cpp
  runtime/opencl/inventory.cpp
  runtime/opencl/module.cpp
  runtime/opencl/queue.cpp
  runtime/parts.cpp
  runtime/pipeline.cpp
  runtime/placement.cpp
  runtime/private_pool.cpp
  runtime/results.cpp
  runtime/shared_library.cpp
  runtime/stage.cpp
  runtime/transfer.cpp)
target_include_directories(numkiln_private PUBLIC . "${PROJECT_SOURCE_DIR}/include")
target_include_directories(numkiln_private SYSTEM PRIVATE "${NUMKILN_OPENCL_HEADERS}")
target_link_libraries(numkiln_private
  PUBLIC numkiln_settings hwy::hwy
  PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
# The compiler vectorises these loops. It may, since nothing reads errno or the exception flags.
set_source_files_properties(expression/cpu/steps.cpp PROPERTIES
  COMPILE_OPTIONS "-O3;-fno-math-errno;-fno-trapping-math")
set_source_files_properties(core/version.cpp PROPERTIES
  COMPILE_DEFINITIONS NUMKILN_VERSION="${PROJECT_VERSION}")

add_subdirectory(io)
add_subdirectory(linalg)
add_subdirectory(neighbors)
add_subdirectory(sar)
add_subdirectory(signal)
add_subdirectory(spamm)

# Device code, and the headers that it shares with the host.
set(kernel_sources
  linalg/cuda/block_cholesky.cuh
  linalg/cuda/block_lu.cuh
  linalg/cuda/block_matrix.cuh
  linalg/cuda/block_per_system.cuh
  linalg/cuda/block_product.cuh
  linalg/cuda/block_slabs.cuh
  linalg/cuda/block_substitute.cuh
  linalg/cuda/block_tall_panel.cuh
  linalg/cuda/determinant.cuh
  linalg/cuda/held_columns.cuh
  linalg/cuda/lane_per_row.cuh
  linalg/cuda/layout.hpp
  linalg/cuda/reflector.cuh
  linalg/cuda/register_factor.cuh
  linalg/cuda/register_householder.cuh
  linalg/cuda/root.cuh
  linalg/cuda/row_cholesky.cuh
  linalg/cuda/row_factor.cuh
  linalg/cuda/row_group.cuh
  linalg/cuda/row_operations.cuh
  linalg/cuda/row_panel.cuh
  linalg/cuda/row_pivoting.cuh
  linalg/cuda/row_solve.cuh
  linalg/cuda/row_substitute.cuh
  linalg/cuda/shape.cuh
  linalg/cuda/task.cuh
  linalg/cuda/team.cuh
  linalg/cuda/team_householder.cuh
  linalg/cuda/team_per_system.cuh
  linalg/cuda/team_reflect.cuh
  linalg/cuda/thread_per_system.cuh
  linalg/cuda/tile.cuh
  linalg/cuda/triangle.cuh
  linalg/cuda/walk.cuh
  linalg/cuda/workspaces.hpp
  linalg/systems.hpp
  neighbors/cuda/arguments.hpp
  neighbors/cuda/bound_nodes.cuh
  neighbors/cuda/boxes.cuh
  neighbors/cuda/build_chunks.cuh
  neighbors/cuda/entries.cuh
  neighbors/cuda/find_frame.cuh
  neighbors/cuda/groups.cuh
  neighbors/cuda/halves.cuh
  neighbors/cuda/keys.cuh
  neighbors/cuda/least_keys.cuh
  neighbors/cuda/least_keys_of_few.cuh
  neighbors/cuda/least_scores.cuh
  neighbors/cuda/lists.cuh
  neighbors/cuda/measure.cuh
  neighbors/cuda/numbers.cuh
  neighbors/cuda/pack.cuh
  neighbors/cuda/prepare_rows.cuh
  neighbors/cuda/products.cuh
  neighbors/cuda/round_rows.cuh
  neighbors/cuda/search_groups.cuh
  neighbors/cuda/search_tree.cuh
  neighbors/cuda/split.cuh
  neighbors/cuda/split_keys.cuh
  neighbors/cuda/tile_work.cuh
  neighbors/margin.hpp
  neighbors/ranges.hpp
  neighbors/request.hpp
  runtime/device/basics.hpp
  runtime/device/chunks.cuh
  runtime/device/copy.cuh
  runtime/device/copy_arguments.hpp
  runtime/device/dialect.cl
  runtime/device/dialect.cuh
  runtime/device/divisor.cuh
  runtime/device/number.cuh
  runtime/device/tensor_map.hpp
  runtime/device/tensor_doubles.cuh
  runtime/device/warp.cuh
  sar/cuda/arguments.hpp
  sar/cuda/cells.cuh
  sar/cuda/compress.cuh
  sar/cuda/patches.cuh
  sar/cuda/project.cuh
  sar/cuda/ranging.cuh
  sar/cuda/survey.cuh
  sar/profiles.hpp
  sar/scene.hpp
  signal/cuda/arguments.hpp
  signal/cuda/butterflies.cuh
  signal/cuda/by_chirp.cuh
  signal/cuda/first_pass.cuh
  signal/cuda/fused.cuh
  signal/cuda/make_chirp.cuh
  signal/cuda/move_rows.cuh
  signal/cuda/rows.cuh
  signal/cuda/short_rows.cuh
  signal/cuda/stages.cuh
  spamm/combination.hpp
  spamm/cuda/arguments.hpp
  spamm/cuda/combine.cuh
  spamm/cuda/cores.cuh
  spamm/cuda/discs.cuh
  spamm/cuda/elements.cuh
  spamm/cuda/hopper.cuh
  spamm/cuda/lanes.cuh
  spamm/cuda/list_squares.cuh
  spamm/cuda/list_steps.cuh
  spamm/cuda/multiply_by_warpgroups.cuh
  spamm/cuda/multiply_by_warps.cuh
  spamm/cuda/multiply_panels.cuh
  spamm/cuda/outputs.cuh
  spamm/cuda/pairs.cuh
  spamm/cuda/split.cuh
  spamm/cuda/survey.cuh
  spamm/cuda/warpgroups.cuh
  spamm/steps.hpp
  spamm/tiles.hpp)
set(embedded "${CMAKE_CURRENT_BINARY_DIR}/embedded_sources.cpp")
add_custom_command(
  OUTPUT "${embedded}"
  COMMAND "${CMAKE_COMMAND}" "-DROOT=${CMAKE_CURRENT_SOURCE_DIR}" "-DFILES=${kernel_sources}"
          "-DOUTPUT=${embedded}" -P "${PROJECT_SOURCE_DIR}/cmake/embed.cmake"
  DEPENDS ${kernel_sources} "${PROJECT_SOURCE_DIR}/cmake/embed.cmake"
  COMMENT "Embedding the kernel sources"
  VERBATIM)
target_sources(numkiln_private PRIVATE "${embedded}")

if(NUMKILN_HAS_CUDA)
  target_sources(numkiln_private PRIVATE
    runtime/cuda/api.cpp
    runtime/cuda/capture.cpp
    runtime/cuda/compiler.cpp
    runtime/cuda/cufft.cpp
    runtime/cuda/functions.cpp
    runtime/cuda/inventory.cpp
    runtime/cuda/libraries.cpp
    runtime/cuda/memory.cpp
    runtime/cuda/primitives.cu
    runtime/cuda/stream_context.cpp)
  target_link_libraries(numkiln_private PRIVATE CUDA::cudart_static)
  set_source_files_properties(runtime/cuda/libraries.cpp PROPERTIES
    COMPILE_DEFINITIONS NUMKILN_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
else()
  target_sources(numkiln_private PRIVATE runtime/cuda/absent.cpp)
endif()

add_library(numkiln SHARED $<TARGET_OBJECTS:numkiln_private>)
add_library(numkiln::numkiln ALIAS numkiln)
target_link_libraries(numkiln PRIVATE numkiln_private)
# The namespace, with the type information and the virtual tables of its classes.
numkiln_export_only(numkiln _ZN7numkiln* _ZNK7numkiln* _ZT?N7numkiln*)
target_compile_features(numkiln PUBLIC cxx_std_20)
target_include_directories(numkiln PUBLIC
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
set_target_properties(numkiln PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
if(NOT SKBUILD)
  add_subdirectory(c)
endif()
if(NUMKILN_HAS_MPI)
  add_subdirectory(mpi)
endif()

add_library(numkiln_workloads STATIC EXCLUDE_FROM_ALL workloads/decay.cpp
  workloads/linear_systems.cpp workloads/neighbors.cpp workloads/radar.cpp workloads/random.cpp)
target_link_libraries(numkiln_workloads PUBLIC numkiln_private)
