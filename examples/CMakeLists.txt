# Builds classify.c against an installed onnxpress:
#
#     cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build-examples

cmake_minimum_required(VERSION 3.16...3.25)
project(onnxpress-examples LANGUAGES C CXX)

option(AS_CXX "Compile the example as C++" OFF)
option(STATIC "Link libonnxpress statically" OFF)

add_executable(classify classify.c)
if(AS_CXX)
  set_source_files_properties(classify.c PROPERTIES LANGUAGE CXX)
endif()

if(STATIC)
  find_package(onnxpress 0.1 REQUIRED COMPONENTS static)
  target_link_libraries(classify PRIVATE onnxpress::static)
else()
  find_package(onnxpress 0.1 REQUIRED)
  target_link_libraries(classify PRIVATE onnxpress::onnxpress)
endif()
