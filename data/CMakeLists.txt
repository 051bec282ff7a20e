file(GLOB base_sources CONFIGURE_DEPENDS base/*.c)
add_library(evotrade_base STATIC ${base_sources})
find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)
target_link_libraries(evotrade_base PUBLIC m ${UTF8PROC_LIBRARY})

find_path(CSV_INCLUDE_DIR csv.h REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
find_package(ZLIB REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.c features/*.c reader/*.c)
add_library(evotrade_data STATIC ${sources})
target_include_directories(evotrade_data SYSTEM PRIVATE ${CSV_INCLUDE_DIR})
target_link_libraries(evotrade_data PUBLIC evotrade_base PRIVATE ${CSV_LIBRARY} ZLIB::ZLIB OpenMP::OpenMP_C)
