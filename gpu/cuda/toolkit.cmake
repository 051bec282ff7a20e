# Enables CUDA with the first toolkit that can compile the kernels. Otherwise sets EVOTRADE_NO_CUDA to the reason.
include(${CMAKE_CURRENT_LIST_DIR}/choose_nvcc.cmake)

if(NOT CMAKE_CUDA_COMPILER)
  list_nvccs(candidates)
  choose_nvcc("${candidates}" ${PROJECT_BINARY_DIR} nvcc EVOTRADE_NO_CUDA)
  if(NOT nvcc)
    set(notice "Building the CPU back end alone: ${EVOTRADE_NO_CUDA}. Delete ${PROJECT_BINARY_DIR} to look again.")
    message(NOTICE "${notice}")
    file(WRITE ${PROJECT_BINARY_DIR}/notice "${notice}\n") # for scripts that hide CMake's output
    return()
  endif()
  set(CMAKE_CUDA_COMPILER ${nvcc} CACHE FILEPATH "The CUDA compiler")
endif()

# Machine code for each generation of GPU that the toolkit knows, and PTX of the newest for later ones.
# The kernels need compute capability 7.0.
if(NOT CMAKE_CUDA_ARCHITECTURES)
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-arch OUTPUT_VARIABLE known)
  string(REGEX MATCHALL "[0-9]+" known "${known}")
  list(SORT known COMPARE NATURAL)
  list(FILTER known INCLUDE REGEX "^(75|[7-9]0|1[0-9]0)$")
  list(POP_BACK known newest)
  list(TRANSFORM known APPEND -real)
  set(CMAKE_CUDA_ARCHITECTURES ${known} ${newest} CACHE STRING "The GPUs to compile for")
endif()

set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CUDA_RUNTIME_LIBRARY Static) # so that the program starts without a driver
enable_language(CUDA)
set(EVOTRADE_HAS_CUDA ON)
