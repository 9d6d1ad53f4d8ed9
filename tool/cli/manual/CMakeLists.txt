# The manual page and shell completions, written at build time from the commands' own tables.
if(CMAKE_CROSSCOMPILING)
  message(STATUS "zoe: omitting the manual page and completions, which need a native build")
  return()
endif()

add_executable(zoe_describe main.c completions.c page.c)
target_include_directories(zoe_describe PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/../..)
target_link_libraries(zoe_describe PRIVATE zoe_tool)

set(share ${PROJECT_BINARY_DIR}/share)
set(formats man bash zsh fish)
set(paths man/man1/zoe.1 bash-completion/completions/zoe zsh/vendor-completions/_zoe
  fish/vendor_completions.d/zoe.fish)
foreach(format path IN ZIP_LISTS formats paths)
  cmake_path(GET path PARENT_PATH directory)
  file(MAKE_DIRECTORY ${share}/${directory})
  add_custom_command(OUTPUT ${share}/${path} COMMAND zoe_describe ${format} > ${share}/${path}
    DEPENDS zoe_describe)
  install(FILES ${share}/${path} DESTINATION ${CMAKE_INSTALL_DATADIR}/${directory})
endforeach()
list(TRANSFORM paths PREPEND ${share}/)
add_custom_target(zoe_manual ALL DEPENDS ${paths})
