if(NOT TARGET zoe)
  return()
endif()

zoe_add_test(reader)
zoe_add_test(damage DEPENDS zoe)
if(TARGET zoe_viewer)
  target_compile_definitions(capture_damage_test PRIVATE HAS_VIEWER)
endif()
zoe_add_test(trim DEPENDS zoe)
# Sanitizers inflate the resident memory.
if(NOT ZOE_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  zoe_add_test(memory LIBRARIES zoe::core DEPENDS zoe)
endif()
