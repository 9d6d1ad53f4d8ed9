if(TARGET zoe)
  zoe_add_benchmark(exchange SOURCES exchange_bench.c workload.c LIBRARIES zoe_capture DEPENDS zoe)
  zoe_add_benchmark(exchange_shapes SOURCES exchange_shapes_bench.c ../report/shapes.c
    LIBRARIES zoe::core zoe_capture DEPENDS zoe)
  zoe_add_benchmark(trim SOURCES trim_bench.c workload.c LIBRARIES zoe_capture DEPENDS zoe)
endif()
