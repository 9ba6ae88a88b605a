# What `cmake --install` installs. Nothing in it names the prefix, so the tree can be moved.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# Later releases keep every released function and struct, so the soname does not follow the version.
set_target_properties(library PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0
                                         EXPORT_NAME onnxpress)
set_target_properties(onnxpress library PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS onnxpress)
install(TARGETS library EXPORT shared INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS static EXPORT static INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES include/onnxpress.h TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

# The CMake package

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/onnxpress)
list(JOIN modules " " module_names)
configure_file(cmake/onnxpress-config.cmake.in ${generated}/onnxpress-config.cmake @ONLY)
write_basic_package_version_file(${generated}/onnxpress-config-version.cmake
                                 COMPATIBILITY AnyNewerVersion)
install(FILES ${generated}/onnxpress-config.cmake ${generated}/onnxpress-config-version.cmake
        DESTINATION ${package_folder})
foreach(kind shared static)
  install(EXPORT ${kind} FILE onnxpress-${kind}-targets.cmake NAMESPACE onnxpress::
          DESTINATION ${package_folder})
endforeach()

# pkg-config. The static library has a file of its own, since a Requires.private line would make
# users of the shared one install the headers of every dependency.

file(RELATIVE_PATH libdir_to_includedir ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(TRANSFORM system_libraries PREPEND -l OUTPUT_VARIABLE system_flags)
list(JOIN system_flags " " system_flags)
foreach(name onnxpress.pc onnxpress-static.pc)
  configure_file(cmake/${name}.in ${generated}/${name} @ONLY)
  install(FILES ${generated}/${name} DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

# The man page and the completions, which the program prints from its tables of options

function(install_printed name folder)
  add_custom_command(OUTPUT ${generated}/${name}
                     COMMAND onnxpress ${ARGN} > ${generated}/${name}.part
                     COMMAND ${CMAKE_COMMAND} -E rename ${generated}/${name}.part ${generated}/${name}
                     DEPENDS onnxpress VERBATIM)
  add_custom_target(print-${name} ALL DEPENDS ${generated}/${name})
  install(FILES ${generated}/${name} DESTINATION ${folder})
endfunction()

if(NOT CMAKE_CROSSCOMPILING)
  install_printed(onnxpress.1 ${CMAKE_INSTALL_MANDIR}/man1 manual)
  install_printed(onnxpress.bash ${CMAKE_INSTALL_DATADIR}/bash-completion/completions completion bash)
  install_printed(_onnxpress ${CMAKE_INSTALL_DATADIR}/zsh/site-functions completion zsh)
endif()
