/* The completion queue, and the operations that it lends out. Reading it makes progress. */
#include "provider.h"

#include <stdlib.h>
#include <string.h>

struct op *op_start(struct side *side, uint64_t flags, void *context)
{
    struct op *op = side->cq->spare;
    if (op == NULL || side->unfinished == QUEUE_SIZE)
        return NULL;
    side->cq->spare = op->next;
    side->unfinished++;
    *op = (struct op){.context = context, .flags = flags};
    return op;
}

static void recycle(struct cq *cq, struct op *op)
{
    op->next = cq->spare;
    cq->spare = op;
}

void op_finish(struct side *side, struct op *op, int error)
{
    side->unfinished--;
    op->error = error;
    queue_push(&side->cq->finished, op);
}

void op_discard(struct side *side, struct op *op)
{
    side->unfinished--;
    recycle(side->cq, op);
}

static size_t bytes_received(const struct op *op)
{
    return smaller(op->done, op->capacity);
}

/* Why a read has nothing to return. */
static int obstacle(struct cq *cq)
{
    if (cq->finished.first != NULL)
        return -FI_EAVAIL;
    const int error = cq->domain->error;
    cq->domain->error = 0;
    return error != 0 ? error : -FI_EAGAIN;
}

static ssize_t cq_readfrom(struct fid_cq *fid, void *buf, size_t count, fi_addr_t *sources)
{
    struct cq *cq = (struct cq *)fid;
    if (cq->finished.first == NULL || count == 0)
        progress(cq->domain);
    if (count == 0)
        return 0;

    size_t n = 0;
    for (; n < count && cq->finished.first != NULL && cq->finished.first->error == 0; n++) {
        struct op *op = queue_pop(&cq->finished);
        /* Each format is a prefix of this one. */
        const struct fi_cq_tagged_entry entry = {
            .op_context = op->context, .flags = op->flags, .len = bytes_received(op)};
        memcpy((char *)buf + n * cq->entry_size, &entry, cq->entry_size);
        if (sources != NULL)
            sources[n] = FI_ADDR_NOTAVAIL;
        recycle(cq, op);
    }
    return n > 0 ? (ssize_t)n : obstacle(cq);
}

static ssize_t cq_read(struct fid_cq *fid, void *buf, size_t count)
{
    return cq_readfrom(fid, buf, count, NULL);
}

static ssize_t cq_readerr(struct fid_cq *fid, struct fi_cq_err_entry *entry, uint64_t flags)
{
    struct cq *cq = (struct cq *)fid;
    if (cq->finished.first == NULL || cq->finished.first->error == 0)
        return -FI_EAGAIN;
    struct op *op = queue_pop(&cq->finished);
    const struct fi_cq_err_entry error = {.op_context = op->context,
                                          .flags = op->flags,
                                          .len = bytes_received(op),
                                          .olen = op->error == FI_ETRUNC ? op->length - op->capacity
                                                                         : 0,
                                          .err = op->error,
                                          .prov_errno = op->error,
                                          .err_data = entry->err_data};
    *entry = error;
    recycle(cq, op);
    return 1;
}

static ssize_t cq_sreadfrom(struct fid_cq *fid, void *buf, size_t count, fi_addr_t *sources,
                            const void *condition, int timeout_ms)
{
    struct cq *cq = (struct cq *)fid;
    const int64_t deadline = fabosd_clock_ns() + FABOSD_MSEC(timeout_ms);
    for (bool expired = false;;) {
        const ssize_t rc = cq_readfrom(fid, buf, count, sources);
        if (rc != -FI_EAGAIN || expired || atomic_exchange(&cq->signalled, false))
            return rc;
        const int64_t left = deadline - fabosd_clock_ns();
        expired = timeout_ms >= 0 && left <= 0;
        progress_wait(cq->domain, expired ? 0 : left); /* a negative timeout waits forever */
    }
}

static ssize_t cq_sread(struct fid_cq *fid, void *buf, size_t count, const void *condition,
                        int timeout_ms)
{
    return cq_sreadfrom(fid, buf, count, NULL, condition, timeout_ms);
}

/* The one call that may overlap others on the domain. */
static int cq_signal(struct fid_cq *fid)
{
    struct cq *cq = (struct cq *)fid;
    cq->signalled = true;
    return fabosd_pollset_wake(cq->domain->pollset);
}

static const char *cq_strerror(struct fid_cq *fid, int error, const void *data, char *buf,
                               size_t size)
{
    return error_text(error, buf, size);
}

static int cq_close(struct fid *fid)
{
    struct cq *cq = (struct cq *)fid;
    if (cq->users > 0)
        return -FI_EBUSY;
    cq->domain->users--;
    free(cq);
    return 0;
}

static struct fi_ops base = CLOSE_ONLY(cq_close);

static struct fi_ops_cq ops = {.size = sizeof ops,
                               .read = cq_read,
                               .readfrom = cq_readfrom,
                               .readerr = cq_readerr,
                               .sread = cq_sread,
                               .sreadfrom = cq_sreadfrom,
                               .signal = cq_signal,
                               .strerror = cq_strerror};

int cq_open(struct fid_domain *fid, struct fi_cq_attr *attr, struct fid_cq **out, void *context)
{
    static const size_t entry_sizes[] = {[FI_CQ_FORMAT_UNSPEC] = sizeof(struct fi_cq_entry),
                                         [FI_CQ_FORMAT_CONTEXT] = sizeof(struct fi_cq_entry),
                                         [FI_CQ_FORMAT_MSG] = sizeof(struct fi_cq_msg_entry),
                                         [FI_CQ_FORMAT_DATA] = sizeof(struct fi_cq_data_entry),
                                         [FI_CQ_FORMAT_TAGGED] = sizeof(struct fi_cq_tagged_entry)};
    if (attr->format > FI_CQ_FORMAT_TAGGED || attr->wait_obj > FI_WAIT_UNSPEC)
        return -FI_ENOSYS;
    const size_t size = attr->size != 0 ? attr->size : 2 * QUEUE_SIZE;
    if (size > (SIZE_MAX - sizeof(struct cq)) / sizeof(struct op))
        return -FI_ENOMEM;
    struct cq *cq = calloc(1, sizeof *cq + size * sizeof(struct op));
    if (cq == NULL)
        return -FI_ENOMEM;
    for (size_t i = 0; i < size; i++)
        recycle(cq, &cq->ops[i]);
    cq->fid = (struct fid_cq){{FI_CLASS_CQ, context, &base}, &ops};
    cq->entry_size = entry_sizes[attr->format];
    cq->domain = (struct domain *)fid;
    cq->domain->users++;
    *out = &cq->fid;
    return 0;
}
