zoe_add_test(containers)
