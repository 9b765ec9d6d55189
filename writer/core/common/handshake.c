#include "writer/core/common/handshake.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

socklen_t collector_socket_address(const struct collector_address *collector,
                                   enum collector_socket kind, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    char *end =
        kind == SOCKET_ABSTRACT ? address->sun_path + 1 : stpcpy(address->sun_path, "/tmp/.");
    end = mempcpy(stpcpy(end, "passtrace-"), collector->name, sizeof collector->name);
    return (socklen_t)(end - (char *)address);
}

union descriptor_space {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

bool handshake_send(int socket, const void *message, size_t size, int descriptor)
{
    union descriptor_space space = {0};
    struct iovec part = {(void *)message, size};
    struct msghdr envelope = {.msg_iov = &part, .msg_iovlen = 1};
    if (descriptor >= 0) {
        space.header = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof descriptor),
                                        .cmsg_level = SOL_SOCKET,
                                        .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(&space.header), &descriptor, sizeof descriptor);
        envelope.msg_control = &space;
        envelope.msg_controllen = sizeof space;
    }
    return TEMP_FAILURE_RETRY(sendmsg(socket, &envelope, MSG_NOSIGNAL)) == (ssize_t)size;
}

bool handshake_receive(int socket, void *message, size_t size, int *descriptor)
{
    union descriptor_space space = {0};
    struct iovec part = {message, size};
    /* Without its padding, which would have room for a second descriptor. */
    struct msghdr envelope = {.msg_iov = &part,
                              .msg_iovlen = 1,
                              .msg_control = &space,
                              .msg_controllen = CMSG_LEN(sizeof *descriptor)};
    const ssize_t got = TEMP_FAILURE_RETRY(recvmsg(socket, &envelope, MSG_CMSG_CLOEXEC));
    *descriptor = -1;
    if (got >= 0 && space.header.cmsg_type == SCM_RIGHTS &&
        space.header.cmsg_len == CMSG_LEN(sizeof *descriptor))
        memcpy(descriptor, CMSG_DATA(&space.header), sizeof *descriptor);
    return got == (ssize_t)size && (envelope.msg_flags & MSG_TRUNC) == 0;
}
