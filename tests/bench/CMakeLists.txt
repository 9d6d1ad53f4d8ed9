set(ZOE_BENCH_PREFIX "" CACHE PATH "An installed copy whose headers the benchmarks compile against")

# zoe_add_benchmark(NAME [GPU] [DISPLAY] [SOURCES files] [LIBRARIES targets] [DEPENDS targets])
# The program NAME_bench, by default from NAME_bench.c, which `./run bench NAME` runs in the
# environment of a test. It links zoe_bench_support.
function(zoe_add_benchmark name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "GPU;DISPLAY" "" "SOURCES;LIBRARIES;DEPENDS")
  zoe_add_test_program(${name}_bench SOURCES ${arg_SOURCES} DEPENDS ${arg_DEPENDS}
    LIBRARIES ${arg_LIBRARIES} zoe_bench_support)
  set(needs)
  if(arg_DISPLAY)
    set(needs "--gpu --display")
  elseif(arg_GPU)
    set(needs --gpu)
  endif()
  set_property(GLOBAL APPEND_STRING PROPERTY ZOE_BENCHMARKS "${name} ${needs}\n")
endfunction()

if(ZOE_BENCH_PREFIX)
  include_directories(BEFORE ${ZOE_BENCH_PREFIX}/include)
endif()
zoe_add_subdirectories(.)

get_property(benchmarks GLOBAL PROPERTY ZOE_BENCHMARKS)
file(WRITE ${PROJECT_BINARY_DIR}/benchmarks.txt "${benchmarks}")
