/*
 * frame.c - finding and checking frames in a byte stream.
 */
#include "proto/frame.h"

/* These two return the size of the array's head, op and id; or 0. */

/* Nearly every frame has a fixarray, a fixint op and a fixint id: three bytes, and no call. */
static size_t read_short_head(struct crier_frame *out, struct span body)
{
    const uint8_t *at = body.data;
    if (body.size < 3 || at[0] < 0x92 || at[0] > 0x9f || (at[1] | at[2]) >= 0x80)
        return 0;
    out->count = at[0] - 0x92U;
    out->op = at[1];
    out->id = at[2];
    return 3;
}

static size_t read_any_head(struct crier_frame *out, struct span body)
{
    struct span rest = body;
    uint32_t count;
    uint64_t id;
    if (!crier_take_array(&count, &rest) || count < 2 || !crier_take_uint(&out->op, &rest) ||
        !crier_take_uint(&id, &rest) || id > UINT32_MAX)
        return 0;
    out->count = count - 2;
    out->id = (uint32_t)id;
    return body.size - rest.size;
}

enum crier_frame_status crier_frame_read(struct crier_frame *out, struct span in, size_t max_size,
                                         unsigned max_depth)
{
    struct span body;
    enum crier_frame_status status = crier_frame_split(&body, in, max_size);
    if (status != CRIER_FRAME_OK)
        return status;
    size_t head_size = read_short_head(out, body);
    if (head_size == 0 && (head_size = read_any_head(out, body)) == 0)
        return CRIER_FRAME_BAD_HEAD;
    out->raw = span_between(in.data, span_end(body));
    out->fields = span_skip(body, head_size);

    enum crier_scan scan = crier_scan(out->fields, out->count, max_depth - 1);
    if (scan == CRIER_SCAN_OK)
        return CRIER_FRAME_OK;
    return scan == CRIER_SCAN_TOO_DEEP ? CRIER_FRAME_TOO_DEEP : CRIER_FRAME_BAD_ARRAY;
}

const char *crier_frame_problem(enum crier_frame_status status)
{
    static const char *const problems[] = {
        [CRIER_FRAME_OK] = "the frame is sound",
        [CRIER_FRAME_PARTIAL] = "the frame is cut short",
        [CRIER_FRAME_BAD_LENGTH] = "a frame must begin with its length, an unsigned integer",
        [CRIER_FRAME_BAD_ARRAY] = "the frame is not one MessagePack array of the stated length",
        [CRIER_FRAME_BAD_HEAD] = "a frame must be an array of an unsigned op and a 32-bit id",
        [CRIER_FRAME_TOO_LONG] = "the frame is longer than the limit",
        [CRIER_FRAME_TOO_DEEP] = "the frame's arrays and maps nest too deep",
    };
    return problems[status];
}
