/* Single calls, in one process. */
#include "rank.h"

#include <stdlib.h>

TEST(bad_calls_are_refused)
{
    char address[ADDRESS_SIZE] = "";
    fi_addr_t index = 0;
    size_t size = 0;
    job_start(NULL);
    CHECK_EQ(fi_getname(&self.ep->fid, NULL, &size), -FI_ETOOSMALL);
    CHECK_EQ(size, ADDRESS_SIZE);
    CHECK_EQ(fi_av_insert(self.av, address, 1, &index, 0, NULL), 0);
    CHECK(index == FI_ADDR_NOTAVAIL);
    CHECK_EQ(fi_send(self.ep, "", 1, NULL, RANKS, NULL), -FI_EINVAL);
    CHECK_EQ(fi_send(self.ep, "", self.info->ep_attr->max_msg_size + 1, NULL, 0, NULL),
             -FI_EMSGSIZE);
    CHECK_EQ(fi_inject(self.ep, "", self.info->tx_attr->inject_size + 1, 0), -FI_EMSGSIZE);
    CHECK_EQ(fi_sendmsg(self.ep, &(struct fi_msg){0}, FI_DELIVERY_COMPLETE), -FI_EBADFLAGS);
    CHECK_EQ(fi_sendmsg(self.ep, &(struct fi_msg){.iov_count = 2}, 0), -FI_EINVAL);
    CHECK_EQ(fi_senddata(self.ep, "", 1, NULL, 0, 0, NULL), -FI_ENOSYS);
    CHECK_EQ(fi_close(&self.rx->fid), -FI_EBUSY);
    CHECK_EQ(fi_close(&self.av->fid), -FI_EBUSY);
    CHECK_EQ(fi_close(&self.domain->fid), -FI_EBUSY);
    CHECK_EQ(fi_close(&self.fabric->fid), -FI_EBUSY);
    job_finish();
}

TEST(cancel_takes_only_its_own_receive)
{
    char bytes[3] = {0};
    job_start(NULL);
    for (size_t i = 0; i < COUNT(bytes); i++)
        CHECK_OK(fi_recv(self.ep, &bytes[i], 1, NULL, FI_ADDR_UNSPEC, &bytes[i]));
    CHECK_OK(fi_cancel(&self.ep->fid, &bytes[0]));
    CHECK_EQ(fi_cancel(&self.ep->fid, &bytes[0]), -FI_ENOENT);
    CHECK(failure(self.rx, FI_ECANCELED).op_context == &bytes[0]);
    CHECK_OK(fi_inject(self.ep, "x", 1, 0));
    CHECK(completion(self.rx).op_context == &bytes[1]);
    CHECK_EQ(bytes[1], 'x');
    job_finish(); /* with one still posted */
}

TEST(inject_copies_at_once_or_refuses)
{
    struct fi_cq_msg_entry none;
    unsigned sent = 0;
    job_start(NULL);
    const size_t size = self.info->tx_attr->inject_size;
    for (ssize_t rc = 0; rc != -FI_EAGAIN; sent += rc == 0) {
        char *bytes = pattern(size, sent);
        rc = fi_inject(self.ep, bytes, size, 0);
        free(bytes);
        CHECK(rc == 0 || (rc == -FI_EAGAIN && sent > 0));
    }
    for (unsigned i = 0; i < sent; i++)
        receive_pattern(size, i);
    CHECK_EQ(fi_cq_read(self.tx, &none, 1), -FI_EAGAIN);
    job_finish();
}
