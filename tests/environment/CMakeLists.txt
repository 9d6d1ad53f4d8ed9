# Shells load it too, so it is built without sanitizers.
set_directory_properties(PROPERTIES LINK_OPTIONS LINKER:--enable-new-dtags)
zoe_add_test_program(retain_drivers PLUGIN LIBRARIES ${CMAKE_DL_LIBS})
target_compile_options(retain_drivers PRIVATE -fno-sanitize=all)
