if(NOT TARGET zoe)
  return()
endif()

zoe_add_test(import LIBRARIES zoe_tool DEPENDS zoe)
zoe_add_test(round_trip DEPENDS zoe)
zoe_add_test(limits DEPENDS zoe)

zoe_add_test_program(exchange_scene LIBRARIES zoe_test_support)
find_program(ZOE_NODE node)
if(ZOE_NODE AND NOT CMAKE_CROSSCOMPILING)
  zoe_add_script_test(readers DEPENDS zoe exchange_scene ENV CMAKE=${CMAKE_COMMAND}
    COMMAND ${ZOE_NODE} ${CMAKE_CURRENT_SOURCE_DIR}/readers_test.mjs)
endif()
