# test_library.py builds these against an installed copy. Here they only meet the compiler's warnings and clang-tidy.
add_library(library_clients OBJECT client.c ${PROJECT_SOURCE_DIR}/app/examples/from_arrays.c)
target_include_directories(library_clients PRIVATE ${PROJECT_SOURCE_DIR}/app/include)
target_link_libraries(library_clients PRIVATE OpenMP::OpenMP_C)
