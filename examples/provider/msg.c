/* fi_send(), fi_recv() and their variants, all reduced to send_post() and receive_post(). */
#include "provider.h"

static struct iovec only_buffer(const struct iovec *iov, size_t count)
{
    return count > 0 ? iov[0] : (struct iovec){0};
}

static ssize_t msg_recv(struct fid_ep *ep, void *buf, size_t size, void *desc, fi_addr_t source,
                        void *context)
{
    return receive_post((struct endpoint *)ep, buf, size, context);
}

static ssize_t msg_recvv(struct fid_ep *ep, const struct iovec *iov, void **desc, size_t count,
                         fi_addr_t source, void *context)
{
    if (count > 1)
        return -FI_EINVAL;
    const struct iovec buffer = only_buffer(iov, count);
    return receive_post((struct endpoint *)ep, buffer.iov_base, buffer.iov_len, context);
}

static ssize_t msg_recvmsg(struct fid_ep *ep, const struct fi_msg *msg, uint64_t flags)
{
    if (flags & ~(RECEIVE_FLAGS | FI_MORE))
        return -FI_EBADFLAGS;
    return msg_recvv(ep, msg->msg_iov, msg->desc, msg->iov_count, msg->addr, msg->context);
}

static ssize_t msg_send(struct fid_ep *ep, const void *buf, size_t size, void *desc,
                        fi_addr_t destination, void *context)
{
    return send_post((struct endpoint *)ep, buf, size, destination, context, FI_COMPLETION);
}

static ssize_t msg_inject(struct fid_ep *ep, const void *buf, size_t size, fi_addr_t destination)
{
    return send_post((struct endpoint *)ep, buf, size, destination, NULL, FI_INJECT);
}

static ssize_t msg_sendmsg(struct fid_ep *ep, const struct fi_msg *msg, uint64_t flags)
{
    if (flags & ~(SEND_FLAGS | FI_INJECT | FI_MORE))
        return -FI_EBADFLAGS;
    if (msg->iov_count > 1)
        return -FI_EINVAL;
    const struct iovec buffer = only_buffer(msg->msg_iov, msg->iov_count);
    return send_post((struct endpoint *)ep, buffer.iov_base, buffer.iov_len, msg->addr,
                     msg->context, flags | FI_COMPLETION);
}

static ssize_t msg_sendv(struct fid_ep *ep, const struct iovec *iov, void **desc, size_t count,
                         fi_addr_t destination, void *context)
{
    const struct fi_msg msg = {
        .msg_iov = iov, .iov_count = count, .addr = destination, .context = context};
    return msg_sendmsg(ep, &msg, 0);
}

REFUSE(ssize_t, no_senddata, struct fid_ep *ep, const void *buf, size_t size, void *desc,
       uint64_t data, fi_addr_t destination, void *context)
REFUSE(ssize_t, no_injectdata, struct fid_ep *ep, const void *buf, size_t size, uint64_t data,
       fi_addr_t destination)

struct fi_ops_msg msg_ops = {.size = sizeof msg_ops,
                             .recv = msg_recv,
                             .recvv = msg_recvv,
                             .recvmsg = msg_recvmsg,
                             .send = msg_send,
                             .sendv = msg_sendv,
                             .sendmsg = msg_sendmsg,
                             .inject = msg_inject,
                             .senddata = no_senddata,
                             .injectdata = no_injectdata};
