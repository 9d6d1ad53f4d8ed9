# Embeds files and compiled shaders in programs with #embed.

# The build runs this file as a script, which writes the header OUTPUT for the file INPUT.
if(CMAKE_SCRIPT_MODE_FILE)
  if(IS_SPIRV)
    file(SIZE ${INPUT} size)
    set(definition "#include <stdint.h>
static const union {
    unsigned char bytes[${size}];
    uint32_t words[${size} / 4];
} ${SYMBOL}_spirv = {{
#embed \"${INPUT}\"
}};
#define ${SYMBOL} (${SYMBOL}_spirv.words)")
  else()
    set(definition "#include <stddef.h>
static const unsigned char ${SYMBOL}[] = {
#embed \"${INPUT}\" suffix(,)
0};
static const size_t ${SYMBOL}_size = sizeof ${SYMBOL} - 1;")
  endif()
  # Older versions of ccache hash included files but not embedded ones, and would reuse a stale
  # object unless the header changes with INPUT.
  file(SHA256 ${INPUT} hash)
  file(WRITE ${OUTPUT} "/* SHA-256 ${hash} */\n${definition}\n")
  return()
endif()

find_program(ZOE_GLSLANG NAMES glslang glslangValidator)

function(zoe_add_embedding_header target symbol input is_spirv)
  set(header_directory ${CMAKE_CURRENT_BINARY_DIR}/${target}.embedded)
  set(header ${header_directory}/${symbol}.h)
  add_custom_command(OUTPUT ${header}
    COMMAND ${CMAKE_COMMAND} -DINPUT=${input} -DSYMBOL=${symbol} -DIS_SPIRV=${is_spirv}
      -DOUTPUT=${header} -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    DEPENDS ${input} ${CMAKE_CURRENT_FUNCTION_LIST_FILE} VERBATIM)
  target_sources(${target} PRIVATE ${header})
  target_include_directories(${target} SYSTEM PRIVATE ${header_directory})
endfunction()

# Lets `target` #include "SYMBOL.h", which defines `static const unsigned char SYMBOL[]` and
# `SYMBOL_size`. A NUL follows the bytes, so text can be used as a string. `file` may be the
# output of a custom command. Call it from the directory that defines `target`.
function(zoe_embed_file target symbol file)
  cmake_path(ABSOLUTE_PATH file)
  zoe_add_embedding_header(${target} ${symbol} ${file} OFF)
endfunction()

# Compiles files of shaders/ to SPIR-V; it needs ZOE_GLSLANG. For scene/sky.frag, `target` can then
# #include "sky_frag.h", which defines `sky_frag` as an array of const uint32_t.
function(zoe_embed_shaders target)
  set(spirv_directory ${CMAKE_CURRENT_BINARY_DIR}/${target}.embedded)
  file(MAKE_DIRECTORY ${spirv_directory})
  foreach(shader ${ARGN})
    cmake_path(ABSOLUTE_PATH shader BASE_DIRECTORY ${PROJECT_SOURCE_DIR}/shaders)
    cmake_path(GET shader FILENAME name)
    cmake_path(GET shader PARENT_PATH source_directory)
    string(MAKE_C_IDENTIFIER ${name} symbol)
    file(GLOB included_files ${source_directory}/*.glsl)
    set(spirv ${spirv_directory}/${name}.spv)
    add_custom_command(OUTPUT ${spirv} COMMAND ${ZOE_GLSLANG} -V --quiet -o ${spirv} ${shader}
      DEPENDS ${shader} ${included_files} VERBATIM)
    zoe_add_embedding_header(${target} ${symbol} ${spirv} ON)
  endforeach()
endfunction()
