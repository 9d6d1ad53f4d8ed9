if(NOT TARGET zoe_cuda)
  return()
endif()

# The fake has the driver's file name, in a directory that only these tests search.
set(fake_directory ${PROJECT_BINARY_DIR}/lib/fake_cuda)
zoe_add_test_program(fake_cuda PLUGIN LIBRARIES zoe_cuda_headers ${CMAKE_DL_LIBS})
set_target_properties(fake_cuda PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${fake_directory})

foreach(name buffers collector)
  zoe_add_test(${name} SOURCES ${name}_test.c fixture.c
    LIBRARIES zoe::cuda fake_cuda zoe_cuda_headers
    ENV LD_LIBRARY_PATH=${fake_directory} ZOE_CUPTI=${fake_directory}/libcuda.so.1)
endforeach()

zoe_add_test_program(cuda_nvtx_program SOURCES nvtx_program.c LIBRARIES fake_cuda zoe_cuda_headers)
zoe_add_test_program(cuda_own_start_program SOURCES nvtx_program.c
  LIBRARIES fake_cuda zoe_cuda_headers zoe::cuda)
target_compile_definitions(cuda_own_start_program PRIVATE OWN_START)
zoe_add_test(injection LIBRARIES zoe::cuda DEPENDS zoe cuda_nvtx_program cuda_own_start_program)
foreach(optional zoe_inject_cuda cuda_frames)
  if(TARGET ${optional})
    add_dependencies(cuda_injection_test ${optional})
  endif()
endforeach()
