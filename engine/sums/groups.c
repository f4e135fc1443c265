#include "engine/sums/groups.h"

bool groups_in_turns(Sums *sums, int64_t held, Producer producer, Consumer consumer, ProgressSpan span,
                     Error *error)
{
    if (!sums_hold(sums, held, error))
        return false;
    const int64_t groups = sums->header.groups;
    const double filling = 1 - consumer.share;
    for (int64_t first = 0; first < groups; first += held) {
        sums->first_group = first;
        sums->held_groups = min64(held, groups - first);
        for (int64_t i = 0; i < sums->held_groups; i++)
            moments_clear(&sums->moments[i]);
        const ProgressSpan turn = span_part(span, (double)first, (double)sums->held_groups, (double)groups);
        if (!producer.fill(producer.user, sums, span_part(turn, 0, filling, 1), error))
            return false;
        if (consumer.take &&
            !consumer.take(consumer.user, sums, span_part(turn, filling, consumer.share, 1), error))
            return false;
    }
    return true;
}
