#include "evidence/mentions.h"

#include "evidence/calendar.h"
#include "evidence/patterns.h"

#include <math.h>
#include <string.h>

#define LONGEST_NAME 72

static gboolean is_word_byte(char c) {
    return g_ascii_isalnum(c) || c == '_';
}

/* A number goes on past its comma or point. */
static gboolean is_boundary(const char *text, gsize at) {
    if (!at || !text[at])
        return TRUE;
    gboolean in_number = (strchr(",.", text[at]) && g_ascii_isdigit(text[at - 1]) &&
                          g_ascii_isdigit(text[at + 1])) ||
                         (at > 1 && strchr(",.", text[at - 1]) && g_ascii_isdigit(text[at - 2]) &&
                          g_ascii_isdigit(text[at]));
    return !in_number && !(is_word_byte(text[at - 1]) && is_word_byte(text[at]));
}

static Label *look_up(const Ledger *ledger, const char *text, gsize length) {
    g_autofree char *written = g_strndup(text, length);
    g_autofree char *lower = g_ascii_strdown(written, -1);
    Label *label = g_hash_table_lookup(ledger->labels, written);
    return label ? label : g_hash_table_lookup(ledger->labels, lower);
}

static void find_names(Reading *reading, const Ledger *ledger) {
    const char *text = reading->layout->text;
    gboolean may_start[256] = {FALSE};
    gsize longest = 0;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, ledger->labels);
    for (gpointer key; g_hash_table_iter_next(&iterator, &key, NULL);) {
        may_start[(guchar)g_ascii_tolower(*(char *)key)] = TRUE;
        longest = CLAMP(strlen(key), longest, LONGEST_NAME);
    }
    may_start['\n'] = may_start['@'] = FALSE;
    for (gsize start = 0; text[start]; start++) {
        if (!may_start[(guchar)g_ascii_tolower(text[start])] || !is_boundary(text, start))
            continue;
        for (gsize end = start + strnlen(text + start, longest); end > start; end--) {
            Label *label =
                is_boundary(text, end) ? look_up(ledger, text + start, end - start) : NULL;
            if (label) {
                g_array_append_vals(reading->mentions, &(Mention){{start, end}, label}, 1);
                start = end - 1;
                break;
            }
        }
    }
}

static void find_dates(Reading *reading, const Ledger *ledger) {
    g_autoptr(GArray) dates = calendar_find(reading->layout->text);
    for (guint i = 0; i < dates->len; i++) {
        const DateMention *date = &g_array_index(dates, DateMention, i);
        g_autofree char *key =
            g_strdup_printf(date->day ? "@%02d-%02d" : "@%02d", date->month, date->day);
        Label *label = g_hash_table_lookup(ledger->labels, key);
        if (label)
            g_array_append_vals(reading->mentions, &(Mention){{date->start, date->end}, label}, 1);
    }
}

