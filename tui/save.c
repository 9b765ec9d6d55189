/* Saving the current view to a file. */
#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "analyzer/base/memory.h"
#include "tui/frame.h"

static void save_screen(struct app *app, FILE *out)
{
    app_draw(app);
    wchar_t *text = memory_zeroed((size_t)COLS * CCHARW_MAX + 1, sizeof *text);
    for (int line = 0; line < LINES - 1; line++) {
        int length = mvinnwstr(line, 0, text, COLS * CCHARW_MAX);
        while (length > 0 && text[length - 1] == L' ')
            length--;
        text[length > 0 ? length : 0] = L'\0';
        fprintf(out, "%ls\n", text);
    }
    free(text);
}

static bool write_view(struct app *app, struct view *view, FILE *out, enum table_format format)
{
    if (app_advice(app) == NULL && view->type->save != NULL &&
        view->type->save(app, view, out, format))
        return true;
    if (app_list(app) != NULL) {
        list_read_rows(app_list(app), SIZE_MAX);
        list_save(app_list(app), out, format);
    } else if (format == TABLE_ALIGNED) {
        save_screen(app, out);
    } else {
        return false;
    }
    return true;
}

static void save(struct app *app, struct view *view, const char *name)
{
    const char *home = getenv("HOME");
    const bool at_home = strncmp(name, "~/", 2) == 0 && home != NULL;
    const char *extension = strrchr(name, '.');
    const bool is_csv = extension != NULL && strcasecmp(extension, ".csv") == 0;
    if (name[0] == '\0')
        return;
    char *path = memory_format("%s%s", at_home ? home : "", name + at_home);
    FILE *out = fopen(path, "wxe");
    if (out == NULL) {
        error_set(&app->notice, "Not saved: %s: %s", name, strerror(errno));
    } else {
        const bool written = write_view(app, view, out, is_csv ? TABLE_CSV : TABLE_ALIGNED);
        const bool whole = ferror(out) == 0;
        struct error cause = app->notice;
        if (fclose(out) != 0 || !whole)
            error_set(&cause, "%s", strerror(errno));
        else if (!written)
            error_set(&cause, "this screen has no table; save it as text");
        if (cause.message[0] == '\0') {
            error_set(&app->notice, "Saved %s", name);
        } else {
            error_set(&app->notice, "Not saved: %s: %s", name, cause.message);
            unlink(path);
        }
    }
    free(path);
}

void app_ask_to_save(struct app *app)
{
    char name[64];
    snprintf(name, sizeof name, "%s.txt", app->view->type->title);
    for (int number = 2;; number++) {
        for (char *letter = name; *letter != '\0'; letter++)
            *letter = (char)tolower((unsigned char)*letter);
        if (access(name, F_OK) != 0)
            break;
        snprintf(name, sizeof name, "%s-%d.txt", app->view->type->title, number);
    }
    app_ask(app,
            (struct question){.label = "Save as (.txt or .csv): ", .text = name, .accept = save});
}
