#include "io/gdal/remote/ledger.h"

#include "base/clock.h"
#include "base/numbers.h"
#include "io/common/file.h"
#include "io/gdal/forks.h"
#include "io/gdal/remote/courier.h"

#include <cpl_conv.h>
#include <cpl_string.h>
#include <pthread.h>

// Headers and signatures are read again and again, so a file's start is kept while there is room.
enum { HEAD_BYTES = 16 * KIB, ROOM_FOR_HEADS = 4 * MIB };

typedef struct Entry {
    char *path, *version, *head;
    AnswerKind kind;
    int64_t size, head_size;
    const struct Entry *earlier;
} Entry;

struct Ledger {
    Ledger *next, *whole; // The entries are kept in the ledger of the whole run, which may be this one.
    int64_t number;
    Visit *visit;
    double started;

    CPLHashSet *entries;
    const Entry *newest;
    int64_t head_bytes;
    Courier *idle;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; // guards the list and the sets of entries
static Ledger *ledgers;

static unsigned long hash_path(const void *item)
{
    return CPLHashSetHashStr(*(char *const *)item);
}

static int same_path(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b) == 0;
}

CPLHashSet *path_set_new(CPLHashSetFreeEltFunc free_item)
{
    return CPLHashSetNew(hash_path, same_path, free_item);
}

static void free_entry(void *item)
{
    Entry *entry = item;
    CPLFree(entry->path);
    CPLFree(entry->version);
    CPLFree(entry->head);
    CPLFree(entry);
}

static void close_ledger(Ledger *ledger)
{
    forks_hold();
    pthread_mutex_lock(&lock);
    Ledger **link = &ledgers;
    while (*link != ledger)
        link = &(*link)->next;
    *link = ledger->next;
    pthread_mutex_unlock(&lock);
    couriers_dismiss(ledger->idle);
    CPLHashSetDestroy(ledger->entries);
    CPLFree(ledger);
    forks_allow();
}

// Called with the lock held.
static Ledger *ledger_of(Visit *visit)
{
    static int64_t count;
    if (visit->ledger)
        return visit->ledger;
    Ledger *ledger = CPLMalloc(sizeof *ledger),
           *whole = visit->whole ? ledger_of(visit->whole)->whole : ledger;
    *ledger = (Ledger){ledgers, whole, ++count, visit, clock_seconds(), .entries = path_set_new(free_entry)};
    visit->close_ledger = close_ledger;
    return ledgers = visit->ledger = ledger;
}

int64_t ledger_number(void)
{
    pthread_mutex_lock(&lock);
    const int64_t number = ledger_of(visit_current())->number;
    pthread_mutex_unlock(&lock);
    return number;
}

Ledger *ledger_find(int64_t number)
{
    pthread_mutex_lock(&lock);
    Ledger *ledger = ledgers;
    while (ledger && ledger->number != number)
        ledger = ledger->next;
    pthread_mutex_unlock(&lock);
    return ledger;
}

Visit *ledger_visit(const Ledger *ledger)
{
    return ledger->visit;
}

bool is_named_as_chunk(const char *path)
{
    const char *name = CPLGetFilename(path);
    name += STARTS_WITH(name, "c.") ? 2 : 0; // Zarr 3 may put this before the numbers.
    return *name && !name[strspn(name, "0123456789.")];
}

// Some stores answer 403 for a name that they lack. The user may list the endings that exist, as for GDAL.
static bool is_ruled_out(const char *path)
{
    char **endings = CSLTokenizeString2(CPLGetConfigOption("CPL_VSIL_CURL_ALLOWED_EXTENSIONS", ""), ", ", 0);
    bool ruled_out = CSLCount(endings) && !strstr(path, ".zarr/");
    const size_t length = strcspn(path, "?");
    for (char **ending = endings; ruled_out && *ending; ending++)
        ruled_out =
            strlen(*ending) > length || !EQUALN(path + length - strlen(*ending), *ending, strlen(*ending));
    CSLDestroy(endings);
    return ruled_out;
}

