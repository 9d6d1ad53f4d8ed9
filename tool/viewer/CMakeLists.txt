# zoe view and the HTML export. The page is bundled by esbuild and embedded, so npm is not needed.
find_program(ZOE_ESBUILD esbuild)
pkg_check_modules(ZOE_HTTP IMPORTED_TARGET GLOBAL libmicrohttpd)
if(NOT ZOE_ESBUILD OR NOT ZOE_HTTP_FOUND)
  message(STATUS "Leaving out zoe view and the HTML export: they need esbuild and libmicrohttpd-dev")
  target_sources(zoe_tool PRIVATE export/unavailable.c)
  return()
endif()

file(GLOB_RECURSE page_sources CONFIGURE_DEPENDS page/*.ts page/*.css)
set(bundle ${CMAKE_CURRENT_BINARY_DIR}/page)
add_custom_command(OUTPUT ${bundle}/main.js ${bundle}/style.css
  COMMAND ${ZOE_ESBUILD} main.ts style.css --bundle --minify --target=es2022 --log-level=warning
    --outdir=${bundle}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/page
  DEPENDS ${page_sources} VERBATIM)

zoe_sources(sources export queries server)
list(FILTER sources EXCLUDE REGEX /unavailable.c$)
zoe_add_internal(zoe_viewer ${sources})
zoe_embed_file(zoe_viewer viewer_script ${bundle}/main.js)
zoe_embed_file(zoe_viewer viewer_style ${bundle}/style.css)
target_link_libraries(zoe_viewer PRIVATE PkgConfig::ZOE_HTTP PkgConfig::ZOE_TOOL_LIBRARIES)

target_sources(zoe_tool PRIVATE $<TARGET_OBJECTS:zoe_viewer>)
target_link_libraries(zoe_tool PUBLIC PkgConfig::ZOE_HTTP)
zoe_add_command(view)
