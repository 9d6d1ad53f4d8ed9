# It runs before a sanitizer is initialized, so the compiler must add no calls of strlen or memset.
zoe_add_internal(zoe_elf module.c)
set_target_properties(zoe_elf PROPERTIES EXCLUDE_FROM_ALL ON)
target_compile_options(zoe_elf PUBLIC -fno-sanitize=all -fno-builtin -ffunction-sections)
target_link_options(zoe_elf INTERFACE LINKER:--gc-sections)
