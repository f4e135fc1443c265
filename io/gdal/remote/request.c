// GDAL's /vsicurl/ hides the status and the version of what it reads, and keeps even half an answer for good.
// So HTTP is spoken here. Object stores are left to GDAL, which knows their credentials.
#include "io/gdal/remote/request.h"

#include "base/c_locale.h"
#include "base/numbers.h"
#include "base/paths.h"
#include "base/redact.h"

#include <cpl_conv.h>
#include <cpl_http.h>
#include <cpl_string.h>
#include <cpl_vsi_error.h>
#include <inttypes.h>
#include <math.h>

#define PLAIN_PREFIX "/vsicurl/"
#define NO_LIST "the server did not list its files"
enum { CURL_WRITE_ERROR = 23, CURL_TOO_LARGE = 63 };

bool request_is_plain(const char *path)
{
    return STARTS_WITH(path, PLAIN_PREFIX "http://") || STARTS_WITH(path, PLAIN_PREFIX "https://");
}

void answer_free(Answer *answer)
{
    CPLFree(answer->bytes);
    CSLDestroy(answer->names);
    answer->bytes = NULL;
    answer->names = NULL;
}

static void set_failure(Answer *answer, bool temporary, const char *reason)
{
    answer->kind = temporary ? ANSWER_TRY_AGAIN : ANSWER_FAILED;
    char *redacted = redact_copy(&reason);
    snprintf(answer->reason, sizeof answer->reason, "%s", reason);
    free(redacted);
}

static void set_status(Answer *answer, int status)
{
    const bool temporary =
        status == 408 || status == 429 || status == 500 || (status >= 502 && status <= 504);
    set_failure(answer, temporary, CPLSPrintf("the server answered with HTTP status %d", status));
    answer->status = status;
    if (status == 404 || status == 410)
        answer->kind = ANSWER_ABSENT;
}

// The user's own headers are kept. GDAL separates headers by line ends, or by commas if there are none.
static void add_header(const char *header)
{
    const char *own = CPLGetConfigOption("GDAL_HTTP_HEADERS", "");
    const char *gap = strstr(own, "\r\n") ? "\r\n" : ",";
    char *all = NULL;
    if (asprintf(&all, "%s%s%s", own, *own ? gap : "", header) < 0)
        return;
    CPLSetThreadLocalConfigOption("GDAL_HTTP_HEADERS", all);
    free(all);
}

// The headers of any redirections come first, so the last one counts. Returns "" if there is none.
static const char *last_header(char **headers, const char *name)
{
    const size_t length = strlen(name);
    for (int i = CSLCount(headers) - 1; i >= 0; i--)
        if (EQUALN(headers[i], name, length) && headers[i][length] == '=')
            return headers[i] + length + 1;
    return "";
}

// Returns the seconds since 1970, or NaN.
static double parse_date(const char *text)
{
    struct tm date = {0};
    const locale_t host = c_locale_enter();
    const bool parsed = strptime(text, "%a, %d %b %Y %H:%M:%S", &date);
    c_locale_leave(host);
    return parsed ? (double)timegm(&date) : NAN;
}

// The file's age comes from the server's own clock, which need not agree with this machine's.
static void take_version(Answer *answer, char **headers)
{
    const double age = parse_date(last_header(headers, "Date")) + CPLAtof(last_header(headers, "Age")) -
                       parse_date(last_header(headers, "Last-Modified"));
    answer->greatest_age = age >= 0 ? age + 1 : 0; // Dates are cut to whole seconds.
    const char *tag = last_header(headers, "ETag");
    snprintf(answer->version, VERSION_BYTES, "%s", *tag ? tag : last_header(headers, "Last-Modified"));
}

// A server that ignores the range sends the whole file.
static void take_body(const Request *request, CPLHTTPResult *result, Answer *answer)
{
    const char *range = last_header(result->papszHeaders, "Content-Range"), *total = strchr(range, '/');
    const int64_t first = CPLAtoGIntBig(range + strcspn(range, "0123456789"));
    answer->file_size = total ? CPLAtoGIntBig(total + 1) : result->nDataLen;
    take_version(answer, result->papszHeaders);
    const int64_t size = max64(0, min64(request->size, answer->file_size - request->offset));
    if (answer->file_size < result->nDataLen || first > request->offset ||
        (size && request->offset - first + size > result->nDataLen)) {
        set_failure(answer, true, "the server sent other bytes than it was asked for");
        return;
    }
    if (size)
        memmove(result->pabyData, result->pabyData + (request->offset - first), (size_t)size);
    answer->kind = ANSWER_FILE;
    answer->bytes = (char *)result->pabyData;
    answer->size = size;
    result->pabyData = NULL;
}

