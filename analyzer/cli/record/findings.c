#include "analyzer/cli/record/findings.h"

#include "analyzer/base/memory.h"
#include "analyzer/frontend/command.h"
#include "analyzer/query/crash.h"

#include <fnmatch.h>
#include <string.h>

enum {
    NAMED_PROCESSES = 8
};

static struct record_loss *loss_of(struct record_findings *findings,
                                   const struct trace_problem *problem)
{
    for (size_t i = 0; i < findings->losses.count; i++) {
        if (strcmp(findings->losses.items[i].kind, problem->kind) == 0)
            return &findings->losses.items[i];
    }
    ARRAY_PUSH(&findings->losses,
               (struct record_loss){.kind = problem->kind,
                                    .first_message = memory_format("%s", problem->message)});
    return ARRAY_LAST(&findings->losses);
}

static void add_process(struct record_loss *loss, const struct trace_process *process)
{
    if (loss->process_count++ >= NAMED_PROCESSES)
        return;
    char *before = loss->processes;
    loss->processes =
        memory_format("%s%s%s (pid %" PRId64 ")", before ? before : "", before ? ", " : "",
                      process->program ? process->program : "?", process->pid);
    free(before);
}

/* By the name alone, which is good enough for a hint. */
static bool is_compiler(const char *program)
{
    static const char names[] = "@(cc1|cc1plus|lto1|cc|c++|?(*-)@(clang|clang++|rustc)?(-[0-9]*))";
    return program && fnmatch(names, program, FNM_EXTMATCH) == 0;
}

void record_findings_add_trace(void *context, struct trace_reader *reader)
{
    struct record_findings *findings = context;
    const struct trace_process *process = trace_process(reader);
    findings->has_compiler |= is_compiler(process->program);
    findings->was_over_budget |= process->skipped[SKIPPED_BUDGET] > 0;
    findings->lost_snapshot |= process->skipped[SKIPPED_FAILED] > 0;
    if (process->crash.signal != 0)
        ARRAY_PUSH(&findings->crashes,
                   memory_format("%s (pid %" PRId64 ") crashed: %s",
                                 process->program ? process->program : "?", process->pid,
                                 crash_describe(&process->crash, process->pid).text));
    for (size_t i = 0; i < process->notice_count; i++) {
        const struct notice *notice = &process->notices[i];
        const size_t known = findings->seen.texts.count;
        if (intern(&findings->seen, (const char *)notice, sizeof *notice) > known ||
            notice->pid == 0)
            ARRAY_PUSH(&findings->notices, *notice);
    }
    const struct trace_problem *problems = NULL;
    const size_t count = trace_problems(reader, &problems);
    for (size_t i = 0; i < count; i++) {
        /* A flight recorder was asked to forget. */
        if (!problems[i].is_notice && strcmp(problems[i].kind, "rotated") != 0)
            add_process(loss_of(findings, &problems[i]), process);
    }
}

bool record_findings_have_news(const struct record_findings *findings)
{
    return findings->was_over_budget || findings->lost_snapshot || findings->crashes.count > 0 ||
           findings->notices.count > 0 || findings->losses.count > 0;
}

void record_findings_say(const struct record_findings *findings)
{
    const size_t crashes = findings->crashes.count;
    for (size_t i = 0; i < crashes && i < NAMED_PROCESSES; i++)
        command_say("%s", findings->crashes.items[i]);
    if (crashes > NAMED_PROCESSES)
        command_say("%zu more processes crashed", crashes - NAMED_PROCESSES);
    if (findings->was_over_budget)
        command_say(
            "warning: incidents got no snapshot for lack of room: see budget= in --trigger");
    if (findings->lost_snapshot)
        command_say("warning: snapshots could not be written: report says why");
    for (enum notice_cause cause = 0; cause < NOTICE_CAUSE_COUNT; cause++) {
        char text[NOTICE_TEXT_SIZE];
        if (notices_describe(findings->notices.items, findings->notices.count, cause, text) > 0)
            command_say("warning: %s", text);
    }
    for (size_t i = 0; i < findings->losses.count; i++) {
        const struct record_loss *loss = &findings->losses.items[i];
        if (loss->process_count > NAMED_PROCESSES)
            command_say("warning: %s and %zu more: %s in the first", loss->processes,
                        loss->process_count - NAMED_PROCESSES, loss->first_message);
        else
            command_say("warning: %s: %s%s", loss->processes, loss->first_message,
                        loss->process_count > 1 ? " in the first" : "");
    }
}

void record_findings_free(struct record_findings *findings)
{
    for (size_t i = 0; i < findings->losses.count; i++) {
        free(findings->losses.items[i].first_message);
        free(findings->losses.items[i].processes);
    }
    for (size_t i = 0; i < findings->crashes.count; i++)
        free(findings->crashes.items[i]);
    ARRAY_FREE(&findings->crashes);
    ARRAY_FREE(&findings->losses);
    ARRAY_FREE(&findings->notices);
    intern_free(&findings->seen);
}
