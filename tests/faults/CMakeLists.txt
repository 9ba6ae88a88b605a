# The program once more, with faults.c between it and the system.
set(wrapped malloc calloc realloc aligned_alloc strdup mmap64 pthread_create open64 pread64 pwrite64
            fallocate64 ftruncate64 fsync close mkdir rmdir rename symlink unlink remove)
list(TRANSFORM wrapped PREPEND LINKER:--wrap=)

add_executable(onnxpress_faulty faults.c separate_arena.c $<TARGET_OBJECTS:cli>
               "$<FILTER:$<TARGET_OBJECTS:core>,EXCLUDE,/base/arena[.]c[.]o$>")
target_include_directories(onnxpress_faulty PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(onnxpress_faulty PRIVATE ${dependencies})
target_link_options(onnxpress_faulty PRIVATE ${wrapped})

add_executable(endurance endurance.c)
target_link_libraries(endurance PRIVATE core)
