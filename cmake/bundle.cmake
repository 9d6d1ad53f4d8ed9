# Gives a staged tarball a copy of each library that it needs, apart from the C library, with that
# library's licence. CPack runs it; any other caller sets `root` and `architecture`.
if(CPACK_GENERATOR STREQUAL TGZ)
  set(root ${CPACK_TEMPORARY_INSTALL_DIRECTORY})
  set(architecture ${CPACK_ZOE_LIBRARY_ARCHITECTURE})
elseif(CPACK_GENERATOR)
  return()
endif()
cmake_policy(VERSION 4.4)
find_program(patchelf patchelf)
if(NOT patchelf)
  message(FATAL_ERROR "The tarball needs patchelf. Install it, or run: cpack -G DEB")
endif()

set(bundled ${root}/lib/zoe/bundled)
set(licenses ${root}/share/doc/zoe/bundled)

# The system's copy of a library comes first: a profiled program or its GPU driver may need that
# very version, and a process can hold only one.
function(fall_back_on_bundle file)
  cmake_path(GET file PARENT_PATH directory)
  file(RELATIVE_PATH to_own ${directory} ${root}/lib)
  file(RELATIVE_PATH to_bundled ${directory} ${bundled})
  set(system /usr/lib/${architecture}:/usr/lib64:/usr/lib)
  if(file MATCHES "/libzoe-tracy[^/]*$")
    set(to_own .:$ORIGIN/..) # it is also loaded through links in a directory below
  endif()
  if(file MATCHES "/libzoe-(probes|inject-malloc)[^/]*$")
    set(to_own .:$ORIGIN/..) # it is preloaded through links in lib/zoe
    string(APPEND to_bundled :$ORIGIN/bundled)
  endif()
  execute_process(COMMAND_ERROR_IS_FATAL ANY
    COMMAND ${patchelf} --set-rpath $ORIGIN/${to_own}:${system}:$ORIGIN/${to_bundled} ${file})
endfunction()

function(copy_license library)
  cmake_path(GET library FILENAME name)
  execute_process(COMMAND dpkg-query --search */${architecture}/${name}
    OUTPUT_VARIABLE owner ERROR_QUIET)
  if(NOT owner MATCHES "^([^:]+):[^:]+")
    message(WARNING "No Debian package owns ${library}, so add its licence before you share this.")
    return()
  endif()
  file(COPY_FILE /usr/share/doc/${CMAKE_MATCH_1}/copyright ${licenses}/${name}.copyright)
  execute_process(OUTPUT_VARIABLE source
    COMMAND dpkg-query --show "--showformat=\${source:Package} \${source:Version}" ${CMAKE_MATCH_0})
  file(APPEND ${licenses}/sources.txt "${name} is built from the source package ${source}\n")
endfunction()

file(GLOB_RECURSE candidates ${root}/bin/* ${root}/lib/*.so*)
set(binaries)
foreach(file ${candidates})
  # 64-bit ELF files. The stub for 32-bit processes needs no library.
  file(READ ${file} magic LIMIT 5 HEX)
  if(magic STREQUAL 7f454c4602 AND NOT IS_SYMLINK ${file})
    list(APPEND binaries ${file})
  endif()
endforeach()

file(GET_RUNTIME_DEPENDENCIES LIBRARIES ${binaries} RESOLVED_DEPENDENCIES_VAR needed
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|resolv)\\.so" "^libzoe")
file(MAKE_DIRECTORY ${bundled} ${licenses})
foreach(library ${needed})
  cmake_path(GET library FILENAME name)
  file(COPY_FILE ${library} ${bundled}/${name})
  list(APPEND binaries ${bundled}/${name})
  copy_license(${library})
endforeach()
# The copyright files refer to these for their full texts.
file(GLOB texts /usr/share/common-licenses/*GPL-[23]* /usr/share/common-licenses/Apache*)
file(COPY ${texts} DESTINATION ${licenses})

foreach(file ${binaries})
  fall_back_on_bundle(${file})
endforeach()