static bool agrees(const Entry *entry, const Answer *answer)
{
    return answer->kind == entry->kind && answer->file_size == entry->size &&
           strcmp(answer->version, entry->version) == 0;
}

static void fail_visit(Ledger *ledger, const char *path, const Answer *answer)
{
    Error failure = {0};
    const bool refused = answer->status == 401 || answer->status == 403;
    if (visit_is_cancelled(ledger->visit))
        error_set(&failure, STATUS_CANCELLED, "stopped before the end");
    else if (answer->kind == ANSWER_FAILED)
        error_set(&failure, STATUS_FILE, "%s: cannot be read: %s; %s", path, answer->reason,
                  refused
                      ? "check the credentials, or, if the server says that of files which it lacks, list "
                        "the endings that it has in CPL_VSIL_CURL_ALLOWED_EXTENSIONS"
                      : "check the address, or try again later");
    else
        error_set(&failure, STATUS_FILE,
                  "%s: changed during the run%s; run it again once nothing writes to it", path,
                  answer->status ? CPLSPrintf(" (HTTP status %d)", answer->status) : "");
    visit_fail(ledger->visit, &failure);
}

static Answer ask(Ledger *ledger, const Request *request)
{
    if (ledger->visit->failed || visit_is_cancelled(ledger->visit))
        return (Answer){0};
    return courier_ask(&ledger->whole->idle, request, ledger->visit);
}

static const Entry *look_up(Ledger *ledger, const char *path)
{
    pthread_mutex_lock(&lock);
    const Entry *entry = CPLHashSetLookup(ledger->whole->entries, &(Entry){.path = (char *)path});
    pthread_mutex_unlock(&lock);
    return entry;
}

// If another thread has recorded the file first, this returns that thread's entry.
static const Entry *record_answer(Ledger *whole, const char *path, const Answer *answer, bool with_head)
{
    pthread_mutex_lock(&lock);
    Entry *entry = CPLHashSetLookup(whole->entries, &(Entry){.path = (char *)path});
    if (!entry) {
        entry = CPLMalloc(sizeof *entry);
        *entry = (Entry){.path = CPLStrdup(path),
                         .version = CPLStrdup(answer->version),
                         .kind = answer->kind,
                         .size = answer->file_size,
                         .earlier = whole->newest};
        whole->newest = entry;
        if (with_head && answer->size && whole->head_bytes < ROOM_FOR_HEADS) {
            entry->head = memcpy(CPLMalloc((size_t)answer->size), answer->bytes, (size_t)answer->size);
            whole->head_bytes += entry->head_size = answer->size;
        }
        CPLHashSetInsert(whole->entries, entry);
    }
    pthread_mutex_unlock(&lock);
    return entry;
}

// A query, such as a signature, belongs to one file. GDAL looks for sidecars by adding an ending after it,
// and such a name cannot exist.
static bool extends_query(Ledger *ledger, const char *path)
{
    char *stem = CPLStrdup(path), *query = strchr(stem, '?');
    bool extends = false;
    for (char *dot; !extends && query && request_is_plain(path) && (dot = strrchr(query, '.'));) {
        *dot = '\0';
        const Entry *entry = look_up(ledger, stem);
        extends = entry && entry->kind == ANSWER_FILE;
    }
    CPLFree(stem);
    return extends;
}

static const Entry *ask_first(Ledger *ledger, const char *path, bool to_read, Answer *answer)
{
    const double elapsed = clock_seconds() - ledger->started;
    if (file_is_web_zarr(path))
        answer->kind = ANSWER_FOLDER;
    else if (extends_query(ledger, path))
        answer->kind = ANSWER_ABSENT;
    else
        *answer = ask(ledger, &(Request){path, .size = to_read ? BLOCK_BYTES : HEAD_BYTES});
    if (answer->status == 403 && is_ruled_out(path))
        answer->kind = ANSWER_ABSENT;
    const Entry *entry =
        answer->kind == ANSWER_FAILED ? NULL : record_answer(ledger->whole, path, answer, !to_read);
    // A chunk that is younger than the visit need not belong with those that were read before it.
    const bool is_late =
        answer->greatest_age > 0 && answer->greatest_age < elapsed && is_named_as_chunk(path);
    if (entry && agrees(entry, answer) && !is_late)
        return entry;
    fail_visit(ledger, path, answer);
    return NULL;
}

