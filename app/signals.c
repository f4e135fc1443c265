#include "app/signals.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>

static atomic_int caught;

static void note(int number)
{
    atomic_store(&caught, number);
}

void signals_install(void)
{
    struct sigaction action = {.sa_handler = note, .sa_flags = SA_RESTART};
    sigemptyset(&action.sa_mask);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    signal(SIGXFSZ, SIG_IGN);
}

int signals_caught(void)
{
    return atomic_load(&caught);
}

void signals_obey(void)
{
    const int number = signals_caught();
    if (!number)
        return;
    signal(number, SIG_DFL);
    raise(number);
}