// A web server redirects a request for FOLDER to FOLDER/.
static bool leads_to_folder(const char *path, char **headers)
{
    const char *location = last_header(headers, "Location"), *name = strrchr(path, '/');
    const size_t length = strlen(location), name_length = strlen(name);
    return length > name_length && location[length - 1] == '/' &&
           strncmp(location + length - 1 - name_length, name, name_length) == 0;
}

// These are libcurl's codes for a connection that was refused, broke or timed out.
static bool is_broken_connection(int code)
{
    static const int codes[] = {7, 16, 18, 28, 35, 52, 55, 56, 92};
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        if (code == codes[i])
            return true;
    return false;
}

static void interpret_result(const Request *request, CPLHTTPResult *result, Answer *answer)
{
    const char *problem = result->pszErrBuf, *code = problem ? strstr(problem, "error code : ") : NULL;
    if (leads_to_folder(request->path, result->papszHeaders))
        answer->kind = ANSWER_FOLDER;
    else if (result->nStatus == CURL_TOO_LARGE || result->nStatus == CURL_WRITE_ERROR)
        set_failure(answer, false, "the server does not serve byte ranges");
    else if (code)
        set_status(answer, (int)CPLAtoGIntBig(strchr(code, ':') + 1));
    else if (problem || result->nStatus)
        set_failure(answer, is_broken_connection(result->nStatus), problem ? problem : "no answer came");
    else
        take_body(request, result, answer);
    // The range starts past the end, so the file is empty or has shrunk.
    if (answer->status == 416)
        *answer = (Answer){.kind = ANSWER_FILE};
    answer->retry_after = CPLAtof(last_header(result->papszHeaders, "Retry-After"));
}

static void ask_web(const Request *request, const char *session, GDALProgressFunc go_on, void *user,
                    Answer *answer)
{
    add_header(CPLSPrintf("Range: bytes=%" PRId64 "-%" PRId64, request->offset,
                          request->offset + request->size - 1));
    char **options = CSLSetNameValue(NULL, "PERSISTENT", session);
    options = CSLSetNameValue(options, "MAX_FILE_SIZE", CPLSPrintf("%" PRId64, request->size + MIB));
    char *url = CPLMalloc(3 * strlen(request->path)), *end = url;
    for (const char *at = request->path + strlen(PLAIN_PREFIX); *at; at++)
        end += *at == ' ' ? snprintf(end, 4, "%%20") : snprintf(end, 2, "%c", *at);
    CPLHTTPResult *result = CPLHTTPFetchEx(url, options, go_on, user, NULL, NULL);
    if (result)
        interpret_result(request, result, answer);
    else
        set_failure(answer, false, CPLGetLastErrorMsg());
    CPLHTTPDestroyResult(result);
    CSLDestroy(options);
    CPLFree(url);
}

void request_end_session(const char *session)
{
    char **options = CSLSetNameValue(NULL, "CLOSE_PERSISTENT", session);
    CPLHTTPDestroyResult(CPLHTTPFetch("", options));
    CSLDestroy(options);
}

// GDAL gives the status in its own error, or in a warning if the store has explained itself.
static int store_status(void)
{
    const char *own = VSIGetLastErrorMsg(), *warning = CPLGetLastErrorMsg();
    if (VSIGetLastErrorNo() == VSIE_AWSObjectNotFound)
        return 404;
    if (STARTS_WITH(own, "HTTP response code: "))
        return (int)CPLAtoGIntBig(strchr(own, ':') + 1);
    return STARTS_WITH(warning, "HTTP response code on ") ? (int)CPLAtoGIntBig(strrchr(warning, ':') + 1) : 0;
}

static void describe_object(const char *path, Answer *answer)
{
    VSICurlPartialClearCache(path);
    VSIErrorReset();
    CPLErrorReset();
    char **headers = VSIGetFileMetadata(path, "HEADERS", NULL);
    const int status = store_status();
    const bool refused = VSIGetLastErrorNo() || status;
    if (status >= 300)
        set_status(answer, status);
    else
        set_failure(answer, VSIGetLastErrorNo() == VSIE_HttpError,
                    refused ? VSIGetLastErrorMsg() : "GDAL cannot reach it");
    VSIStatBufL facts;
    if ((!refused || answer->kind == ANSWER_ABSENT) && VSIStatL(path, &facts) == 0) {
        answer->kind = VSI_ISDIR(facts.st_mode) ? ANSWER_FOLDER : ANSWER_FILE;
        answer->file_size = facts.st_size;
        take_version(answer, headers);
    }
    // A folder is known only by its list, and GDAL does not say why none came.
    if (answer->kind == ANSWER_ABSENT && has_extension(path, ".zarr"))
        set_failure(answer, true, NO_LIST ", or there is no such store");
    CSLDestroy(headers);
}

