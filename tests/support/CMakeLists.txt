if(TARGET zoe_capture)
  zoe_sources(sources .)
  add_library(zoe_test_support STATIC ${sources})
  target_link_libraries(zoe_test_support PUBLIC zoe_capture PkgConfig::ZOE_CMOCKA)
  # A test that runs the tool lists zoe under DEPENDS, and finds the built one first on PATH.
  target_compile_definitions(zoe_test_support PUBLIC ZOE_TEST_TOOL="zoe")
endif()
