#include "recording/outlet.h"

#include "profile/transfer.h"

#define TIME_TO_WRITE (120 * NS_PER_S)

void outlet_init(struct outlet *outlet, const struct options *options, struct channel *channel,
                 unsigned terms) {
    *outlet = (struct outlet){{options,
                               {getpid(), terms & TERM_AMONG_MANY, options_series(options)},
                               .is_temporary = channel && !(terms & TERM_SHARES_FILES)},
                              channel};
}

void outlet_deinit(struct outlet *outlet) {
    destination_deinit(&outlet->files);
}

// Returns false if the tool has gone.
static bool send_to_tool(struct outlet *outlet, const struct profile *profile, enum occasion occasion,
                         struct error **error) {
    struct channel *channel = outlet->channel;
    const struct naming *naming = &outlet->files.naming;

    struct transfer transfer;
    transfer_describe(profile, &transfer);
    struct message_head head = {MESSAGE_PROFILE, occasion | naming->series << 8, naming->sequence,
                                (uint64_t)naming->time};
    if (!channel_send(channel, head, transfer.parts, ARRAY_SIZE(transfer.parts), nullptr))
        return false;
    // The tool says at once that it has a dying JVM's profile, and writes it afterwards.
    for (;;) {
        CLEANUP(message_deinit) struct message receipt;
        if (!channel_receive(channel, TIME_TO_WRITE, &receipt))
            return false;
        if (receipt.head.kind != MESSAGE_RECEIPT)
            continue;
        outlet->tools_cost = receipt.head.number;
        if (receipt.head.detail == OUTCOME_FAILED)
            *error = error_create("%s", text_string(&receipt.body));
        else if (receipt.body.bytes.count && log_diversion() != &channel->sink)
            log_info("%s", text_string(&receipt.body));
        destination_follow(&outlet->files, profile, *error ? OCCASION_PART : occasion);
        return true;
    }
}

struct error *outlet_write(struct outlet *outlet, struct profile *profile, const struct style *style,
                           enum occasion occasion) {
    struct naming *naming = &outlet->files.naming;
    // A checkpoint settles the names that its successors will replace. No two writes have the same time.
    if (!outlet->is_named)
        naming->time = MAX(time(nullptr), naming->time + (naming->series != SERIES_FAST));
    struct error *error = nullptr;
    if (!channel_is_open(outlet->channel) || !send_to_tool(outlet, profile, occasion, &error)) {
        AUTO_TEXT struct text said = {};
        error = destination_write(&outlet->files, profile, style, occasion, &said);
        outlet->tools_cost = 0;
        if (said.bytes.count)
            log_line(LOG_INFO,
                     said.failed ? "wrote the profile; memory is too short to say more" : text_string(&said));
    }
    if (profile->keeps_journal)
        vec_deinit(&profile->journal);
    // In a series, what a dump holds will be in the next file again.
    outlet->is_named =
        error || occasion <= OCCASION_CHECKPOINT || (occasion == OCCASION_DUMP && naming->series);
    outlet->has_checkpoint = error ? outlet->has_checkpoint : outlet->is_named;
    naming->sequence += !outlet->is_named;
    return error;
}
