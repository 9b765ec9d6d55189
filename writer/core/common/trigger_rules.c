#include "writer/core/common/trigger_rules.h"

#include "format/quantity.h"
#include "writer/core/common/clock.h"

#include <string.h>

struct trigger_rules trigger_rules_default(void)
{
    return (struct trigger_rules){.before = (int64_t)10 * NS_PER_SECOND,
                                  .after = NS_PER_SECOND,
                                  .every = (int64_t)10 * NS_PER_SECOND,
                                  .budget = 1 << 30};
}

static char *trim(char *text)
{
    text += strspn(text, " ");
    for (size_t size = strlen(text); size > 0 && text[size - 1] == ' '; size--)
        text[size - 1] = '\0';
    return text;
}

static const char *parse_duration(const char *text, int64_t *duration)
{
    uint64_t ns = 0;
    if (!quantity_duration(text, &ns))
        return "a duration is a number with ns, us, ms, s, m or h, such as 50ms";
    *duration = (int64_t)ns;
    return NULL;
}

static const char *parse_size(const char *text, uint64_t *bytes)
{
    return quantity_size(text, bytes) ? NULL
                                      : "a size is a whole number with K, M or G, such as 2G";
}

static const char *parse_limit(struct trigger_rules *rules, const char *key, const char *value)
{
    if (strcmp(key, "before") == 0)
        return parse_duration(value, &rules->before);
    if (strcmp(key, "after") == 0)
        return parse_duration(value, &rules->after);
    if (strcmp(key, "every") == 0)
        return parse_duration(value, &rules->every);
    if (strcmp(key, "budget") == 0)
        return parse_size(value, &rules->budget);
    return "the settings are before, after, every and budget";
}

static bool cut_suffix(char *text, const char *suffix)
{
    const size_t size = strlen(text);
    const bool has_it = size >= strlen(suffix) && strcmp(text + size - strlen(suffix), suffix) == 0;
    if (has_it)
        text[size - strlen(suffix)] = '\0';
    return has_it;
}

static const char *parse_rule(struct trigger_rule *rule, char *subject, const char *limit)
{
    if (strcmp(subject, "resident") == 0) {
        uint64_t bytes = 0;
        const char *fault = parse_size(limit, &bytes);
        *rule = (struct trigger_rule){.cause = CAUSE_RESIDENT, .limit = (int64_t)bytes};
        return fault;
    }
    *rule = (struct trigger_rule){.cause = cut_suffix(subject, " open") ? CAUSE_OPEN : CAUSE_SLOW};
    subject = trim(subject);
    if (*subject == '\0' || strlen(subject) >= sizeof rule->name)
        return "a rule starts with a span's name, of 1 to 127 bytes";
    rule->is_prefix = cut_suffix(subject, "*");
    rule->name_size = (uint32_t)strlen(subject);
    memcpy(rule->name, subject, rule->name_size);
    return parse_duration(limit, &rule->limit);
}

/* The last sign counts, since a name may have others. */
static const char *parse_item(struct trigger_rules *rules, char *item)
{
    char *sign = strrchr(item, '>');
    const bool is_rule = sign != NULL;
    if (!is_rule && (sign = strchr(item, '=')) == NULL)
        return "a rule is NAME>50ms, NAME open>2s or resident>2G";
    *sign = '\0';
    if (!is_rule)
        return parse_limit(rules, trim(item), trim(sign + 1));
    if (rules->count == MAX_TRIGGER_RULES)
        return "there can be 8 rules at most";
    return parse_rule(&rules->items[rules->count++], trim(item), trim(sign + 1));
}

const char *trigger_rules_parse(struct trigger_rules *rules, const char *text)
{
    char copy[MAX_TRIGGER_TEXT] = "";
    const size_t size = strnlen(text, sizeof copy);
    if (size == sizeof copy)
        return "the rules can have 511 bytes at most";
    memcpy(copy, text, size);
    struct trigger_rules parsed = *rules;
    parsed.count = 0;
    char *rest = size == 0 || strcmp(copy, "off") == 0 ? NULL : copy;
    while (rest != NULL) {
        const char *fault = parse_item(&parsed, strsep(&rest, ","));
        if (fault != NULL)
            return fault;
    }
    *rules = parsed;
    return NULL;
}

const char *trigger_rules_fault(const char *text)
{
    struct trigger_rules rules = trigger_rules_default();
    return trigger_rules_parse(&rules, text);
}

uint8_t trigger_rules_with(const struct trigger_rules *rules, enum snapshot_cause cause)
{
    unsigned bits = 0;
    for (uint32_t i = 0; i < rules->count; i++)
        bits |= (unsigned)(rules->items[i].cause == cause) << i;
    return (uint8_t)bits;
}

bool trigger_rule_names(const struct trigger_rule *rule, const char *name, uint32_t size)
{
    return rule->cause != CAUSE_RESIDENT &&
           (rule->is_prefix ? size >= rule->name_size : size == rule->name_size) &&
           memcmp(name, rule->name, rule->name_size) == 0;
}
