pkg_check_modules(SAMPLE_EGL IMPORTED_TARGET egl)
if(NOT (SAMPLE_EGL_FOUND AND TARGET sample_controls AND TARGET zoe::opengl))
  message(STATUS "zoe: leaving out opengl_frames, which needs GLFW, EGL, glad and the overlay")
  return()
endif()

# The sample's own loader. Any other loader works too.
set(glad ${CMAKE_CURRENT_BINARY_DIR}/glad)
add_custom_command(OUTPUT ${glad}/src/gl.c ${glad}/include/glad/gl.h
  COMMAND ${ZOE_GLAD} --reproducible --quiet --api gl:core=3.3 --extensions= --out-path ${glad} c
  VERBATIM)
set_source_files_properties(${glad}/src/gl.c PROPERTIES COMPILE_OPTIONS -w)

add_executable(opengl_frames main.c scene.c screen.c ${glad}/src/gl.c ${glad}/include/glad/gl.h)
target_include_directories(opengl_frames SYSTEM PRIVATE ${glad}/include)
target_compile_definitions(opengl_frames PRIVATE GLFW_INCLUDE_NONE)
target_link_libraries(opengl_frames PRIVATE zoe::opengl sample_controls PkgConfig::SAMPLE_EGL)
foreach(shader screen.vert aurora.frag hills.frag bird.vert bird.frag)
  string(MAKE_C_IDENTIFIER ${shader} symbol)
  zoe_embed_file(opengl_frames ${symbol} ${PROJECT_SOURCE_DIR}/shaders/opengl_scene/${shader})
endforeach()
