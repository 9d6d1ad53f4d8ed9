# The manual's Dear ImGui example compiles, and passes the overlay's triangles to ImGui.
. "$TEST_SOURCE_DIR/tests/environment/checks.sh"
[ -z "$TEST_SANITIZE" ] || skip "the example is built without sanitizers"
[ -e "$TEST_LIB_DIR/libzoe-overlay.so" ] || skip "the library is static"
need c++ pkg-config
pkg-config --exists imgui || skip "Dear ImGui is not installed"

sed -n '/^```cpp/,/^```$/{/^```/!p}' "$TEST_SOURCE_DIR/docs/overlay.md" >example.cpp
cat >>example.cpp <<'SOURCE'
#include <cstdio>
int main() {
    ImGui::CreateContext();
    ImGui::GetIO().DisplaySize = ImVec2(640, 360);
    ImGui::GetIO().DisplayFramebufferScale = ImVec2(2, 2);
    ImGui::GetIO().Fonts->Build();
    zoe_overlay *overlay = zoe_overlay_create();
    int width, height;
    std::vector<ImU32> pixels = overlay_font_pixels(&width, &height);
    ImGui::NewFrame();
    draw_overlay(overlay, (ImTextureID)1, nullptr);
    ImGui::Render();
    const ImDrawList *drawn = ImGui::GetDrawData()->CmdLists[0];
    std::printf("%x %x %g %d\n", pixels[0], drawn->VtxBuffer[0].col, drawn->VtxBuffer[3].pos.x,
                drawn->IdxBuffer.Size > 100 && drawn->IdxBuffer.back() == drawn->VtxBuffer.Size - 1);
}
SOURCE
read -ra imgui < <(pkg-config --cflags --libs imgui)
c++ -Wall -Werror example.cpp -I"$TEST_SOURCE_DIR/include" -L"$TEST_LIB_DIR" \
    -Wl,-rpath,"$TEST_LIB_DIR" -lzoe-overlay "${imgui[@]}" -o example
expect_equal "$(./example)" "ffffffff e516100e 172 1"
