/* An engine's use of Tracy's C++ macros. */
#include <mutex>
#include <shared_mutex>

#include "Tracy.hpp"

struct World {
    TracyLockable(std::mutex, assets);
    TracySharedLockableN(std::shared_timed_mutex, scene, "scene");
};

static void update() {
    ZoneScoped;
    ZoneNamedN(skipped, "skipped", false);
    {
        ZoneScopedNC("physics", tracy::Color::DarkOrange);
        ZoneTextF("%d bodies", 3);
        ZoneNameF("rigid");
        ZoneValue(ZoneIsActive);
    }
}

static void run_script(const char *name) {
    static_cast<void>(name);
    ZoneTransientN(script, name, true);
#if defined(TRACY_ENABLE) && !defined(ZOE_DISABLE)
    static constexpr tracy::SourceLocationData location{"direct", "f", "f.cpp", 1, 0};
    tracy::ScopedZone direct(&location);
    tracy::ScopedZone made(2, "f.lua", 5, "f", 1, "made", 4, 0, true);
#endif
}

int main() {
    World world;
    tracy::SetThreadName("game");
    TracySetProgramName("engine") LockableName(world.assets, "textures", 8);
    TracyPlotConfig("load", tracy::PlotFormatType::Percentage, false, true, 0);
    TracyParameterSetup(0, "quality", false, 1);
    for (int frame = 0; frame < 10; frame++) {
        std::lock_guard<LockableBase(std::mutex)> held(world.assets);
        std::shared_lock<SharedLockableBase(std::shared_timed_mutex)> read(world.scene);
        LockMark(world.assets);
        TracyFiberEnter("job");
        update();
        TracyFiberLeave;
        run_script("quest");
        TracyAllocS(&world, sizeof world, 8);
        TracySecureFree(&world);
        TracyPlot("load", 0.5f);
        TracyPlot("frame", int64_t{frame});
        TracyMessageL("hello");
        FrameMark;
    }
}
