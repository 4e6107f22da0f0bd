# Finds each dependency on the system, or else fetches a pinned release.

function(numkiln_download name package url sha256)
  set(folder "${CMAKE_BINARY_DIR}/_deps/${name}")
  if(NOT EXISTS "${folder}/source")
    message(STATUS "numkiln: ${name} is not installed; fetching ${url}")
    # By hand, because FetchContent cannot say which package to install when this fails.
    file(DOWNLOAD "${url}" "${folder}/archive.tar.gz" STATUS status INACTIVITY_TIMEOUT 30
         TLS_VERIFY ON)
    list(GET status 0 failed)
    if(failed)
      list(GET status 1 reason)
      message(FATAL_ERROR "${name} is not installed and could not be fetched (${reason}). "
                          "Install it; on Debian and Ubuntu the package is ${package}.")
    endif()
    file(SHA256 "${folder}/archive.tar.gz" found)
    if(NOT found STREQUAL sha256)
      message(FATAL_ERROR "${url} is not the pinned release. Install ${package} instead.")
    endif()
    file(ARCHIVE_EXTRACT INPUT "${folder}/archive.tar.gz" DESTINATION "${folder}/unpacked")
    file(GLOB top "${folder}/unpacked/*")
    file(RENAME "${top}" "${folder}/source")
  endif()
endfunction()

function(numkiln_fetch name package url sha256)
  numkiln_download(${name} ${package} ${url} ${sha256})
  set(folder "${CMAKE_BINARY_DIR}/_deps/${name}")
  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
  set(BUILD_SHARED_LIBS OFF)
  add_subdirectory("${folder}/source" "${folder}/build" EXCLUDE_FROM_ALL SYSTEM)
endfunction()

find_package(Threads REQUIRED)

find_package(hwy 1.0.3 CONFIG QUIET)
if(NOT hwy_FOUND)
  set(HWY_ENABLE_CONTRIB OFF CACHE BOOL "")
  set(HWY_ENABLE_EXAMPLES OFF CACHE BOOL "")
  set(HWY_ENABLE_INSTALL OFF CACHE BOOL "")
  set(HWY_ENABLE_TESTS OFF CACHE BOOL "")
  numkiln_fetch(Highway libhwy-dev
    https://github.com/google/highway/archive/refs/tags/1.2.0.tar.gz
    7e0be78b8318e8bdbf6fa545d2ecb4c90f947df03f7aadc42c1967f019e63343)
  if(NOT TARGET hwy::hwy)
    add_library(hwy::hwy ALIAS hwy)
  endif()
endif()

# Only the headers: the OpenCL loader is opened on first use.
find_path(NUMKILN_OPENCL_HEADERS CL/cl.h)
if(NOT NUMKILN_OPENCL_HEADERS)
  numkiln_fetch(OpenCL-Headers opencl-c-headers
    https://github.com/KhronosGroup/OpenCL-Headers/archive/refs/tags/v2024.05.08.tar.gz
    3c3dd236d35f4960028f4f58ce8d963fb63f3d50251d1e9854b76f1caab9a309)
  set(NUMKILN_OPENCL_HEADERS "${CMAKE_BINARY_DIR}/_deps/OpenCL-Headers/source")
endif()

find_package(ZLIB QUIET)
if(NOT ZLIB_FOUND)
  set(ZLIB_BUILD_EXAMPLES OFF CACHE BOOL "")
  set(SKIP_INSTALL_ALL ON)
  numkiln_fetch(zlib zlib1g-dev
    https://zlib.net/fossils/zlib-1.3.1.tar.gz
    9a93b2b7dfdac77ceba5a558a580e74667dd6fede4585b91eefb60f03b72df23)
  target_include_directories(zlibstatic SYSTEM INTERFACE
    "${CMAKE_BINARY_DIR}/_deps/zlib/source" "${CMAKE_BINARY_DIR}/_deps/zlib/build")
  add_library(ZLIB::ZLIB ALIAS zlibstatic)
endif()

find_package(PNG 1.6.22 QUIET)
if(NOT PNG_FOUND)
  numkiln_download(libpng libpng-dev
    https://github.com/pnggroup/libpng/archive/refs/tags/v1.6.47.tar.gz
    631a4c58ea6c10c81f160c4b21fa8495b715d251698ebc2552077e8450f30454)
  # Not by its own CMake, which insists on an installed zlib.
  enable_language(C)
  set(png_folder "${CMAKE_BINARY_DIR}/_deps/libpng")
  configure_file("${png_folder}/source/scripts/pnglibconf.h.prebuilt"
                 "${png_folder}/build/pnglibconf.h" COPYONLY)
  file(GLOB png_sources "${png_folder}/source/png*.c")
  list(FILTER png_sources EXCLUDE REGEX "pngtest[.]c$")
  add_library(numkiln_png STATIC EXCLUDE_FROM_ALL ${png_sources})
  target_include_directories(numkiln_png SYSTEM PUBLIC "${png_folder}/source" "${png_folder}/build")
  target_compile_definitions(numkiln_png PRIVATE PNG_ARM_NEON_OPT=0 PNG_POWERPC_VSX_OPT=0)
  target_link_libraries(numkiln_png PRIVATE ZLIB::ZLIB)
  add_library(PNG::PNG ALIAS numkiln_png)
endif()

if(NUMKILN_CLI)
  find_package(CLI11 2.1 CONFIG QUIET)
  if(NOT CLI11_FOUND)
    numkiln_fetch(CLI11 libcli11-dev
      https://github.com/CLIUtils/CLI11/archive/refs/tags/v2.4.2.tar.gz
      f2d893a65c3b1324c50d4e682c0cdc021dd0477ae2c048544f39eed6654b699a)
  endif()
endif()

if(NUMKILN_TESTS)
  find_package(GTest 1.12 CONFIG QUIET)
  if(NOT GTest_FOUND)
    set(INSTALL_GTEST OFF CACHE BOOL "")
    numkiln_fetch(GoogleTest libgtest-dev
      https://github.com/google/googletest/archive/refs/tags/v1.14.0.tar.gz
      8ad598c73ad796e0d8280b082cebd82a630d73e73cd3c70057938a6501bba5d7)
  endif()
endif()

# Only the command and the tests need it. A program brings its own, through numkiln/mpi.hpp.
set(NUMKILN_HAS_MPI OFF)
if(NUMKILN_MPI AND NUMKILN_CLI)
  set(MPI_CXX_SKIP_MPICXX ON CACHE BOOL "Leave out MPI's own C++ bindings")
  if(NUMKILN_MPI STREQUAL "AUTO")
    find_package(MPI QUIET COMPONENTS CXX)
  else()
    find_package(MPI REQUIRED COMPONENTS CXX)
  endif()
  set(NUMKILN_HAS_MPI ${MPI_CXX_FOUND})
endif()

set(NUMKILN_HAS_CUDA OFF)
if(NUMKILN_CUDA STREQUAL "AUTO")
  find_package(CUDAToolkit 12.0 QUIET)
elseif(NUMKILN_CUDA)
  find_package(CUDAToolkit 12.0 REQUIRED)
endif()
if(NUMKILN_CUDA AND CUDAToolkit_FOUND)
  set(NUMKILN_HAS_CUDA ON)
  message(STATUS "numkiln: building with CUDA ${CUDAToolkit_VERSION}")
elseif(NUMKILN_CUDA)
  message(STATUS "numkiln: building without CUDA, since nvcc 12 or later was not found")
else()
  message(STATUS "numkiln: building without CUDA, since NUMKILN_CUDA is off")
endif()
