if(TARGET zoe_test_support)
  zoe_add_test(aggregator)
  zoe_add_test(windows DEPENDS zoe)
endif()
