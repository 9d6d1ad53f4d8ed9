if(TARGET zoe_manual)
  zoe_add_script_test(manual DEPENDS zoe_manual zoe)
endif()

if(ZOE_SHARED AND TARGET zoe AND TARGET zoe_vulkan AND TARGET zoe_overlay)
  zoe_add_script_test(install)
  zoe_add_script_test(runpath)
  zoe_add_script_test(deb DISPLAY)
  zoe_add_script_test(tarball DISPLAY)
  zoe_add_script_test(subdirectory)
  zoe_add_script_test(fetch_static)
  # Installing writes a manifest into the build directory.
  set_tests_properties(packages.install packages.runpath packages.deb packages.tarball
    PROPERTIES RESOURCE_LOCK install)
endif()
