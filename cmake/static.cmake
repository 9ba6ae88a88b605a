# libonnxpress.a. Inner functions have plain names such as path_join, and hidden visibility means
# nothing between the members of an archive. So all objects are linked into one, in which the
# hidden symbols are made local.

set(merged ${CMAKE_CURRENT_BINARY_DIR}/static/onnxpress.o)
set(merge ${CMAKE_C_COMPILER} -r -nostdlib)
if(CMAKE_C_COMPILER_TARGET)
  list(APPEND merge --target=${CMAKE_C_COMPILER_TARGET})
endif()
# Distributions build with -flto, and objcopy can only edit machine code.
if(CMAKE_C_FLAGS MATCHES "-flto" OR CMAKE_INTERPROCEDURAL_OPTIMIZATION)
  list(APPEND merge -flto $<$<C_COMPILER_ID:GNU>:-flinker-output=nolto-rel>)
endif()
# Apple's linker makes them local by itself.
if(NOT APPLE)
  set(localize COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${merged})
endif()

file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/static)
add_custom_command(OUTPUT ${merged}
                   COMMAND ${merge} -o ${merged} $<TARGET_OBJECTS:core>
                   ${localize}
                   DEPENDS core $<TARGET_OBJECTS:core>
                   COMMAND_EXPAND_LISTS VERBATIM)

add_library(static STATIC ${merged})
target_link_libraries(static INTERFACE ${dependencies})
# In a folder of its own, so that libonnxpress.* beside the program is always the shared library.
set_target_properties(static PROPERTIES OUTPUT_NAME onnxpress LINKER_LANGUAGE C
                                        ARCHIVE_OUTPUT_DIRECTORY static)
