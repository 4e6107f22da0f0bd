include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/numkiln")
install(TARGETS numkiln numkiln_c numkiln_gputool numkiln_magma EXPORT numkiln)
install(FILES compat/GPUTool.h compat/flops.h compat/magma_lapack.h compat/magma_types.h
              compat/magma_v2.h
        DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/numkiln/compat")
install(DIRECTORY "${PROJECT_SOURCE_DIR}/include/numkiln" TYPE INCLUDE)
install(FILES "${PROJECT_SOURCE_DIR}/LICENSE" TYPE DOC)
install(EXPORT numkiln NAMESPACE numkiln:: FILE numkiln-config.cmake DESTINATION "${package_dir}")
write_basic_package_version_file("${PROJECT_BINARY_DIR}/numkiln-config-version.cmake"
                                 COMPATIBILITY AnyNewerVersion)
install(FILES "${PROJECT_BINARY_DIR}/numkiln-config-version.cmake" DESTINATION "${package_dir}")
if(NUMKILN_CLI)
  install(TARGETS numkiln_command)
endif()
if(NUMKILN_HAS_MPI)
  install(TARGETS numkiln_mpi LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}/numkiln")
endif()

# The paths are relative to the file, so that the prefix can be moved.
function(numkiln_install_pkg_config name description header_folder libraries)
  file(RELATIVE_PATH headers "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
  configure_file(cmake/package.pc.in ${name}.pc @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/${name}.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
endfunction()

numkiln_install_pkg_config(numkiln "${PROJECT_DESCRIPTION}" "" -lnumkiln)
numkiln_install_pkg_config(numkiln-c "The C interface of numkiln" "" -lnumkiln_c)
numkiln_install_pkg_config(numkiln-magma "MAGMA's batched solvers, over numkiln" /numkiln/compat
                           "-lnumkiln_magma -llapack -lblas -lm")
