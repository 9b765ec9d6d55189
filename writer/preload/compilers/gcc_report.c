/* Uses only functions that gcc exports, and none of its structs. */
#include "writer/preload/compilers/gcc_report.h"

#include "writer/core/common/clock.h"
#include "writer/core/notices.h"
#include "writer/preload/preload.h"

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/times.h>
#include <unistd.h>

enum {
    TV_TOTAL = 1,    /* gcc's first timer */
    MAX_EVENTS = 16, /* PLUGIN_FINISH is among the first */
};

static struct {
    void **timer;
    bool *has_plugins;
    const char ***event_names;
    void (*start_timers)(void);
    bool (*start_unless_running)(int timer);
    void (*stop)(int timer);
    void (*print)(void *timer, FILE *out);
    void (*register_callback)(const char *plugin, int event, void (*callback)(void *, void *),
                              void *context);
} gcc;

static bool user_wants_report;

/* 0 or an errno. The first line ties the report to this process. */
static int write_report(void)
{
    char path[PATH_MAX];
    const int file = compiler_create_profile("time-report", path);
    if (file < 0)
        return -file;
    FILE *out = fdopen(file, "w");
    if (out != NULL) {
        fprintf(out, "Report of process %d at %" PRId64 " ns\n", getpid(),
                clock_ns(CLOCK_MONOTONIC));
        gcc.print(*gcc.timer, out);
    }
    const int error = out != NULL && fclose(out) == 0 ? 0 : errno;
    if (out == NULL)
        close(file);
    if (error != 0)
        unlink(path);
    return error;
}

/* gcc is about to print the report among its messages, if it still has its timers. */
static void finish(void *event, void *context)
{
    (void)event;
    (void)context;
    inside_writer = true;
    const bool has_compiled = gcc.start_unless_running(TV_TOTAL);
    gcc.stop(TV_TOTAL);
    const int error = has_compiled ? write_report() : 0;
    if (error != 0)
        notices_tell(NOTICE_NO_PROFILE, NULL, 0, error);
    if (user_wants_report && has_compiled)
        gcc.start_unless_running(TV_TOTAL);
    else
        *gcc.timer = NULL;
    inside_writer = false;
}

/* gcc asks at each lookup of a name, which would double its time, for figures in steps of 10 ms. */
static clock_t times_once_a_tick(struct tms *out)
{
    static int64_t asked_at;
    static struct tms used;
    static clock_t elapsed;
    const int64_t now = clock_ns(CLOCK_MONOTONIC_COARSE);
    if (now != asked_at)
        elapsed = times(&used);
    asked_at = now;
    *out = used;
    return elapsed;
}

static bool has_option(const struct compiler_run *run, const char *option, const char *opposite)
{
    bool is_on = false;
    for (int i = 1; i < run->argument_count; i++) {
        if (strcmp(run->arguments[i], option) == 0)
            is_on = true;
        else if (opposite != NULL && strcmp(run->arguments[i], opposite) == 0)
            is_on = false;
    }
    return is_on;
}

static bool find_functions(void)
{
    gcc.timer = dlsym(RTLD_DEFAULT, "g_timer");
    gcc.has_plugins = dlsym(RTLD_DEFAULT, "flag_plugin_added");
    gcc.event_names = dlsym(RTLD_DEFAULT, "plugin_event_name");
    gcc.start_timers = compiler_symbol("_Z12timevar_initv");
    gcc.start_unless_running = compiler_symbol("_Z18timevar_cond_start12timevar_id_t");
    gcc.stop = compiler_symbol("_Z12timevar_stop12timevar_id_t");
    gcc.print = compiler_symbol("_ZN5timer5printEP8_IO_FILE");
    gcc.register_callback = compiler_symbol("register_callback");
    return gcc.timer && gcc.has_plugins && gcc.event_names && gcc.start_timers &&
           gcc.start_unless_running && gcc.stop && gcc.print && gcc.register_callback;
}

bool gcc_report_start(const struct compiler_run *run)
{
    if (!find_functions())
        return false;
    if (has_option(run, "-E", NULL))
        return true; /* it has no passes */
    int event = 0;
    while (event < MAX_EVENTS && strcmp((*gcc.event_names)[event], "PLUGIN_FINISH") != 0)
        event++;
    if (event == MAX_EVENTS)
        return false;
    user_wants_report = has_option(run, "-ftime-report", "-fno-time-report") ||
                        has_option(run, "-fstats", "-fno-stats") ||
                        !has_option(run, "-quiet", NULL);
    if (!user_wants_report)
        compiler_redirect("times", times_once_a_tick);
    gcc.register_callback("passtrace", event, finish, NULL);
    *gcc.has_plugins = true;
    gcc.start_timers();
    return true;
}
