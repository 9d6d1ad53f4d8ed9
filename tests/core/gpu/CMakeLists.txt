zoe_add_test(clock SOURCES clock_test.c fake_clock.c LIBRARIES zoe::core)
zoe_add_test(spans SOURCES spans_test.c fake_clock.c LIBRARIES zoe::core)
zoe_add_test(rows SOURCES rows_test.c fake_clock.c LIBRARIES zoe::core)
zoe_add_test(windows LIBRARIES zoe::core)
