zoe_add_test(histogram)