bool origin_open(Origin *origin, Ledger *ledger, const char *path, bool to_read)
{
    *origin = (Origin){.ledger = ledger, .entry = look_up(ledger, path)};
    if (!origin->entry)
        origin->entry = ask_first(ledger, path, to_read, &origin->ahead);
    const Entry *entry = origin->entry;
    if (!entry || entry->kind == ANSWER_ABSENT) {
        origin_close(origin);
        return false;
    }
    origin->path = entry->path;
    origin->size = entry->size;
    origin->is_folder = entry->kind == ANSWER_FOLDER;
    return true;
}

void origin_close(Origin *origin)
{
    answer_free(&origin->ahead);
}

// The requests double in size while the file is read in order.
static bool fetch(Origin *origin, int64_t offset, int64_t size)
{
    const bool follows = offset == origin->ahead_offset + origin->ahead.size;
    origin->request_bytes =
        min64(max64(follows ? 2 * origin->request_bytes : 0, max64(size, HEAD_BYTES)), BLOCK_BYTES);
    answer_free(&origin->ahead);
    origin->ahead_offset = offset;
    origin->ahead = ask(origin->ledger,
                        &(Request){origin->path, offset, min64(origin->request_bytes, origin->size - offset),
                                   origin->entry->version, origin->size, false});
    if (agrees(origin->entry, &origin->ahead) && origin->ahead.bytes)
        return true;
    answer_free(&origin->ahead);
    fail_visit(origin->ledger, origin->path, &origin->ahead);
    return false;
}

bool origin_read(Origin *origin, int64_t offset, int64_t size, void *bytes)
{
    if (size && offset + size <= origin->entry->head_size) {
        memcpy(bytes, origin->entry->head + offset, (size_t)size);
        return true;
    }
    Answer *ahead = &origin->ahead;
    for (int64_t done = 0, part; done < size; done += part) {
        const int64_t at = offset + done;
        const bool held =
            ahead->bytes && at >= origin->ahead_offset && at < origin->ahead_offset + ahead->size;
        if (!held && !fetch(origin, at, size - done))
            return false;
        part = min64(size - done, origin->ahead_offset + ahead->size - at);
        memcpy((char *)bytes + done, ahead->bytes + (at - origin->ahead_offset), (size_t)part);
        // A large answer is freed once it is used up, as a VRT may have hundreds of files open.
        if (part == ahead->size && part > HEAD_BYTES)
            answer_free(ahead);
    }
    return true;
}

bool ledger_recheck_chunks(const char *folder)
{
    const size_t length = strlen(folder);
    const Entry *first = NULL;
    pthread_mutex_lock(&lock);
    Ledger *ledger = ledger_of(visit_current());
    for (const Entry *entry = ledger->whole->newest; entry; entry = entry->earlier)
        if (entry->kind == ANSWER_FILE && strncmp(entry->path, folder, length) == 0 &&
            entry->path[length] == '/' && is_named_as_chunk(entry->path))
            first = entry;
    pthread_mutex_unlock(&lock);
    if (!first)
        return false;
    Answer answer = ask(ledger, &(Request){first->path, .size = 1});
    if (!agrees(first, &answer))
        fail_visit(ledger, first->path, &answer);
    answer_free(&answer);
    return true;
}

char **ledger_list(Ledger *ledger, const char *path, int most)
{
    if (STARTS_WITH(path, "/vsicurl"))
        return NULL;
    const Answer answer = ask(ledger, &(Request){path, .size = most, .lists = true});
    if (answer.kind == ANSWER_FAILED)
        fail_visit(ledger, path, &answer);
    return answer.names;
}
