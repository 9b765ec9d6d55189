/* A C++ plug-in for a C program. Its own allocations are of 1,001 and 1,002 bytes. */
#include <new>

extern "C" void plugin_run();

void plugin_run()
{
    void *volatile block = operator new(1001);
    try {
        throw 7;
    } catch (int) {
        operator delete(block);
        block = operator new[](1002);
    }
    operator delete[](block); /* a tail call */
}
