#include "agent/tool.h"

#include <dirent.h>
#include <string.h>
#include <sys/un.h>

#include "base/version.h"
#include "profile/transfer.h"

#define PATIENCE (10 * NS_PER_S)

bool tool_has_loaded(const char *options) {
    return options && (strcmp(options, CHANNEL_OPTION) == 0 || text_starts_with(options, CHANNEL_OPTION "="));
}

static bool is_attach_connection(int fd) {
    struct sockaddr_un address = {};
    int listens = 1;
    return getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof(address) - 1}) == 0 &&
           address.sun_family == AF_UNIX && strstr(address.sun_path, "/.java_pid") &&
           getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &listens, &(socklen_t){sizeof(listens)}) == 0 &&
           !listens;
}

// The JVM serves one client at a time, whom it has checked, and says nothing to it until we return.
static int find_attach_connection(void) {
    DIR *folder = opendir("/proc/self/fd");
    int found = -1;
    for (const struct dirent *entry; folder && found < 0 && (entry = readdir(folder));) {
        int fd = (int)strtol(entry->d_name, nullptr, 10);
        found = entry->d_name[0] != '.' && is_attach_connection(fd) ? fd : -1;
    }
    if (folder)
        closedir(folder);
    return found;
}

// Anyone can take an abstract name that has become free.
static int connect_by_name(const char *name) {
    struct sockaddr_un address = {AF_UNIX};
    snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1, "%s", name);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof(address)) == 0 &&
        (socket_peer(fd).uid == geteuid() || socket_peer(fd).uid == 0))
        return fd;
    close_pointee(&fd);
    return -1;
}

bool tool_take_command(const char *options, struct request *request, struct text *list) {
    const char *name = strchr(options, '=');
    request->channel.fd = name ? connect_by_name(name + 1) : -1;
    struct channel first;
    channel_init(&first, name ? request->channel.fd : find_attach_connection());
    CLEANUP(message_deinit) struct message command = {};
    if (!channel_say(&first, (struct message_head){MESSAGE_HELLO, CHANNEL_PROTOCOL, TRANSFER_FACTS},
                     HWAGENT_VERSION) ||
        !channel_receive(&first, PATIENCE, &command) || command.head.kind != MESSAGE_COMMAND)
        return false;
    request->terms = command.head.detail;
    if (request->terms & TERM_LENDER && command.fds.count)
        request->lender = command.fds.items[--command.fds.count];
    if (request->terms & TERM_NEW_CHANNEL && command.fds.count && !name)
        request->channel.fd = command.fds.items[--command.fds.count];
    text_append(list, text_string(&command.body), command.body.bytes.count);
    return channel_is_open(&request->channel);
}
