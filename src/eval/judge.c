#include "eval/judge.h"

#include "evidence/calendar.h"

#include <math.h>

/* How far into the answer each expected value may come, so that a dump cannot pass by luck. */
#define FIGURES_PER_VALUE 3
#define CHARACTERS_PER_VALUE 200
/* A computed value must be stated to two significant digits. */
#define COARSEST_DIGIT 0.1

typedef struct {
    const Case *item;
    const char *answer;
    GArray *numbers;   /* of Quantity, without those that repeat the question */
    GArray *dates;     /* of DateMention */
    GHashTable *taken; /* the offsets of numbers that stand for an earlier value */
} Reading;

/* Where the answer states a value. If it does not, `fault` says how it falls short. */
typedef struct {
    gsize start;
    const char *fault;
} Verdict;

static const Verdict absent = {.fault = "is not stated"};
static const Verdict buried = {.fault = "comes too late in the answer to count"};

static guint count_expected(const Case *item, ExpectedKind kind) {
    guint count = 0;
    for (guint i = 0; i < item->expected->len; i++)
        count += ((const Expected *)item->expected->pdata[i])->kind == kind;
    return count;
}

/* What the quantity must be multiplied by to be in the expected unit. NAN if nothing will do. */
static double conversion(const Expected *expected, const Quantity *quantity) {
    if (expected->unit && quantity->unit == expected->unit)
        return quantity->unit_size / expected->unit_size;
    if (expected->unit)
        return !quantity->unit || quantity->may_be_bare ? 1 : NAN;
    gboolean is_fraction = !expected->is_whole && fabs(expected->value) <= 1;
    return quantity->unit == UNIT_PERCENT && is_fraction ? 0.01 : 1;
}

static gboolean states_number(const Reading *reading, const Expected *expected,
                              const Quantity *quantity) {
    const Case *item = reading->item;
    double factor = conversion(expected, quantity), size = fabs(expected->value);
    double gap = fabs((quantity->sign < 0 ? -factor : factor) * quantity->value - expected->value) -
                 1e-13 * size;
    double last_digit = factor * quantity_last_digit(quantity, reading->answer);
    if (item->tolerance >= 0)
        return gap <= item->tolerance * (item->tolerance_is_relative ? size / 100 : 1);
    /* "Over 2,643" says that it is not 2,643. */
    if (quantity->is_bound && expected->value == round(expected->value))
        return FALSE;
    if (expected->last_digit)
        return gap <= expected->last_digit / 2;
    return gap <= 0 ||
           (!expected->is_whole && gap <= last_digit / 2 && last_digit <= COARSEST_DIGIT * size);
}

static Verdict find_number(const Reading *reading, const Expected *expected) {
    guint allowed = FIGURES_PER_VALUE * count_expected(reading->item, EXPECT_NUMBER), passed = 0;
    for (guint i = 0; i < reading->numbers->len; i++) {
        const Quantity *quantity = &g_array_index(reading->numbers, Quantity, i);
        if (states_number(reading, expected, quantity) &&
            g_hash_table_add(reading->taken, GSIZE_TO_POINTER(quantity->start)))
            return passed < allowed ? (Verdict){quantity->start} : buried;
        passed += !quantity->may_be_year;
    }
    return absent;
}

static gboolean states_date(const Reading *reading, const Expected *expected,
                            const DateMention *date) {
    g_autofree char *written = g_strndup(reading->answer + date->start, date->end - date->start);
    g_autofree char *year = g_strndup(expected->text, 4);
    return g_str_equal(expected->text + strlen("2000-"), date->key + 1) &&
           (strstr(written, year) || !g_regex_match_simple("\\d{4}", written, 0, 0));
}

static Verdict find_date(const Reading *reading, const Expected *expected) {
    guint allowed = FIGURES_PER_VALUE * count_expected(reading->item, EXPECT_DATE), passed = 0;
    for (guint i = 0; i < reading->dates->len; i++) {
        const DateMention *date = &g_array_index(reading->dates, DateMention, i);
        if (states_date(reading, expected, date))
            return passed < allowed ? (Verdict){date->start} : buried;
        passed += strchr(date->key, '-') != NULL; /* a month, weekday or hour is no candidate */
    }
    return absent;
}

