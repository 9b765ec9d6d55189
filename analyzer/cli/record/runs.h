/* The subdirectories run-1, run-2 and so on, which `record --repeat` fills. */
#ifndef ANALYZER_CLI_RECORD_RUNS_H
#define ANALYZER_CLI_RECORD_RUNS_H

#include "analyzer/cli/record/directory.h"

/* As record_directory_open(). */
bool record_run_open(struct record_directory *run, const struct record_directory *parent,
                     int64_t number, struct error *error);

/* The highest number of a run that has traces; 0 if there is none. */
int64_t record_runs_last(const struct record_directory *parent);

/* Removes the traces of every run but `spared`, and each directory that is then empty. */
void record_runs_remove(const struct record_directory *parent, int64_t spared);

bool record_runs_are_in_use(const struct record_directory *parent);

#endif
