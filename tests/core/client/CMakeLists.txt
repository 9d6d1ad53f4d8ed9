foreach(name zones records load lifecycle stats flight)
  zoe_add_test(${name} SOURCES ${name}_test.c helpers.c LIBRARIES zoe::core)
endforeach()
# It slows down zstd, which the shared library hides.
zoe_add_test(stall_timeout SOURCES stall_timeout_test.c helpers.c $<TARGET_OBJECTS:zoe_core>)
target_link_options(client_stall_timeout_test PRIVATE LINKER:--wrap=ZSTD_compress2)
zoe_add_test(codec)
zoe_add_test(recovery)

zoe_add_test_program(lifetime_program LIBRARIES zoe::core)
zoe_add_test_program(unstable_counter PLUGIN)
if(NOT CMAKE_CROSSCOMPILING)
  zoe_add_test(programs DEPENDS lifetime_program unstable_counter zoe LIBRARIES zoe::core
    SOURCES programs_test.c helpers.c)
endif()
