/* A small engine with real fibers and locks.
 *   jobs    10,000 jobs, each suspended twice, on four workers
 *   frames  40 frames: in number 20 a job is blocked on a lock, and in 30 the main thread is */
#include <ucontext.h>
#include <zoe/jobs.h>
#include <zoe/locks.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <string>
#include <thread>
#include <vector>

#if defined(__SANITIZE_THREAD__)
#include <sanitizer/tsan_interface.h>
#endif

/* NOLINTBEGIN(bugprone-lambda-function-name): the zones have explicit names. */
namespace {

/* An execution context, and its ThreadSanitizer fiber. */
struct context {
    ucontext_t machine{};
    void *sanitizer = nullptr;
};

void switch_context(context &from, context &to) {
#if defined(__SANITIZE_THREAD__)
    from.sanitizer = __tsan_get_current_fiber();
    to.sanitizer = to.sanitizer ? to.sanitizer : __tsan_create_fiber(0);
    __tsan_switch_to_fiber(to.sanitizer, 0);
#endif
    swapcontext(&from.machine, &to.machine);
}

struct job {
    std::function<void(job &)> run;
    std::vector<char> stack = std::vector<char>(64 << 10);
    context saved_context;
    context *worker = nullptr;
    zoe_fiber fiber = zoe_fiber_create("job", ZOE_STRLEN);
    bool done = false;

    ~job() {
        zoe_fiber_destroy(fiber);
#if defined(__SANITIZE_THREAD__)
        __tsan_destroy_fiber(saved_context.sanitizer);
#endif
    }
    void yield() {
        switch_context(saved_context, *worker);
    }
};

thread_local job *starting_job;

void begin_job() {
    job &self = *starting_job;
    self.run(self);
    self.done = true;
    self.yield();
}

class scheduler {
  public:
    scheduler() {
        for (int i = 0; i < 4; i++) {
            workers_.emplace_back([this, i] { run_worker(i); });
        }
    }
    ~scheduler() {
        update_and_notify([this] { stopping_ = true; });
        for (std::thread &worker : workers_) {
            worker.join();
        }
    }
    void queue_job(std::function<void(job &)> run) {
        auto added = std::make_unique<job>();
        added->run = std::move(run);
        getcontext(&added->saved_context.machine);
        added->saved_context.machine.uc_stack.ss_sp = added->stack.data();
        added->saved_context.machine.uc_stack.ss_size = added->stack.size();
        makecontext(&added->saved_context.machine, begin_job, 0);
        zoe_job_queued(get_id());
        update_and_notify([&] {
            unfinished_++;
            ready_.push_back(std::move(added));
        });
    }
    void wait_for_jobs() {
        ZOE_ZONE_WAIT("wait for jobs", ZOE_WAIT_WORK);
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [this] { return unfinished_ == 0; });
        zoe_job_awaited(get_id());
    }
    uint64_t get_id() const {
        return reinterpret_cast<uintptr_t>(&unfinished_);
    }

  private:
    template <typename Update> void update_and_notify(Update update) {
        std::lock_guard lock(mutex_);
        update();
        changed_.notify_all();
    }
    std::unique_ptr<job> pop_ready_job() {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [this] { return stopping_ || !ready_.empty(); });
        std::unique_ptr<job> next;
        if (!ready_.empty()) {
            next = std::move(ready_.front());
            ready_.pop_front();
        }
        return next;
    }
    void run_worker(int number) {
        ZOE_THREAD_NAME(("worker " + std::to_string(number)).c_str());
        context saved_context;
        while (std::unique_ptr<job> next = pop_ready_job()) {
            next->worker = &saved_context;
            starting_job = next.get();
            zoe_fiber_switch(next->fiber);
            switch_context(saved_context, next->saved_context);
            zoe_fiber_switch(ZOE_NO_FIBER);
            update_and_notify(
                [&] { next->done ? (void)unfinished_-- : ready_.push_back(std::move(next)); });
        }
    }

    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<std::unique_ptr<job>> ready_;
    int unfinished_ = 0;
    bool stopping_ = false;
    std::vector<std::thread> workers_;
};

void sleep_ms(int count) {
    std::this_thread::sleep_for(std::chrono::milliseconds(count));
}

void run_many_jobs(scheduler &jobs) {
    for (int batch = 0; batch < 100; batch++) {
        ZOE_BEGIN("spawn");
        for (int i = 0; i < 100; i++) {
            jobs.queue_job([&](job &self) {
                ZOE_ZONE("job");
                zoe_job_started(jobs.get_id());
                self.yield();
                ZOE_ZONE("step");
                self.yield();
            });
        }
        ZOE_END();
        jobs.wait_for_jobs();
    }
}

/* Returns once a new thread has locked `mutex`, which it holds for `milliseconds`. */
template <typename Mutex>
std::thread start_lock_holder(Mutex &mutex, const char *zone, int milliseconds) {
    auto is_locked = std::make_shared<std::atomic<bool>>();
    std::thread thread([&mutex, zone, milliseconds, is_locked] {
        ZOE_THREAD_NAME("streamer");
        ZOE_ZONE_NAMED(zone, ZOE_STRLEN);
        std::lock_guard lock(mutex);
        *is_locked = true;
        sleep_ms(milliseconds);
    });
    while (!*is_locked) {
        std::this_thread::yield();
    }
    return thread;
}

void run_frames(scheduler &jobs) {
    zoe_lockable<std::mutex> meshes("meshes");
    zoe_lockable<std::shared_mutex> assets("assets");
    for (int frame = 0; frame < 40; frame++) {
        std::thread streamer = frame == 20   ? start_lock_holder(meshes, "load mesh", 600)
                               : frame == 30 ? start_lock_holder(assets, "load texture", 400)
                                             : std::thread();
        jobs.queue_job([&](job &self) {
            ZOE_ZONE("skin");
            zoe_job_started(jobs.get_id());
            self.yield();
            std::lock_guard lock(meshes);
            zoe_job_finished(jobs.get_id());
        });
        jobs.wait_for_jobs();
        {
            ZOE_ZONE("draw");
            std::shared_lock lock(assets);
            sleep_ms(1);
        }
        ZOE_FRAME();
        if (streamer.joinable()) {
            streamer.join();
        }
    }
}

} // namespace
/* NOLINTEND(bugprone-lambda-function-name) */

int main(int argc, char **argv) {
    scheduler jobs;
    (argc > 1 && std::string(argv[1]) == "jobs" ? run_many_jobs : run_frames)(jobs);
    return 0;
}
