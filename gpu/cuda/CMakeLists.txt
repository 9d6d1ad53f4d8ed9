option(ZOE_CUDA "Build the CUDA collector, if the toolkit's headers are found" ON)
if(NOT ZOE_CUDA)
  return()
endif()

# Only headers are needed: the libraries are loaded at run time.
set(toolkits ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_HOME ENV CUDA_PATH)
set(include_directories)
foreach(header cuda.h cupti_activity.h nvtx3/nvToolsExt.h)
  string(MAKE_C_IDENTIFIER ${header} name)
  find_path(ZOE_DIRECTORY_OF_${name} ${header} HINTS ${toolkits} PATHS /usr/local/cuda /opt/cuda
    PATH_SUFFIXES include extras/CUPTI/include)
  mark_as_advanced(ZOE_DIRECTORY_OF_${name})
  if(NOT ZOE_DIRECTORY_OF_${name})
    message(STATUS "zoe: leaving out CUDA, which needs the toolkit's ${header} (set CUDA_HOME)")
    return()
  endif()
  list(APPEND include_directories ${ZOE_DIRECTORY_OF_${name}})
endforeach()
file(STRINGS ${ZOE_DIRECTORY_OF_cuda_h}/cuda.h version REGEX "^#define CUDA_VERSION 1[23][0-9][0-9][0-9]")
if(NOT version)
  message(STATUS "zoe: leaving out CUDA, which needs toolkit 12 or 13 (set CUDA_HOME)")
  return()
endif()
add_library(zoe_cuda_headers INTERFACE IMPORTED GLOBAL)
target_include_directories(zoe_cuda_headers INTERFACE ${include_directories})

zoe_sources(sources .)
zoe_add_library(cuda ${sources})
target_link_libraries(zoe_cuda PUBLIC zoe::core PRIVATE $<BUILD_INTERFACE:zoe_cuda_headers>)

# zoe_add_kernels(TARGET FILE.cu) compiles a file with nvcc, and links it and the CUDA runtime.
# Only samples and tests have kernels, so the project does not enable CMake's CUDA language.
find_program(ZOE_NVCC nvcc HINTS ${ZOE_DIRECTORY_OF_cuda_h}/../bin)
find_library(ZOE_CUDART cudart_static HINTS ${ZOE_DIRECTORY_OF_cuda_h}/.. PATH_SUFFIXES lib64 lib)
mark_as_advanced(ZOE_NVCC ZOE_CUDART)
if(ZOE_NVCC AND ZOE_CUDART AND NOT CMAKE_CROSSCOMPILING)
  function(zoe_add_kernels target file)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${target}_kernels.o)
    add_custom_command(OUTPUT ${object} DEPENDS ${file} DEPFILE ${object}.d VERBATIM
      COMMAND ${ZOE_NVCC} -O2 -Wno-deprecated-gpu-targets -Xcompiler -fPIC -MD -MF ${object}.d
        -I${PROJECT_SOURCE_DIR} -I${PROJECT_SOURCE_DIR}/include
        -c ${CMAKE_CURRENT_SOURCE_DIR}/${file} -o ${object})
    target_sources(${target} PRIVATE ${object})
    target_link_libraries(${target} PRIVATE
      zoe_cuda_headers ${ZOE_CUDART} stdc++ rt Threads::Threads ${CMAKE_DL_LIBS})
  endfunction()
else()
  message(STATUS "zoe: leaving out cuda_frames and the CUDA hardware tests, which need nvcc")
endif()
