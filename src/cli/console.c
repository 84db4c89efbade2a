#include "cli/console.h"

#include "base/error.h"
#include "base/secret.h"
#include "base/text.h"

#include <errno.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define WIDEST_TEXT 100
#define BAR_CELLS 20

static GMutex lock; /* guards stderr and the bar */
static gboolean bar_is_shown;
static int output_errno; /* of the last write to stdout that failed */

static Terminal detect(int fd) {
    if (!isatty(fd))
        return (Terminal){0};
    struct winsize size = {0};
    ioctl(fd, TIOCGWINSZ, &size);
    gboolean plain = !text_is_blank(g_getenv("NO_COLOR")) || !g_strcmp0(g_getenv("TERM"), "dumb");
    return (Terminal){!plain, size.ws_col ? MIN(size.ws_col, WIDEST_TEXT) : 80};
}

const Terminal *console_terminal(void) {
    static Terminal terminal;
    terminal = detect(STDOUT_FILENO);
    return &terminal;
}

static void erase_bar(void) {
    if (bar_is_shown)
        fputs("\r\033[K", stderr);
    bar_is_shown = FALSE;
}

void console_write(GString *text) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    erase_bar();
    secret_mask(text);
    if (fwrite(text->str, 1, text->len, stdout) < text->len)
        output_errno = errno;
    g_string_truncate(text, 0);
}

void console_write_markdown(const char *markdown) {
    g_autoptr(GString) out = g_string_new(NULL);
    terminal_append_markdown(out, console_terminal(), markdown);
    console_write(out);
}

void console_write_json(const json_t *value) {
    g_autoptr(GString) out = g_string_new(NULL);
    json_append(out, value);
    console_write(g_string_append_c(out, '\n'));
}

static void flush_output(void) {
    if (fflush(stdout) != 0)
        output_errno = errno;
}

gboolean console_flush(GError **error) {
    flush_output();
    return !ferror(stdout) ||
           fail(error, ERROR_FAILED, "Cannot write the output: %s.", g_strerror(output_errno));
}

void console_note(const char *style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autoptr(GString) message = g_string_new_take(g_strdup_vprintf(format, arguments));
    va_end(arguments);
    secret_mask(message);
    Terminal terminal = detect(STDERR_FILENO);
    g_autoptr(GString) out = g_string_new(NULL);
    terminal_append(out, &terminal, style, message->str);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    erase_bar();
    flush_output();
    fprintf(stderr, "%s\n", out->str);
}

void console_progress(const char *stage, guint step, guint steps, G_GNUC_UNUSED gpointer unused) {
    static gint64 started;
    static const char *last_stage;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    started = step ? started : g_get_monotonic_time();
    gboolean has_bar = detect(STDERR_FILENO).colour;
    if (has_bar) {
        fputs("\r\033[K" STYLE_DIM, stderr);
        for (guint cell = 0; cell < BAR_CELLS; cell++)
            fputs(cell * steps < step * BAR_CELLS ? "█" : "░", stderr);
        fprintf(stderr, " %s" STYLE_RESET, stage);
        bar_is_shown = TRUE;
    } else if (g_get_monotonic_time() - started > G_TIME_SPAN_SECOND / 2 && stage != last_stage) {
        fprintf(stderr, "%s (%u of %u)\n", stage, step + 1, steps);
        last_stage = stage;
    }
}
