/* What a host and record's collector say to each other. Each connection to the collector's socket
 * carries one request and one reply, and either may carry a descriptor. */
#ifndef WRITER_CORE_COMMON_HANDSHAKE_H
#define WRITER_CORE_COMMON_HANDSHAKE_H

#include "format/notice.h"
#include "writer/core/common/settings.h"

#include <sys/socket.h>
#include <sys/un.h>

#define COLLECTOR_VARIABLE "PASSTRACE_COLLECTOR"

enum {
    /* Changes with these structs and with writer/core/common/control.h. A host of another version,
     * such as a statically linked one, records by itself. */
    HANDSHAKE_VERSION = 2,
    COLLECTOR_WORD_SIZE = 16,
};

/* The variable's value: three random words of hexadecimal digits. Anybody can see a socket's name,
 * so each side proves with a key that it has the variable. */
struct collector_address {
    char name[COLLECTOR_WORD_SIZE];
    char host_key[COLLECTOR_WORD_SIZE];
    char collector_key[COLLECTOR_WORD_SIZE];
};

/* An abstract name is in reach from any root directory, and a path from any network namespace. */
enum collector_socket {
    SOCKET_ABSTRACT,
    SOCKET_PATH,
    SOCKET_KINDS,
};

enum handshake_kind {
    HANDSHAKE_ATTACH,   /* the reply carries a ring file */
    HANDSHAKE_NOTICE,   /* from a process that has no recording */
    HANDSHAKE_SNAPSHOT, /* the request carries an empty file */
};

struct handshake_request {
    uint32_t version;
    uint32_t kind;
    char key[COLLECTOR_WORD_SIZE];
    uint64_t place;    /* see settings_place() */
    uint64_t max_size; /* this and the next three as in struct settings */
    uint64_t ring_words;
    uint64_t most_ring_words;
    uint64_t monotonic_clock;
    uint64_t recording_id; /* for a snapshot */
    struct notice notice;  /* to attach, only its subject: the program's name */
    char triggers[MAX_TRIGGER_TEXT];
};

struct handshake_reply {
    char key[COLLECTOR_WORD_SIZE];
    int64_t result; /* the ring file's size, 0, or -errno */
};

/* The result for a host that asks for its trace in another place than the collector's. */
#define HANDSHAKE_ELSEWHERE (-EXDEV)

socklen_t collector_socket_address(const struct collector_address *collector,
                                   enum collector_socket kind, struct sockaddr_un *address);

/* A message of exactly that size. A descriptor of -1 is none. */
bool handshake_send(int socket, const void *message, size_t size, int descriptor);
bool handshake_receive(int socket, void *message, size_t size, int *descriptor);

#endif
