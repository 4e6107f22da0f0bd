add_library(numkiln_compat_common STATIC common/memory.cpp)
target_include_directories(numkiln_compat_common
  PUBLIC . "${PROJECT_SOURCE_DIR}/src" "${PROJECT_SOURCE_DIR}/include")
target_compile_definitions(numkiln_compat_common
  PUBLIC NUMKILN_HAS_CUDA=$<BOOL:${NUMKILN_HAS_CUDA}>)
target_link_libraries(numkiln_compat_common PUBLIC numkiln_settings)
if(NUMKILN_HAS_CUDA)
  target_link_libraries(numkiln_compat_common PUBLIC CUDA::cudart_static)
endif()

# Each interface is a library of its own, so that only its users get its names.
function(numkiln_add_interface name)
  add_library(numkiln_${name} SHARED ${ARGN})
  add_library(numkiln::${name} ALIAS numkiln_${name})
  target_include_directories(numkiln_${name} PUBLIC
    "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>"
    "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/numkiln/compat>")
  target_link_libraries(numkiln_${name} PRIVATE numkiln_compat_common)
  set_target_properties(numkiln_${name} PROPERTIES
    EXPORT_NAME ${name}
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endfunction()

numkiln_add_interface(gputool gputool/memory.cpp gputool/operations.cpp)
target_link_libraries(numkiln_gputool PRIVATE numkiln)
numkiln_export_only(numkiln_gputool [A-Z]* check* malloc* print* shared_*)
set_target_properties(numkiln_gputool PROPERTIES INSTALL_RPATH "$ORIGIN")

# Arrays of pointers are not in the public interface, so this one holds the kernels itself.
numkiln_add_interface(magma
  magma/batched.cpp magma/environment.cpp magma/errors.cpp magma/memory.cpp magma/queue.cpp)
target_link_libraries(numkiln_magma PRIVATE numkiln_private ${CMAKE_DL_LIBS})
numkiln_export_only(numkiln_magma magma_*)
