if(NOT TARGET zoe_tool)
  return()
endif()

zoe_add_test(encoding LIBRARIES zoe_tool)
zoe_add_test(units LIBRARIES zoe_tool)

find_program(ZOE_NODE node)
if(ZOE_NODE AND NOT CMAKE_CROSSCOMPILING)
  zoe_add_script_test(page_units
    COMMAND ${ZOE_NODE} ${CMAKE_CURRENT_SOURCE_DIR}/page_units_test.mjs)
endif()
