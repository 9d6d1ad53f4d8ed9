if(NOT TARGET zoe)
  return()
endif()

zoe_add_test(values LIBRARIES zoe_tool)
zoe_add_test(output LIBRARIES zoe_tool)
zoe_add_script_test(commands DEPENDS zoe)