static bool read_object(const Request *request, const char *version, Answer *answer)
{
    char **options = CPLGetThreadLocalConfigOptions();
    if (*version == '"' && version[strlen(version) - 1] == '"')
        add_header(CPLSPrintf(strstr(CPLGetConfigOption("GDAL_HTTP_HEADERS", ""), "\r\n")
                                  ? "If-Match: \"%.*s\""
                                  : "\"If-Match: \\\"%.*s\\\"\"",
                              (int)strlen(version) - 2, version + 1));
    answer->bytes = VSIMalloc((size_t)answer->size + 1);
    VSILFILE *file = answer->bytes ? VSIFOpenL(request->path, "rb") : NULL;
    const bool read = file && VSIFSeekL(file, (vsi_l_offset)request->offset, SEEK_SET) == 0 &&
                      VSIFReadL(answer->bytes, 1, (size_t)answer->size, file) == (size_t)answer->size;
    if (file)
        VSIFCloseL(file);
    CPLSetThreadLocalConfigOptions((const char *const *)options);
    CSLDestroy(options);
    return read;
}

static void ask_store(const Request *request, Answer *answer)
{
    if (request->version) {
        *answer = (Answer){.kind = ANSWER_FILE, .file_size = request->file_size};
        snprintf(answer->version, VERSION_BYTES, "%s", request->version);
    } else {
        describe_object(request->path, answer);
    }
    if (answer->kind != ANSWER_FILE)
        return;
    answer->size = max64(0, min64(request->size, answer->file_size - request->offset));
    if (read_object(request, answer->version, answer))
        return;
    // GDAL does not say why a read has failed, so the store is asked anew.
    answer_free(answer);
    *answer = (Answer){0};
    describe_object(request->path, answer);
    const bool changed = request->version && (answer->file_size != request->file_size ||
                                              strcmp(answer->version, request->version) != 0);
    if (answer->kind == ANSWER_FILE && !changed)
        set_failure(answer, true, "the server did not send the bytes that it was asked for");
}

// GDAL's cache is cleared first, or it would go by an old list and take a new file for absent.
static void list_store(const char *path, int most, Answer *answer)
{
    VSICurlPartialClearCache(path);
    *answer = (Answer){.kind = ANSWER_FOLDER,
                       .names = most == WHOLE_TREE ? VSIReadDirRecursive(path) : VSIReadDirEx(path, most)};
    // GDAL ends a list without a word where a page of it fails to come, so a full page may not be all.
    const int count = CSLCount(answer->names);
    if (!count || (most > 0 && count >= most))
        answer_free(answer);
    // Without a folder's list GDAL asks for each file, but nothing makes up for a tree's.
    if (most == WHOLE_TREE && !answer->names)
        set_failure(answer, true, NO_LIST);
    VSICurlPartialClearCache(path);
}

Answer request_send(const Request *request, const char *session, GDALProgressFunc go_on, void *user)
{
    static const char *const settings[][2] = {
        {"GDAL_HTTP_MAX_RETRY", "0"}, // GDAL's own waits cannot be cancelled.
        {"CPL_CURL_GZIP", "NO"},      // a range would be one of the compressed bytes
        {"CPL_CURL_IGNORE_ERROR", "NO"},
        {"GDAL_DISABLE_READDIR_ON_OPEN", "YES"},
    };
    static const char *const limits[] = {"GDAL_HTTP_CONNECTTIMEOUT", "GDAL_HTTP_LOW_SPEED_TIME"};
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        CPLSetThreadLocalConfigOption(settings[i][0], settings[i][1]);
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        if (!CPLGetConfigOption(limits[i], NULL))
            CPLSetThreadLocalConfigOption(limits[i], "30");
    Answer answer = {0};
    if (request->lists)
        list_store(request->path, (int)request->size, &answer);
    else if (request_is_plain(request->path))
        ask_web(request, session, go_on, user, &answer);
    else
        ask_store(request, &answer);
    return answer;
}
