zoe_add_test(system)
