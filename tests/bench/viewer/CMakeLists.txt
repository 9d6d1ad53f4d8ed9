if(TARGET zoe_viewer)
  zoe_add_test_program(watched_program SOURCES ../../tool/viewer/viewer_program.c LIBRARIES zoe::core)
  foreach(name viewer viewer_shapes)
    zoe_add_benchmark(${name} SOURCES ${name}_bench.c shapes.c measure.c LIBRARIES zoe_capture
      DEPENDS zoe watched_program)
  endforeach()
endif()
