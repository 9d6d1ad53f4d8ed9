# `cpack` makes a Debian package and a tarball that runs from any directory.
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME zoetrope)
set(CPACK_PACKAGE_VENDOR "The Zoetrope contributors")
set(CPACK_PACKAGE_CONTACT ${CPACK_PACKAGE_VENDOR})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "CPU and GPU frame profiler for games and engines")
set(CPACK_PACKAGE_DESCRIPTION "Zoetrope shows which frames were slow, whether the CPU or the GPU was the
cause, and what inside them grew. This package has the zoe command, the
libraries and their headers.")
set(CPACK_PACKAGE_FILE_NAME zoetrope-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/bundle.cmake)
set(CPACK_ZOE_LIBRARY_ARCHITECTURE ${CMAKE_LIBRARY_ARCHITECTURE})
include(CPack)
