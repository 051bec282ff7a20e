find_package(SQLite3 REQUIRED)
target_sources(faults_test_in_turn PRIVATE fault.c failing_disk.c failing_memory.c inputs.c)
target_link_libraries(faults_test_in_turn PRIVATE SQLite::SQLite3 PkgConfig::READER)
target_link_options(faults_test_in_turn PRIVATE LINKER:--wrap=calloc,--wrap=realloc,--wrap=json_loads)
