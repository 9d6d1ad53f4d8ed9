zoe_add_test(codec)
