if(TARGET zoe AND TARGET zoe::overlay AND TARGET zoe::probes)
  zoe_add_test_program(callbacks_program LIBRARIES zoe::overlay zoe::probes zoe::core)
  zoe_add_script_test(callbacks DEPENDS zoe callbacks_program)
endif()
