# Each fuzz_*.c is a program: a fuzzer under OXP_FUZZ, and otherwise one that replays files.
add_library(fuzz_harness OBJECT harness.c)
target_link_libraries(fuzz_harness PRIVATE core)
if(NOT OXP_FUZZ)
  target_sources(fuzz_harness PRIVATE replay.c)
endif()

file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz_*.c)
foreach(source ${fuzz_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE fuzz_harness core $<$<BOOL:${OXP_FUZZ}>:-fsanitize=fuzzer>)
endforeach()
