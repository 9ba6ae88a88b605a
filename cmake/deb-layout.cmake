# Moves the files that CPack has staged to where Debian looks for them.

set(share ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}/share)
if(NOT CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()

file(RENAME ${share}/doc/onnxpress/LICENSE ${share}/doc/onnxpress/copyright)
# A cross-compiled build has neither of these.
if(EXISTS ${share}/man)
  file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
  execute_process(COMMAND gzip -9n ${share}/man/man1/onnxpress.1 COMMAND_ERROR_IS_FATAL ANY)
endif()
