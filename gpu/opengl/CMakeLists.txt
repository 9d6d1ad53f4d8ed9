find_program(ZOE_GLAD glad)
if(NOT ZOE_GLAD)
  message(STATUS "zoe: leaving out OpenGL, which needs glad 2 (Debian: python3-glad)")
  return()
endif()

# A table of functions for each context, with symbols that cannot collide with the program's glad.
set(glad ${CMAKE_CURRENT_BINARY_DIR}/glad)
set(extensions GL_ARB_timer_query GL_ARB_query_buffer_object GL_AMD_query_buffer_object
  GL_EXT_disjoint_timer_query GL_EXT_sRGB_write_control GL_ARB_clip_control GL_EXT_clip_control
  GL_ARB_viewport_array GL_ARB_draw_buffers_blend GL_OES_draw_buffers_indexed
  GL_ARB_transform_feedback2 GL_EXT_depth_bounds_test GL_EXT_clip_cull_distance
  GL_ARB_pipeline_statistics_query GL_ARB_program_interface_query)
list(JOIN extensions , extensions)
add_custom_command(OUTPUT ${glad}/src/gl.c ${glad}/include/glad/gl.h
  COMMAND ${ZOE_GLAD} --reproducible --quiet --merge --api gl:compatibility=4.6,gles2=3.2
    --extensions ${extensions} --out-path ${glad} c --mx
  VERBATIM)
file(MAKE_DIRECTORY ${glad}/include)
zoe_add_internal(zoe_glad ${glad}/src/gl.c names.c table.c)
set_source_files_properties(${glad}/src/gl.c PROPERTIES COMPILE_OPTIONS -w)
target_include_directories(zoe_glad SYSTEM PUBLIC ${glad}/include)
foreach(function GLContext GLContextUserPtr GLES2Context GLES2ContextUserPtr)
  target_compile_definitions(zoe_glad PRIVATE gladLoad${function}=zoe_gladLoad${function})
endforeach()
set_source_files_properties(names.c table.c PROPERTIES OBJECT_DEPENDS ${glad}/include/glad/gl.h)

# Lets `target` use gpu/opengl/table.h.
function(zoe_use_glad target)
  target_sources(${target} PRIVATE $<TARGET_OBJECTS:zoe_glad>)
  target_include_directories(${target} SYSTEM PRIVATE
    $<TARGET_PROPERTY:zoe_glad,INTERFACE_INCLUDE_DIRECTORIES>)
  add_dependencies(${target} zoe_glad)
endfunction()

zoe_add_library(opengl collector.c collisions.c host.c timer.c zones.c)
zoe_use_glad(zoe_opengl)
target_link_libraries(zoe_opengl PUBLIC zoe::core)
