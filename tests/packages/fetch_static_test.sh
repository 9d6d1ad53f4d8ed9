# Fetched from git and built as static libraries, which are then installed and used from there.
. "$TEST_SOURCE_DIR/tests/packages/consumers.sh"
need git

# A repository of its own holds the files as they are now, committed or not.
mkdir repository
cp -r "$TEST_SOURCE_DIR"/{CMakeLists.txt,LICENSE,cmake,include,core,gpu,stacks,probes,compat,shaders} repository
git -C repository init --quiet --initial-branch=main
git -C repository add .
git -C repository -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false \
    commit --quiet -m Snapshot

consume_with_cmake FetchContent "$PWD/repository" -DZOE_SHARED=OFF
expect_linked FetchContent/c_game static

quietly cmake --install FetchContent --prefix "$PWD/installed"
consume_installation "$PWD/installed"
expect_linked find_package/c_game static
expect_linked pkg_config/c_game static

# A plugin that has sampled leaves no signal handler or thread destructor behind.
if pkg-config --exists zoe-probes; then
    # shellcheck disable=SC2162
    read -a flags < <(pkg-config --cflags --libs zoe-probes)
    cc -shared -fPIC "$TEST_SOURCE_DIR/tests/packages/sampling_plugin.c" "${flags[@]}" -o plugin.so
    cc "$TEST_SOURCE_DIR/tests/packages/plugin_host.c" -o plugin_host
    expect_status 0 ./plugin_host ./plugin.so
    expect_equal "$(cat stdout)" $'unloaded\nunloaded'
fi
