#include "analyzer/cli/sql/shell.h"

#include "analyzer/base/array.h"
#include "analyzer/base/memory.h"
#include "analyzer/base/text/safe.h"
#include "analyzer/frontend/command.h"
#include "analyzer/frontend/sql/commands.h"
#include "analyzer/frontend/sql/script.h"
#include "analyzer/frontend/sql/words.h"

#include <errno.h>
#include <histedit.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

enum {
    HISTORY_SIZE = 1000,
    MAX_LISTED_WORDS = 100,
    STEPS_BETWEEN_CHECKS = 10000,
};

/* A signal handler and libedit's callbacks need it. */
static struct {
    struct sql_session *session;
    History *history;
    char *history_path; /* NULL if it is not saved */
    char *entry;        /* the lines so far of an unfinished statement; else NULL */
    bool cancelled;
} shell;

static History *load_history(void)
{
    HistEvent event;
    History *loaded = history_init();
    history(loaded, &event, H_SETSIZE, HISTORY_SIZE);
    history(loaded, &event, H_SETUNIQUE, 1);
    if (shell.history_path)
        history(loaded, &event, H_LOAD, shell.history_path);
    return loaded;
}

/* The file is read again each time, to keep what other shells have added. */
static void remember(const char *entry)
{
    HistEvent event;
    history(shell.history, &event, H_ENTER, entry);
    if (!shell.history_path)
        return;
    History *saved = load_history();
    history(saved, &event, H_ENTER, entry);
    if (history(saved, &event, H_SAVE, shell.history_path) < 0) {
        command_say("%s: cannot save the history: %s", shell.history_path, strerror(errno));
        free(shell.history_path);
        shell.history_path = NULL;
    }
    history_end(saved);
}

static const char *prompt(EditLine *editor)
{
    (void)editor;
    return shell.entry ? "...> " : "sql> ";
}

static void list_words(EditLine *editor, const struct sql_words *words)
{
    int screen_width = 80;
    el_get(editor, EL_GETTC, "co", &screen_width);
    const size_t shown = words->count < MAX_LISTED_WORDS ? words->count : MAX_LISTED_WORDS;
    size_t width = 0;
    for (size_t i = 0; i < shown; i++)
        if (text_width(words->items[i]) > width)
            width = text_width(words->items[i]);
    const size_t fitting = (size_t)screen_width / (width + 2);
    for (size_t i = 0; i < shown; i++) {
        if (fitting == 0 || i % fitting == 0)
            fputc('\n', stderr);
        else
            fprintf(stderr, "%*s", (int)(width + 2 - text_width(words->items[i - 1])), "");
        text_print(stderr, words->items[i]);
    }
    if (shown < words->count)
        fprintf(stderr, "\nand %zu more", words->count - shown);
    fputc('\n', stderr);
}

static unsigned char complete(EditLine *editor, wint_t key)
{
    (void)key;
    const LineInfo *line = el_line(editor);
    const size_t cursor = (size_t)(line->cursor - line->buffer);
    /* Pasted text may be indented with tabs. */
    if (strspn(line->buffer, " ") >= cursor)
        return el_insertstr(editor, "  ") == 0 ? CC_REFRESH : CC_ERROR;

    const char *earlier = shell.entry ? shell.entry : "";
    char *text =
        memory_format("%s%.*s", earlier, (int)(line->lastchar - line->buffer), line->buffer);
    struct sql_words words = sql_words_find(shell.session->db, text, strlen(earlier) + cursor);
    char *addition = sql_words_addition(&words);
    unsigned char result = CC_ERROR;
    if (*addition) {
        result = el_insertstr(editor, addition) == 0 ? CC_REFRESH : CC_ERROR;
    } else if (words.count > 1) {
        list_words(editor, &words);
        result = CC_REDISPLAY;
    }
    free(addition);
    sql_words_free(&words);
    free(text);
    return result;
}

static unsigned char cancel(EditLine *editor, wint_t key)
{
    (void)key;
    shell.cancelled = true;
    el_push(editor, "\n");
    return CC_NORM;
}

/* It draws on standard error, so that the rows alone can go to a file. While a line is edited,
 * Ctrl-C is a key: as a signal it could fall between two reads and be missed. */
