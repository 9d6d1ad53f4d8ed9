# Reads and builds captures. It is a separate library, since tests use it without the tool.
zoe_sources(sources . trim)
add_library(zoe_capture STATIC ${sources})
target_link_libraries(zoe_capture PUBLIC zoe_internal)