/* How well a name spells out a code: 0 for not at all. */
static int spells(const char *name, const char *code) {
    gsize length = strlen(code), initials = 0, matched = 0;
    if (length < 2 || length > 3 || strspn(code, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") != length)
        return 0;
    for (const char *c = name; *c; c++) {
        matched += g_ascii_toupper(*c) == code[matched];
        initials += g_ascii_isupper(*c) && *c == code[initials];
    }
    if (matched < length || (length == 2 && *name != *code))
        return 0;
    return 1 + (*name == *code) + 2 * (initials == length) +
           2 * !g_ascii_strncasecmp(name, code, length);
}

static gboolean is_mentioned(const Reading *reading, gsize position) {
    for (guint i = 0; i < reading->mentions->len; i++) {
        if (span_holds(g_array_index(reading->mentions, Mention, i).span, position))
            return TRUE;
    }
    return FALSE;
}

static void find_spelled_codes(Reading *reading, const Ledger *ledger) {
    static Pattern proper_names = {"\\b[A-Z][a-z][A-Za-z]{2,}(?: [A-Z][a-z]+)?"};
    for (g_auto(Matches) match = matches_of(&proper_names, reading->layout->text);
         matches_next(&match);) {
        g_autofree char *name =
            g_strndup(reading->layout->text + match.start, match.end - match.start);
        /* The best code of each group, if it has no equal. */
        g_autoptr(GHashTable) best = g_hash_table_new(NULL, NULL),
                              scores = g_hash_table_new(NULL, NULL);
        GHashTableIter iterator;
        g_hash_table_iter_init(&iterator, ledger->labels);
        for (gpointer label; g_hash_table_iter_next(&iterator, NULL, &label);) {
            int score = spells(name, ((Label *)label)->key),
                known =
                    score ? GPOINTER_TO_INT(g_hash_table_lookup(scores, label_group(label))) : 0;
            if (score && score >= known) {
                g_hash_table_insert(best, label_group(label), score > known ? label : NULL);
                g_hash_table_insert(scores, label_group(label), GINT_TO_POINTER(score));
            }
        }
        gboolean is_known = g_hash_table_size(best) && is_mentioned(reading, match.start);
        g_hash_table_iter_init(&iterator, best);
        for (gpointer label; !is_known && g_hash_table_iter_next(&iterator, NULL, &label);) {
            if (label)
                g_array_append_vals(reading->mentions,
                                    &(Mention){{match.start, match.end}, label, TRUE}, 1);
        }
    }
}

static int by_position(gconstpointer a, gconstpointer b) {
    gsize first = ((const Mention *)a)->span.start, second = ((const Mention *)b)->span.start;
    return (first > second) - (first < second);
}

/* "Store 12" and "10467" are names. But a name that the model made up must not hide a figure, and
 * a formatted number such as "35.9%" is one. */
static gboolean is_part_of_name(const Reading *reading, const Mention *mention,
                                const Quantity *quantity) {
    static Pattern bucket = {"\\d *(?:-|–|\\+|to )|[<>≤≥]|(?i:over|under|more|less)"};
    const char *text = reading->layout->text;
    if (mention->span.start > quantity->start || mention->span.end <= quantity->start)
        return FALSE;
    if (mention->span.start == quantity->start && mention->span.end <= quantity->end + 8 &&
        !pattern_occurs(&bucket, text, mention->span.start, mention->span.end))
        return !mention->label->is_typed &&
               strspn(text + quantity->start, "0123456789") ==
                   mention->span.end - mention->span.start &&
               !quantity->unit;
    return !mention->label->is_typed || quantity->value < 1000 ||
           pattern_occurs(&bucket, text, mention->span.start, mention->span.end) ||
           strspn(text + quantity->start, "0123456789") == quantity->end - quantity->start;
}

/* A table gives a column's unit once, in its header. FALSE if the column holds ranks. */
static gboolean apply_header(const Layout *layout, Quantity *quantity) {
    static Pattern ranks = {"(?i)^\\W*(?:#|no\\.?|rank)\\W*$"};
    static Pattern percent = {"%|(?i:percent|\\bpct\\b|\\bpp\\b)"};
    static Pattern thousands = {"\\(\\W?(?:[kK]|000s|thousands?)\\b"},
                   millions = {"\\(\\W?M\\b|(?i:millions?)"};
    Span header = layout_column_header(layout, quantity->start);
    if (header.start == header.end || span_holds(header, quantity->start))
        return TRUE;
    g_autofree char *name = g_strndup(layout->text + header.start, header.end - header.start);
    if (!quantity->unit) {
        quantity->unit = pattern_occurs(&percent, name, 0, strlen(name))
                             ? UNIT_PERCENT
                             : unit_in_name(g_strdelimit(name, "|", ' '), &quantity->unit_size);
        quantity->binary_size = pow(1024, round(log10(quantity->unit_size) / 3));
        quantity->may_be_bare = TRUE;
    }
    gboolean has_scale = g_ascii_isalpha(layout->text[quantity->end - 1]);
    quantity_scale(quantity, has_scale                                           ? 1
                             : pattern_occurs(&thousands, name, 0, strlen(name)) ? 1e3
                             : pattern_occurs(&millions, name, 0, strlen(name))  ? 1e6
                                                                                 : 1);
    return !pattern_occurs(&ranks, name, 0, strlen(name));
}

Reading *reading_new(const Ledger *ledger, const char *markdown) {
    Reading *reading = g_new(Reading, 1);
    *reading = (Reading){layout_new(markdown), g_array_new(FALSE, FALSE, sizeof(Mention)),
                         quantities_find(markdown)};
    if (!reading->quantities->len)
        return reading;
    find_names(reading, ledger);
    find_dates(reading, ledger);
    find_spelled_codes(reading, ledger);
    g_array_sort(reading->mentions, by_position);
    guint kept = 0, next = 0;
    for (guint i = 0; i < reading->quantities->len; i++) {
        Quantity quantity = g_array_index(reading->quantities, Quantity, i);
        while (next < reading->mentions->len &&
               g_array_index(reading->mentions, Mention, next).span.end <= quantity.start)
            next++;
        gboolean is_name =
            next < reading->mentions->len &&
            is_part_of_name(reading, &g_array_index(reading->mentions, Mention, next), &quantity);
        if (!is_name && apply_header(reading->layout, &quantity))
            g_array_index(reading->quantities, Quantity, kept++) = quantity;
    }
    g_array_set_size(reading->quantities, kept);
    return reading;
}

void reading_free(Reading *reading) {
    layout_free(reading->layout);
    g_array_unref(reading->mentions);
    g_array_unref(reading->quantities);
    g_free(reading);
}
