# An installed zoe finds the installed layer, also after a move and beside the user's own layers.
. "$TEST_SOURCE_DIR/tests/environment/checks.sh"

cmake -DCMAKE_INSTALL_PREFIX="$PWD/first" -P "$TEST_BUILD_DIR/inject/vulkan/cmake_install.cmake"
mkdir first/bin
cp "$TEST_BIN_DIR/zoe" first/bin
cp -P "$TEST_LIB_DIR"/libzoe{,-overlay}.so* first/lib
mv first "moved copy"

export VK_LAYER_PATH=/usr/share/vulkan/explicit_layer.d VK_LOADER_DEBUG=layer
expect_status 0 "moved copy/bin/zoe" record -o run.zoe -- vulkan_uninstrumented_program
expect_in stderr "moved copy/lib/zoe/vulkan/../../libzoe-inject-vulkan.so"
expect_status 0 zoe report run.zoe --json
expect_equal "$(jq '.zones[] | select(.name == "render pass") | .count' stdout)" 2