/* The offset of the name as whole words, or -1. */
static gssize find_words(const char *text, const char *name, gboolean in_any_case) {
    if (!in_any_case && !strstr(text, name))
        return -1;
    g_autofree char *escaped = g_regex_escape_string(name, -1);
    g_autofree char *pattern =
        g_strdup_printf("(?<![\\pL\\pN]|\\d[.,])%s(?![\\pL\\pN]|[.,]\\d)", escaped);
    g_autoptr(GRegex) regex = g_regex_new(pattern, in_any_case ? G_REGEX_CASELESS : 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int start = -1;
    if (regex && g_regex_match(regex, text, 0, &match))
        g_match_info_fetch_pos(match, 0, &start, NULL);
    return start;
}

/* A code keeps its case, or "US" and "AS" would be found in any sentence. */
static gssize find_expected_name(const char *text, const char *name) {
    return find_words(text, name, !g_regex_match_simple("^[A-Z0-9]{1,3}$", name, 0, 0));
}

static gboolean is_expected(const Case *item, const char *name) {
    for (guint i = 0; i < item->expected->len; i++) {
        if (!g_ascii_strcasecmp(((const Expected *)item->expected->pdata[i])->text, name))
            return TRUE;
    }
    return FALSE;
}

static Verdict find_name(const Reading *reading, const Expected *expected) {
    const char *question = reading->item->question.text, *rival;
    gssize start = find_expected_name(reading->answer, expected->text);
    if (start < 0)
        return absent;
    /* A rival in the question is its subject, unless the question offers a choice. */
    gboolean is_choice = find_expected_name(question, expected->text) >= 0;
    GHashTableIter rivals;
    g_hash_table_iter_init(&rivals, expected->rivals);
    while (g_hash_table_iter_next(&rivals, (gpointer *)&rival, NULL)) {
        gssize other = find_words(reading->answer, rival, FALSE);
        gboolean leads = other >= 0 && (other < start ||
                                        (other == start && strlen(rival) > strlen(expected->text)));
        if (leads && !is_expected(reading->item, rival) &&
            (is_choice || find_words(question, rival, FALSE) < 0))
            return (Verdict){.fault = "is named only after another of its kind"};
    }
    glong allowed = (glong)CHARACTERS_PER_VALUE * reading->item->expected->len;
    return g_utf8_strlen(reading->answer, start) < allowed ? (Verdict){start} : buried;
}

/* Each number in the question excuses one repeat of it. */
static GArray *find_claimed_numbers(const char *answer, const char *question) {
    GArray *numbers = quantities_find(answer);
    g_autoptr(GArray) asked = quantities_find(question);
    for (guint q = 0; q < asked->len; q++) {
        const Quantity *given = &g_array_index(asked, Quantity, q);
        for (guint i = 0; i < numbers->len; i++) {
            const Quantity *quantity = &g_array_index(numbers, Quantity, i);
            if (quantity->value == given->value && quantity->unit == given->unit) {
                g_array_remove_index(numbers, i);
                break;
            }
        }
    }
    return numbers;
}

/* The answer as the model wrote it. Counts of up to twelve are usually in words. */
static char *restore_answer(const Case *item, const char *markdown) {
    static const char *const words[] = {
        "zero|none", "one(?! of| in)", "two",  "three", "four",   "five",  "six",
        "seven",     "eight",          "nine", "ten",   "eleven", "twelve"};
    GString *text = g_string_new(markdown);
    g_string_replace(text, " (untraced)", "", 0);
    g_string_replace(text, " (quoted)", "", 0);
    g_string_replace(text, "\\_", "_", 0);
    char *answer = g_string_free(text, FALSE);
    for (guint i = 0; i < item->expected->len; i++) {
        const Expected *expected = item->expected->pdata[i];
        double value = expected->value;
        if (expected->kind != EXPECT_NUMBER || value < 0 || value > 12 || value != round(value))
            continue;
        g_autofree char *pattern = g_strdup_printf("(?i)(?<!-)\\b(?:%s)\\b", words[(int)value]);
        g_autofree char *digits = g_strdup_printf("%d", (int)value), *before = answer;
        g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
        answer = g_regex_replace_literal(regex, before, -1, 0, digits, 0, NULL);
    }
    return answer;
}

char *judge_answer(const Case *item, const char *markdown) {
    static Verdict (*const finders[])(const Reading *, const Expected *) = {
        [EXPECT_NAME] = find_name, [EXPECT_DATE] = find_date, [EXPECT_NUMBER] = find_number};
    g_autofree char *answer = restore_answer(item, markdown);
    g_autofree char *plain = quantity_plain_text(answer);
    g_autoptr(GArray) numbers = find_claimed_numbers(answer, item->question.text);
    g_autoptr(GArray) dates = calendar_find(plain);
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    Reading reading = {item, answer, numbers, dates, taken};
    gsize previous = 0;
    for (guint i = 0; i < item->expected->len; i++) {
        const Expected *expected = item->expected->pdata[i];
        Verdict verdict = finders[expected->kind](&reading, expected);
        if (!verdict.fault && item->is_ordered && verdict.start < previous)
            verdict.fault = "is out of order";
        if (verdict.fault)
            return g_strdup_printf("%s %s.", expected->text, verdict.fault);
        previous = verdict.start;
    }
    return NULL;
}
