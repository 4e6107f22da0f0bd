# The compiler settings of the project's own targets.
add_library(numkiln_settings INTERFACE)
target_compile_options(numkiln_settings INTERFACE
  "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wpedantic;-Wconversion;-Wno-sign-conversion>"
  # Only the multiply-adds that the source spells out are fused, so results do not depend on
  # what the compiler inlines.
  "$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>")
if(NUMKILN_WARNINGS_AS_ERRORS)
  target_compile_options(numkiln_settings INTERFACE "$<$<COMPILE_LANGUAGE:C,CXX>:-Werror>")
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 raises these falsely, inside its own string and intrinsics headers.
  target_compile_options(numkiln_settings INTERFACE
    "$<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict;-Wno-maybe-uninitialized;-Wno-uninitialized>")
endif()
if(NUMKILN_SANITIZE)
  target_compile_options(numkiln_settings INTERFACE
    -fsanitize=${NUMKILN_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_link_options(numkiln_settings INTERFACE -fsanitize=${NUMKILN_SANITIZE})
endif()

# Hidden visibility alone would leave the standard library's templates exported.
function(numkiln_export_only target)
  list(JOIN ARGN "; " patterns)
  set(script "${CMAKE_CURRENT_BINARY_DIR}/${target}.map")
  file(CONFIGURE OUTPUT "${script}" CONTENT "{ global: ${patterns}; local: *; };\n")
  target_link_options(${target} PRIVATE "LINKER:--version-script=${script}")
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS "${script}")
endfunction()
