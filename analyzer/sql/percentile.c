#include "analyzer/sql/percentile.h"

#include "analyzer/base/array.h"

#include <math.h>
#include <stdbool.h>

struct sample {
    ARRAY(double) values;
    double percent;
};

static bool is_number(sqlite3_value *value)
{
    return sqlite3_value_type(value) == SQLITE_INTEGER || sqlite3_value_type(value) == SQLITE_FLOAT;
}

static void add_value(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    struct sample *sample = sqlite3_aggregate_context(call, sizeof *sample);
    const bool has_percent = count == 1 || is_number(arguments[1]);
    const double percent = count == 1 ? 50 : sqlite3_value_double(arguments[1]);
    if (!sample) {
        sqlite3_result_error_nomem(call);
    } else if (!has_percent || percent < 0 || percent > 100) {
        sqlite3_result_error(call, "percentile(x, p) takes a p from 0 to 100", -1);
    } else if (sample->values.count > 0 && percent != sample->percent) {
        sqlite3_result_error(call, "percentile(x, p) takes the same p in every row", -1);
    } else if (is_number(arguments[0])) {
        sample->percent = percent;
        ARRAY_PUSH(&sample->values, sqlite3_value_double(arguments[0]));
    } else if (sqlite3_value_type(arguments[0]) != SQLITE_NULL) {
        sqlite3_result_error(call, "percentile() and median() take numbers", -1);
    }
}

/* Puts the value of that rank in its sorted place, with no smaller one after it. Unlike a sort it
 * takes linear time, which matters because this step cannot be interrupted. */
static void select_rank(double *values, long count, long rank)
{
    unsigned short seed[3] = {0};
    for (long low = 0, high = count - 1; low < high;) {
        const double pivot = values[low + (long)(erand48(seed) * (double)(high - low))];
        long left = low;
        long right = high;
        while (left <= right) {
            while (values[left] < pivot)
                left++;
            while (values[right] > pivot)
                right--;
            if (left <= right) {
                const double moved = values[left];
                values[left++] = values[right];
                values[right--] = moved;
            }
        }
        if (right < rank)
            low = left;
        if (rank < left)
            high = right;
    }
}

static double interpolate(double *values, long count, double percent)
{
    const double position = percent * (double)(count - 1) / 100;
    const long rank = (long)position;
    select_rank(values, count, rank);
    double next = INFINITY;
    for (long i = rank + 1; i < count; i++)
        next = fmin(next, values[i]);
    const double fraction = position - (double)rank;
    if (fraction == 0 || next == values[rank])
        return values[rank];
    return values[rank] + (next - values[rank]) * fraction;
}

static void finish(sqlite3_context *call)
{
    struct sample *sample = sqlite3_aggregate_context(call, 0);
    if (!sample || sample->values.count == 0)
        return;
    sqlite3_result_double(
        call, interpolate(sample->values.items, (long)sample->values.count, sample->percent));
    ARRAY_FREE(&sample->values);
}

int percentile_register(sqlite3 *db)
{
    const int result =
        sqlite3_create_function(db, "percentile", 2, SQLITE_UTF8, NULL, NULL, add_value, finish);
    if (result != SQLITE_OK)
        return result;
    return sqlite3_create_function(db, "median", 1, SQLITE_UTF8, NULL, NULL, add_value, finish);
}
