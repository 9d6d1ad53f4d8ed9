// The C++ part of cxx_host_program.
#include <cstdint>
#include <new>

#pragma GCC visibility push(default)
extern "C" {
void plugin_throw();
bool plugin_catch(void (*body)());
void plugin_allocate();
}
#pragma GCC visibility pop

void plugin_throw() {
    throw 1;
}

bool plugin_catch(void (*body)()) {
    try {
        body();
    } catch (int) {
        return true;
    }
    return false;
}

// The sizes are 80,001 to 80,003.
void plugin_allocate() {
    volatile std::size_t excessive_size = SIZE_MAX / 4;
    try {
        ::operator delete(::operator new(excessive_size));
    } catch (const std::bad_alloc &) { // NOLINT(bugprone-empty-catch): the failure is expected
    }
    ::operator delete(::operator new(80001));
    ::operator delete[](::operator new[](80002));
    ::operator delete(::operator new(80003, std::nothrow));
}
