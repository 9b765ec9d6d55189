#include "analyzer/cli/diff/judging.h"

#include "analyzer/base/memory.h"
#include "analyzer/cli/diff/output.h"

#include <string.h>
#include <sys/param.h>

enum {
    DEFAULT_LIMIT = 20,
};

struct judging judging_defaults(void)
{
    return (struct judging){.by = BY_NAME, .format = TABLE_ALIGNED, .limit = -1};
}

static bool is_for_programs(const struct judging *judging)
{
    return judging->format == TABLE_CSV || judging->format == TABLE_JSON;
}

bool judging_begin(struct judging *judging, struct error *error)
{
    if (!judging->fail_over && (judging->floors || judging->fails_inconclusive))
        return error_set(error, "%s needs --fail-over",
                         judging->floors ? "--ignore-below" : "--fail-inconclusive");
    if (judging->fail_over &&
        !gate_parse(judging->fail_over, judging->floors, &judging->gate, error))
        return false;
    if (judging->limit < 0)
        judging->limit = is_for_programs(judging) ? 0 : DEFAULT_LIMIT;
    judging->request.by = (enum row_key)judging->by;
    inputs_expect_measures(judging->request.measure, judging->request.by);
    for (const char *word = judging->request.measure; word != NULL;) {
        const char *end = strchrnul(word, ',');
        ARRAY_PUSH(&judging->measures, memory_format("%.*s", (int)(end - word), word));
        word = *end ? end + 1 : NULL;
    }
    return true;
}

static void forget_look(struct judging *judging)
{
    for (size_t i = 0; i < judging->findings.count; i++)
        diff_free(&judging->findings.items[i].diff);
    judging->findings.count = 0;
}

void judging_end(struct judging *judging)
{
    forget_look(judging);
    ARRAY_FREE(&judging->findings);
    for (enum side side = OLD; side < SIDES; side++)
        inputs_close_runs(&judging->runs[side]);
    for (size_t i = 0; i < judging->measures.count; i++)
        free(judging->measures.items[i]);
    ARRAY_FREE(&judging->measures);
}

bool judging_add_runs(struct judging *judging, enum side side, char *input)
{
    const enum inputs_need need = inputs_need_by((enum row_key)judging->by);
    return inputs_open_runs((struct operands){(char *[]){input, NULL}, 1}, need,
                            &judging->runs[side]);
}

static struct diff_side side_of(const struct judging *judging, enum side side)
{
    return (struct diff_side){judging->runs[side].items, judging->runs[side].count};
}

static bool add_finding(struct judging *judging, const char *measure, struct error *error)
{
    struct diff_request request = judging->request;
    request.measure = measure;
    struct finding finding = {.measure = measure,
                              .by = request.by,
                              .gate = judging->fail_over ? &judging->gate : NULL,
                              .gate_limit = judging->fail_over,
                              .limit = (size_t)judging->limit};
    const bool loaded =
        diff_load(side_of(judging, OLD), side_of(judging, NEW), &request, &finding.diff, error);
    if (loaded)
        ARRAY_PUSH(&judging->findings, finding);
    else
        diff_free(&finding.diff);
    return loaded;
}

bool judging_look(struct judging *judging)
{
    struct error error;
    bool loaded = true;
    forget_look(judging);
    if (judging->measures.count == 0) {
        const char *measure =
            diff_default_measure(judging->runs[NEW].items[0], judging->request.by, &error);
        loaded = measure && add_finding(judging, measure, &error);
    }
    for (size_t i = 0; loaded && i < judging->measures.count; i++)
        loaded = add_finding(judging, judging->measures.items[i], &error);
    if (!loaded)
        command_fail(&error);
    else if (judging->extra_measure && !add_finding(judging, judging->extra_measure, &error))
        judging->extra_measure = NULL;
    return loaded;
}

enum verdict judging_outcome(const struct judging *judging)
{
    enum verdict worst = VERDICT_PASS;
    for (size_t i = 0; i < judging->findings.count; i++)
        worst = MAX(worst, finding_outcome(&judging->findings.items[i]));
    return worst;
}

static void say_once(struct intern_table *said, const char *lead, const struct intern_table *texts)
{
    for (size_t i = 0; i < texts->texts.count; i++) {
        const size_t before = said->texts.count;
        if (intern(said, texts->texts.items[i].text, texts->texts.items[i].size) > before)
            command_say("%s%s", lead, texts->texts.items[i].text);
    }
}

int judging_report(const struct judging *judging)
{
    const struct finding *findings = judging->findings.items;
    const size_t count = judging->findings.count;
    struct intern_table said = {0};
    for (size_t i = 0; i < count; i++) {
        say_once(&said, "comparing the program ", &findings[i].diff.renamings);
        say_once(&said, "names are compared without the prefix ", &findings[i].diff.prefixes);
        say_once(&said, "warning: ", &findings[i].diff.warnings);
    }
    intern_free(&said);

    if (is_for_programs(judging)) {
        findings_print_rows(findings, count, (enum table_format)judging->format);
    } else {
        if (judging->format == TABLE_MARKDOWN)
            markdown_page_begin();
        inputs_print_selection();
        markdown_page_end();
        for (size_t i = 0; i < count; i++) {
            if (i > 0)
                putchar('\n');
            (judging->format == TABLE_MARKDOWN ? finding_print_markdown
                                               : finding_print_table)(&findings[i]);
        }
    }
    command_flush();

    for (size_t i = 0; judging->fail_over && i < count; i++)
        finding_say_verdict(&findings[i]);
    const enum verdict fails = judging->fails_inconclusive ? VERDICT_INCONCLUSIVE : VERDICT_FAIL;
    return judging_outcome(judging) >= fails ? EXIT_FINDING : EXIT_DONE;
}
