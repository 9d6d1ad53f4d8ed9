if(NOT TARGET zoe)
  return()
endif()

add_library(report_test_support STATIC command_output.c game.c)
zoe_prepare_test_target(report_test_support DEPENDS zoe)
target_link_libraries(report_test_support PUBLIC zoe_test_support zoe_tool)

foreach(name causes naive names self_times output diff noise text)
  zoe_add_test(${name} LIBRARIES report_test_support)
endforeach()
zoe_add_test(live_totals LIBRARIES zoe_tool zoe::core)

# The counts do not depend on the build, so a few pairs are enough for a sanitizer.
if(ZOE_SANITIZE)
  target_compile_definitions(report_noise_test PRIVATE PAIR_COUNT=5)
else()
  target_compile_definitions(report_noise_test PRIVATE PAIR_COUNT=100)
endif()

if(TARGET record_target)
  zoe_add_script_test(threads DEPENDS zoe record_target)
endif()
