cmake_minimum_required(VERSION 3.16)
# The only place for the version: the program, the wheel and the .deb take it from here.
project(onnxpress VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Turns a trained model into small, fast, verified ONNX files")

option(OXP_TESTS "Build the unit tests (needs cmocka)" OFF)
option(OXP_WERROR "Treat warnings as errors" OFF)
option(OXP_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(OXP_SANITIZE_THREADS "Build with ThreadSanitizer" OFF)
option(OXP_FUZZ "Build the libFuzzer targets (needs Clang and OXP_SANITIZE)" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64 OXP_VERSION_TEXT="${PROJECT_VERSION}")
# Fused multiply-adds round differently, and files must be the same from every build.
add_compile_options(-ffp-contract=off -Wall -Wextra -Wpedantic -Wshadow -Wvla -Wstrict-prototypes
                    -Wmissing-prototypes -Wno-missing-field-initializers)
if(OXP_WERROR)
  add_compile_options(-Werror)
endif()
if(OXP_SANITIZE)
  add_compile_definitions(OXP_SANITIZED)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
  # ASan follows ONNX Runtime's C++ exceptions only if the C++ library is there from the start.
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    add_link_options(LINKER:--push-state,--no-as-needed,-l:libstdc++.so.6,--pop-state)
  endif()
endif()
if(OXP_SANITIZE_THREADS)
  add_compile_options(-fsanitize=thread -g1)
  add_link_options(-fsanitize=thread)
endif()
if(OXP_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link -gline-tables-only)
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
set(modules json-c libcurl libcrypto libutf8proc libpcre2-32 libpcre2-8 zlib sndfile libmpg123 soxr
            libjpeg libpng)
pkg_check_modules(onnxpress_dependencies REQUIRED IMPORTED_TARGET ${modules})
set(system_libraries ${CMAKE_DL_LIBS} m)
if(APPLE)
  list(APPEND system_libraries iconv)
endif()
set(dependencies PkgConfig::onnxpress_dependencies Threads::Threads ${system_libraries})

# The program and the library share these objects; unit tests reach inside them.
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/*.c)
list(FILTER core_sources EXCLUDE REGEX "/src/cli/[^/]*$")
add_library(core OBJECT ${core_sources})
target_include_directories(core PUBLIC src include)
target_link_libraries(core PUBLIC ${dependencies})
if(OXP_SANITIZE)
  # Instrumented code compiles much faster at this level.
  target_compile_options(core PRIVATE -O1)
endif()

add_library(library SHARED)
target_link_libraries(library PRIVATE core)
set_target_properties(library PROPERTIES OUTPUT_NAME onnxpress)

# The program carries the library's code, but is compiled against the public header alone.
file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
add_library(cli OBJECT ${cli_sources})
target_include_directories(cli PRIVATE include)
add_executable(onnxpress $<TARGET_OBJECTS:cli> $<TARGET_OBJECTS:core>)
target_link_libraries(onnxpress PRIVATE ${dependencies})

if(SKBUILD)
  include(cmake/wheel.cmake)
elseif(NOT OXP_SANITIZE)
  include(cmake/static.cmake)
  include(cmake/install.cmake)
  include(cmake/deb.cmake)
endif()

if(OXP_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    add_subdirectory(tests/faults)
  endif()
endif()
if(OXP_TESTS OR OXP_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
