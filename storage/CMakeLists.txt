find_package(SQLite3 3.37 REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.c)

function(add_storage target blank)
  embed(${target} FORMAT_1_SQL sql/format-1.sql)
  embed(${target} FORMAT_2_SQL sql/format-2.sql)
  embed(${target} FORMAT_2_VERDICTS_SQL sql/format-2-verdicts.sql)
  embed(${target} FORMAT_3_SQL sql/format-3.sql)
  embed(${target} CONVERT_FORMAT_1_SQL sql/convert-format-1.sql)
  embed(${target} STATEMENTS_SQL sql/statements.sql)
  embed(${target} BLANK_DATABASE ${blank})
  target_sources(${target} PRIVATE ${sources})
  target_compile_definitions(${target} PRIVATE _GNU_SOURCE) # for open file description locks
  target_link_libraries(${target} PUBLIC evotrade_base PRIVATE SQLite::SQLite3)
endfunction()

# A build for another processor cannot run write_blank, so it does without.
set(no_blank ${CMAKE_CURRENT_BINARY_DIR}/none.db)
file(CONFIGURE OUTPUT ${no_blank} CONTENT "")
set(blank ${no_blank})
if(NOT CMAKE_CROSSCOMPILING)
  set(blank ${CMAKE_CURRENT_BINARY_DIR}/blank.db)
  add_executable(write_blank blank/write_blank.c)
  add_storage(write_blank ${no_blank})
  add_custom_command(OUTPUT ${blank} COMMAND write_blank ${blank} DEPENDS write_blank VERBATIM)
endif()

add_library(evotrade_storage STATIC)
add_storage(evotrade_storage ${blank})
