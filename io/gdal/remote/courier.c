#include "io/gdal/remote/courier.h"

#include "base/clock.h"
#include "base/condition.h"

#include <cpl_conv.h>
#include <cpl_multiproc.h>
#include <cpl_string.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum { POLL_NANOSECONDS = 20000000, LONGEST_WAIT_SECONDS = 30 };

// A courier has its own copy of the request, as it may outlast the thread that gave it.
struct Courier {
    Courier *next;
    pthread_t thread;
    pthread_cond_t changed;
    bool busy, dismissed;
    atomic_bool abandoned; // Nobody waits for it any more, so it frees itself.
    Request request;
    char *path, **options, version[VERSION_BYTES];
    Answer answer;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; // guards the couriers and their lists
static atomic_int abandoned_count;

// At exit GDAL would free the connection that an abandoned courier still waits on.
static void skip_gdal_cleanup(void)
{
    if (abandoned_count)
        CPLSetConfigOption("GDAL_DESTROY", "NO");
}

// A destructor would run after those of GDAL's C++ objects, and newer versions need one to set an option.
__attribute__((constructor)) static void watch_exit(void)
{
    atexit(skip_gdal_cleanup);
}

static int CPL_STDCALL go_on(double fraction, const char *text, void *courier)
{
    (void)fraction;
    (void)text;
    return !((Courier *)courier)->abandoned;
}

static void free_courier(Courier *self)
{
    pthread_cond_destroy(&self->changed);
    CPLFree(self);
}

static void CPL_STDCALL ignore_message(CPLErr level, CPLErrorNum number, const char *text)
{
    (void)level;
    (void)number;
    (void)text;
}

static void *serve(void *courier)
{
    Courier *self = courier;
    char session[64]; // a forked child must not use its parent's connections
    snprintf(session, sizeof session, "hsicov-%ld-%p", (long)getpid(), courier);
    CPLPushErrorHandler(ignore_message);
    pthread_mutex_lock(&lock);
    while (self->busy || !(self->dismissed || self->abandoned)) {
        if (!self->busy) {
            pthread_cond_wait(&self->changed, &lock);
            continue;
        }
        pthread_mutex_unlock(&lock);
        CPLSetThreadLocalConfigOptions((const char *const *)self->options);
        self->answer = request_send(&self->request, session, go_on, self);
        CSLDestroy(self->options);
        CPLFree(self->path);
        pthread_mutex_lock(&lock);
        self->busy = false;
        pthread_cond_signal(&self->changed);
    }
    pthread_mutex_unlock(&lock);
    request_end_session(session);
    CPLPopErrorHandler();
    if (self->abandoned) {
        answer_free(&self->answer);
        free_courier(self);
        abandoned_count--;
    }
    return NULL;
}

// Called with the lock held.
static Courier *take_courier(Courier **idle)
{
    Courier *self = *idle;
    if (self) {
        *idle = self->next;
        return self;
    }
    self = CPLCalloc(1, sizeof *self);
    condition_init(&self->changed);
    if (pthread_create(&self->thread, NULL, serve, self) == 0)
        return self;
    free_courier(self);
    return NULL;
}

static Answer ask_once(Courier **idle, const Request *request, const Visit *visit)
{
    Answer answer = {.reason = "no thread can be started to fetch it"};
    pthread_mutex_lock(&lock);
    Courier *self = take_courier(idle);
    if (self) {
        self->request = *request;
        self->request.path = self->path = CPLStrdup(request->path);
        if (request->version)
            self->request.version = memcpy(self->version, request->version, strlen(request->version) + 1);
        self->options = CPLGetThreadLocalConfigOptions();
        self->busy = true;
        pthread_cond_signal(&self->changed);
        while (self->busy && !visit_is_cancelled(visit)) {
            const struct timespec until = condition_deadline(POLL_NANOSECONDS);
            pthread_cond_timedwait(&self->changed, &lock, &until);
        }
        if (self->busy) {
            abandoned_count++;
            self->abandoned = true;
            pthread_detach(self->thread);
        } else {
            answer = self->answer;
            self->next = *idle;
            *idle = self;
        }
    }
    pthread_mutex_unlock(&lock);
    return answer;
}

Answer courier_ask(Courier **idle, const Request *request, const Visit *visit)
{
    const int64_t retries = CPLAtoGIntBig(CPLGetConfigOption("GDAL_HTTP_MAX_RETRY", "5"));
    double delay = CPLAtof(CPLGetConfigOption("GDAL_HTTP_RETRY_DELAY", "0.25"));
    Answer answer = ask_once(idle, request, visit);
    for (int64_t retry = 0; answer.kind == ANSWER_TRY_AGAIN && retry < retries; retry++) {
        // The clock's last digits keep threads that failed together from coming back together.
        const double now = clock_seconds(), spread = 1 + fmod(now * 1e6, 1) / 4;
        const double until = now + fmin(fmax(delay * spread, answer.retry_after), LONGEST_WAIT_SECONDS);
        while (clock_seconds() < until && !visit_is_cancelled(visit) && !visit->failed)
            CPLSleep(fmax(0, fmin(POLL_NANOSECONDS * 1e-9, until - clock_seconds())));
        if (visit_is_cancelled(visit) || visit->failed)
            break;
        delay *= 2;
        answer = ask_once(idle, request, visit);
    }
    if (answer.kind == ANSWER_TRY_AGAIN)
        answer.kind = ANSWER_FAILED;
    return answer;
}

void couriers_dismiss(Courier *idle)
{
    while (idle) {
        Courier *self = idle;
        idle = self->next;
        pthread_mutex_lock(&lock);
        self->dismissed = true;
        pthread_cond_signal(&self->changed);
        pthread_mutex_unlock(&lock);
        pthread_join(self->thread, NULL);
        free_courier(self);
    }
}
