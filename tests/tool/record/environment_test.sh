# What the launcher puts into a program's environment, from an installation that has been moved.
. "$TEST_SOURCE_DIR/tests/environment/checks.sh"

# install_to DIRECTORY: zoe, beside libraries that do nothing.
install_to() {
    mkdir -p "$1/bin" "$1/lib/zoe/vulkan"
    cp "$TEST_BIN_DIR/zoe" "$1/bin"
    for name in inject-opengl inject-cuda inject-malloc probes; do
        cp "$TEST_LIB_DIR/librecord_plugin.so" "$1/lib/libzoe-$name.so"
    done
    touch "$1/lib/zoe/vulkan/VK_LAYER_ZOE_profiler.json"
}

# expect_line TEXT
expect_line() {
    grep -qxF -- "$1" stdout || fail "there is no line '$1' in: $(cat stdout)"
}

unset LD_PRELOAD LD_LIBRARY_PATH VK_LAYER_PATH VK_ADD_LAYER_PATH VK_INSTANCE_LAYERS
unset CUDA_INJECTION64_PATH NVTX_INJECTION64_PATH
install_to moved
ln -s moved/bin/zoe linked
lib=$(realpath moved/lib)
user_library=$TEST_LIB_DIR/librecord_plugin.so

expect_status 0 ./linked run env
expect_line "LD_PRELOAD=$lib/libzoe-inject-opengl.so"
expect_line "VK_ADD_LAYER_PATH=$lib/zoe/vulkan"
expect_line "VK_INSTANCE_LAYERS=VK_LAYER_ZOE_profiler"
expect_line "CUDA_INJECTION64_PATH=$lib/libzoe-inject-cuda.so"
expect_line "NVTX_INJECTION64_PATH=$lib/libzoe-inject-cuda.so"

# Starting through the launcher twice adds nothing twice.
mv stdout once
expect_status 0 ./linked run ./linked run env
diff once stdout || fail "the second launcher changed the environment"

expect_status 0 ./linked run --no-inject env
diff <(env | grep -v '^_=') <(grep -v '^_=' stdout) || fail "--no-inject changed the environment"

# The user's own layers, preloads and tools are preserved.
expect_status 0 env LD_PRELOAD="$user_library" VK_LAYER_PATH=/layers VK_INSTANCE_LAYERS=VK_LAYER_own \
    CUDA_INJECTION64_PATH=/tool.so ZOE_OVERLAY=detailed ./linked run --overlay --allocs env
expect_line "LD_PRELOAD=$lib/libzoe-inject-malloc.so:$lib/libzoe-inject-opengl.so:$user_library"
expect_line "VK_LAYER_PATH=/layers:$lib/zoe/vulkan"
expect_line "VK_INSTANCE_LAYERS=VK_LAYER_own:VK_LAYER_ZOE_profiler"
expect_line "CUDA_INJECTION64_PATH=/tool.so"
expect_line "ZOE_OVERLAY=detailed"
expect_in stderr "CUDA_INJECTION64_PATH already names /tool.so"

expect_status 0 ./linked run --overlay --draws --frame-range step --track 'a*,b' \
    --track-arguments --sample-rate 250 env
for line in ZOE_OVERLAY=1 ZOE_DRAWS=1 ZOE_NVTX_FRAME=step 'ZOE_TRACK=a*,b' ZOE_TRACK_ARGUMENTS=1 \
    ZOE_SAMPLE=250 "LD_PRELOAD=$lib/libzoe-inject-opengl.so:$lib/libzoe-probes.so"; do
    expect_line "$line"
done

install_to "with space"
expect_status 0 "with space/bin/zoe" run cat /proc/self/maps
expect_in stdout "with space/lib/libzoe-inject-opengl.so"
expect_equal "$(cat stderr)" ""

# A missing library is skipped by default, and is an error when a flag needs it.
rm moved/lib/libzoe-probes.so moved/lib/libzoe-inject-cuda.so
expect_status 2 ./linked run --sample true
expect_in stderr "--sample needs libzoe-probes.so"
expect_status 0 ./linked record true
expect_in stderr "without injection for: CUDA"
