# Each fuzz_NAME.c is a libFuzzer target, which the script `run` builds and runs.
file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz_*.c)
foreach(source ${fuzz_sources})
  get_filename_component(name ${source} NAME_WE)
  if(EVOTRADE_FUZZ)
    add_executable(${name} ${source})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    # Compiled all the same, so that it keeps up with the code it calls.
    add_library(${name} OBJECT ${source})
  endif()
  target_link_libraries(${name} PRIVATE evotrade_app)
endforeach()
