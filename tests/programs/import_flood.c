/* Records a million marks to argv[1], through a ring far too small for them. */
#include <passtrace.h>

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    const passtrace_options options = {.size = sizeof options, .file = argv[1], .ring_size = 65536};
    if (passtrace_start(&options) != 0)
        return 1;
    const passtrace_name name = passtrace_intern("drop");
    for (int count = 0; count < 1000000; count++)
        passtrace_mark(name);
    return passtrace_stop() != 0;
}
