pkg_check_modules(TEST_VULKAN IMPORTED_TARGET GLOBAL vulkan)
if(NOT (TARGET zoe::vulkan AND TEST_VULKAN_FOUND))
  message(STATUS "zoe: leaving out the Vulkan tests, which need zoe::vulkan and the Vulkan loader")
  return()
endif()

zoe_add_internal(vulkan_fixture fixture.c)
target_link_libraries(vulkan_fixture PRIVATE zoe_vulkan_tracker)
zoe_add_internal(vulkan_fake_driver fake_device.c fake_queue.c)
target_link_libraries(vulkan_fake_driver PRIVATE zoe_vulkan_tracker)
target_compile_options(vulkan_fake_driver PRIVATE -Wno-unused-parameter)
set(fake vulkan_fixture vulkan_fake_driver)
set(simulation simulation.c ../../core/gpu/fake_clock.c)

zoe_add_test(clock SOURCES clock_test.c ${simulation} LIBRARIES ${fake} zoe::vulkan)
zoe_add_test(queues SOURCES queues_test.c ${simulation} LIBRARIES ${fake} zoe::vulkan)
zoe_add_test(extensions SOURCES extensions_test.c ${simulation} LIBRARIES ${fake} zoe::vulkan)
target_compile_definitions(vulkan_extensions_test PRIVATE
  VULKAN_CORE_HEADER="${ZOE_VULKAN_INCLUDE_DIR}/vulkan/vulkan_core.h")
zoe_add_test(failure SOURCES failure_test.c ${simulation}
  LIBRARIES ${fake} zoe_vulkan_tracker zoe::core)
target_link_options(vulkan_failure_test PRIVATE
  LINKER:--wrap=zoe_allocate,--wrap=zoe_allocate_zeroed,--wrap=zoe_reallocate)
set_target_properties(vulkan_failure_test PROPERTIES C_VISIBILITY_PRESET default)

zoe_add_test(fake_usage SOURCES usage_test.c LIBRARIES ${fake} zoe::vulkan)
target_compile_definitions(vulkan_fake_usage_test PRIVATE DISCARDING_FRAMES=10000)
zoe_add_test(usage GPU SOURCES usage_test.c real_driver.c
  LIBRARIES vulkan_fixture zoe::vulkan PkgConfig::TEST_VULKAN)
target_compile_definitions(vulkan_usage_test PRIVATE DISCARDING_FRAMES=100)

if(NOT TARGET vulkan_frames)
  return()
endif()
zoe_add_test(sample GPU DEPENDS vulkan_frames zoe)

# Gives a target a real driver and the sample's scene.
function(add_workload target)
  set(sample ${PROJECT_SOURCE_DIR}/samples)
  target_sources(${target} PRIVATE fixture.c real_driver.c workload.c ${sample}/support/options.c
    ${sample}/vulkan_frames/device.c ${sample}/vulkan_frames/pipelines.c
    ${sample}/vulkan_frames/scene.c)
  target_include_directories(${target} PRIVATE ${sample}/support)
  target_link_libraries(${target} PRIVATE PkgConfig::TEST_VULKAN PkgConfig::SAMPLE_GLFW)
  zoe_embed_shaders(${target} scene/screen.vert scene/sky.frag scene/landscape.frag
    scene/fireflies.comp scene/firefly.vert scene/bird.vert scene/sprite.frag)
endfunction()

zoe_add_test(timing GPU LIBRARIES zoe::vulkan)
add_workload(vulkan_timing_test)

pkg_check_modules(TEST_LAYER_X11 IMPORTED_TARGET x11)
if(TARGET zoe_inject_vulkan AND TEST_LAYER_X11_FOUND)
  foreach(program uninstrumented_program windows_program)
    zoe_add_test_program(vulkan_${program} SOURCES ${program}.c)
    add_workload(vulkan_${program})
    target_compile_definitions(vulkan_${program} PRIVATE ZOE_DISABLE)
  endforeach()
  target_sources(vulkan_windows_program PRIVATE ${PROJECT_SOURCE_DIR}/samples/vulkan_frames/screen.c)
  foreach(position above below)
    zoe_add_test_program(layer_${position} PLUGIN SOURCES adjacent_layer.c)
    target_compile_definitions(layer_${position} PRIVATE ABOVE=$<STREQUAL:${position},above>)
    target_include_directories(layer_${position} SYSTEM PRIVATE ${ZOE_VULKAN_INCLUDE_DIR})
    file(GENERATE OUTPUT ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/layer_${position}/layer.json CONTENT
      "{\"file_format_version\": \"1.1.2\", \"layer\": {\"name\": \"VK_LAYER_ZOE_${position}\",
        \"type\": \"GLOBAL\", \"library_path\": \"$<TARGET_FILE:layer_${position}>\",
        \"api_version\": \"1.3.0\", \"implementation_version\": \"1\", \"description\": \"\"}}")
  endforeach()
  zoe_add_test(layer DISPLAY SOURCES layer_test.c ../../inject/preload/recorded.c ../../inject/preload/screenshot.c
    LIBRARIES PkgConfig::TEST_LAYER_X11
    DEPENDS zoe zoe_inject_vulkan vulkan_uninstrumented_program vulkan_windows_program vulkan_frames
      layer_above layer_below)
  zoe_add_script_test(installed GPU DEPENDS zoe zoe_inject_vulkan vulkan_uninstrumented_program)
  add_dependencies(vulkan_sample_test zoe_inject_vulkan)
endif()