static EditLine *open_editor(void)
{
    EditLine *editor = el_init("passtrace", stdin, stderr, stderr);
    if (!editor)
        return NULL;
    el_set(editor, EL_EDITOR, "emacs");
    el_set(editor, EL_SIGNAL, 1);
    el_set(editor, EL_PROMPT, prompt);
    el_set(editor, EL_HIST, history, shell.history);
    el_set(editor, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_set(editor, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    el_set(editor, EL_BIND, "\\e[3~", "ed-delete-next-char", NULL);
    /* The narrow form leaks its copies of the names. */
    el_wset(editor, EL_ADDFN, L"complete", L"Complete a word", complete);
    el_wset(editor, EL_ADDFN, L"cancel", L"Drop the statement", cancel);
    el_source(editor, NULL);
    el_set(editor, EL_SETTY, "-d", "-intr", NULL);
    el_set(editor, EL_BIND, "^I", "complete", NULL);
    el_set(editor, EL_BIND, "^C", "cancel", NULL);
    return editor;
}

static void interrupt(int number)
{
    (void)number;
    shell.session->interrupted = true;
    sqlite3_interrupt(shell.session->db); /* NOLINT: it only sets a flag, and is made for this */
}

/* SQLite forgets an interrupt that comes just before a statement starts. */
static int was_interrupted(void *session)
{
    return ((const struct sql_session *)session)->interrupted;
}

static void drop_entry(void)
{
    free(shell.entry);
    shell.entry = NULL;
}

static void run_entry(void)
{
    for (char *end = strchr(shell.entry, '\0'); end > shell.entry && end[-1] == '\n';)
        *--end = '\0';
    remember(shell.entry);
    shell.session->interrupted = false;
    script_run(shell.session, &(struct script){"query", shell.entry});
    if (shell.session->interrupted)
        fputs("\nInterrupted.\n", stderr);
    drop_entry();
}

/* What other shells teach people to type. As SQL it would only wait for a semicolon. */
static const char *translated(const char *line)
{
    static const char *const synonyms[][2] = {
        {"exit", ".quit"}, {"quit", ".quit"}, {".exit", ".quit"},
        {"\\q", ".quit"},  {"help", ".help"},
    };
    const size_t size = strcspn(line, " ;\n");
    const bool is_alone = line[size + strspn(line + size, " ;\n")] == '\0';
    for (size_t i = 0; is_alone && i < COUNT_OF(synonyms); i++)
        if (strlen(synonyms[i][0]) == size && strncasecmp(line, synonyms[i][0], size) == 0)
            return synonyms[i][1];
    return line;
}

static void take_line(const char *line)
{
    char *entry = shell.entry ? memory_format("%s%s", shell.entry, line)
                              : memory_format("%s", translated(line));
    drop_entry();
    shell.entry = entry;
    const char *start = skip_blanks_and_comments(entry);
    if (shell.cancelled || !*start)
        drop_entry();
    else if (sql_command_begins(start) || sqlite3_complete(entry))
        run_entry();
    shell.cancelled = false;
}

static void converse(EditLine *editor)
{
    fputs("End a statement with a semicolon. Tab completes. Try .tables, .queries or .help.\n",
          stderr);
    while (!shell.session->quit && !ferror(stdout)) {
        int size;
        shell.session->interrupted = false;
        el_set(editor, EL_PREP_TERM, 1); /* before the prompt shows, or a quick key is lost */
        const char *line = el_gets(editor, &size);
        if (line) {
            take_line(line);
            continue;
        }
        fputc('\n', stderr);
        if (!shell.session->interrupted)
            break;
    }
    if (shell.entry)
        command_say("the last statement had no semicolon, and was not run");
    drop_entry();
}

int sql_shell_run(struct sql_session *session)
{
    const char *home = getenv("HOME");
    session->is_shell = true;
    session->timer = true;
    shell.session = session;
    shell.history_path = home && *home ? memory_format("%s/.passtrace_history", home) : NULL;
    shell.history = load_history();
    EditLine *editor = open_editor();
    if (editor) {
        struct sigaction saved;
        sigaction(SIGINT, &(struct sigaction){.sa_handler = interrupt, .sa_flags = SA_RESTART},
                  &saved);
        sqlite3_progress_handler(session->db, STEPS_BETWEEN_CHECKS, was_interrupted, session);
        converse(editor);
        sigaction(SIGINT, &saved, NULL);
        el_end(editor);
    } else {
        command_say("cannot start the line editor");
    }
    history_end(shell.history);
    free(shell.history_path);
    return editor ? EXIT_DONE : EXIT_UNUSABLE;
}
