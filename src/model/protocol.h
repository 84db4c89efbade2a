/* What a wire protocol supplies. Addresses, keys, HTTP and error wording are model.c's job. */
#pragma once

#include "model/model.h"

/* A reply while it is being read. */
typedef struct {
    ModelReply *reply;
    gboolean finished; /* the stream's end marker was seen */
    json_t *failure;   /* an error object that came in place of the rest */
    json_t *state;     /* the protocol's own notes; starts as {} */
} Decoding;

typedef struct {
    const char *path;
    json_t *(*encode)(const char *model_name, const ModelRequest *request);
    /* Takes one event of the stream, or a whole reply from a server that does not stream.
     * FALSE if it is malformed. */
    gboolean (*decode)(Decoding *decoding, const char *data);
} Protocol;

extern const Protocol chat_completions_protocol;
