/* gcc: the plugin of writer/compilers/gcc/ is started where it fits. No option is added, since gcc
 * can write its options into its output. */
#include "writer/preload/compilers/compiler.h"

#include "writer/core/notices.h"
#include "writer/preload/compilers/gcc_report.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static bool beside_this_library(const char *name, char path[PATH_MAX])
{
    const struct link_map *map = first_link_map();
    while (map != NULL && !is_own_section(map->l_ld))
        map = map->l_next;
    if (map == NULL)
        return false;
    const int size = (int)(basename(map->l_name) - map->l_name);
    return size > 0 && snprintf(path, PATH_MAX, "%.*s%s", size, map->l_name, name) < PATH_MAX;
}

/* The plugin depends on the layout of gcc's insides, so it fits only the very programs that were
 * installed when it was built. mk/gcc_plugin.mk lists their sizes and times. */
static bool plugin_fits(void)
{
    char path[PATH_MAX];
    struct stat program;
    if (stat("/proc/self/exe", &program) != 0 || !beside_this_library("gcc-plugin.fits", path))
        return false;
    FILE *list = fopen(path, "re");
    if (list == NULL)
        return false;
    char wanted[64];
    snprintf(wanted, sizeof wanted, "%jd-%jd\n", (intmax_t)program.st_size,
             (intmax_t)program.st_mtime);
    bool fits = false;
    for (char line[sizeof wanted]; !fits && fgets(line, sizeof line, list) != NULL;)
        fits = strcmp(line, wanted) == 0;
    fclose(list);
    return fits;
}

static bool start_plugin(void)
{
    char path[PATH_MAX];
    void *plugin =
        plugin_fits() && beside_this_library("gcc-plugin.so", path) ? dlopen(path, RTLD_NOW) : NULL;
    void (*entry)(void) = plugin != NULL ? dlsym(plugin, "passtrace_gcc_start") : NULL;
    if (entry != NULL)
        entry();
    return entry != NULL;
}

static bool recognizes(const struct compiler_run *run)
{
    return strcmp(run->program, "cc1") == 0 || strcmp(run->program, "cc1plus") == 0 ||
           strcmp(run->program, "lto1") == 0;
}

static bool start(const struct compiler_run *run)
{
    if (start_plugin())
        return true;
    const bool has_report = gcc_report_start(run);
    dlerror(); /* gcc would take one that is left over for its own */
    if (has_report)
        notices_tell(NOTICE_NO_GCC_PLUGIN, NULL, 0, 0);
    return has_report;
}

const struct compiler gcc_compiler = {recognizes, start};
