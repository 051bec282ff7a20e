find_path(JANSSON_INCLUDE_DIR jansson.h REQUIRED)
find_library(JANSSON_LIBRARY jansson REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/cli/main.c ${CMAKE_CURRENT_SOURCE_DIR}/cli/mpi.c)
list(FILTER sources EXCLUDE REGEX "/app/cli/manual/")
add_library(evotrade_app STATIC ${sources})
target_include_directories(evotrade_app SYSTEM PUBLIC ${JANSSON_INCLUDE_DIR})
target_compile_definitions(evotrade_app PRIVATE EVOTRADE_VERSION="${PROJECT_VERSION}")
target_link_libraries(evotrade_app PUBLIC evotrade_data evotrade_gpu evotrade_storage ${JANSSON_LIBRARY} Threads::Threads)
include(formats/export/sources.cmake)
include(formats/report/sources.cmake)

add_executable(evotrade cli/main.c)
target_link_libraries(evotrade PRIVATE evotrade_app)
set_target_properties(evotrade PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(EVOTRADE_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS C)
endif()
if(MPI_C_FOUND)
  # mpi.c defines all that the library's cli/alone.c does, so the linker leaves that out.
  add_executable(evotrade-mpi cli/main.c cli/mpi.c)
  target_compile_definitions(evotrade-mpi PRIVATE _GNU_SOURCE) # for the set of cores
  target_link_libraries(evotrade-mpi PRIVATE evotrade_app MPI::MPI_C)
  set_target_properties(evotrade-mpi PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()

include(build/install.cmake)
