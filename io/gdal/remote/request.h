// Makes one try at getting some bytes of a remote file, together with the file's size and version.
#pragma once

#include <gdal.h>
#include <stdbool.h>
#include <stdint.h>

enum { VERSION_BYTES = 128, WHOLE_TREE = -1 };

typedef struct {
    const char *path; // as GDAL names it
    int64_t offset, size;
    const char *version; // the one that is wanted, or NULL at the first request for a file
    int64_t file_size;   // of that version
    bool lists; // This asks for the names in a folder instead: at most `size`, all for 0, or WHOLE_TREE.
} Request;

typedef enum { ANSWER_FAILED, ANSWER_TRY_AGAIN, ANSWER_ABSENT, ANSWER_FOLDER, ANSWER_FILE } AnswerKind;

typedef struct {
    AnswerKind kind;
    int status;         // the HTTP status of an error, or else 0
    double retry_after; // the seconds that the server asks for before the next try
    char reason[256];

    int64_t file_size;
    char version[VERSION_BYTES]; // empty if the server gives none
    double greatest_age;         // The file was written at most so many seconds ago; 0 if that is not known.
    char *bytes; // all that was asked for and lies in the file, unless that is another version
    int64_t size;
    char **names;
} Answer;

// Tells whether the path is read by plain HTTP, where no folder can be listed.
bool request_is_plain(const char *path);
// This changes the thread's options for GDAL. Requests of one `session` share their connections.
Answer request_send(const Request *request, const char *session, GDALProgressFunc go_on, void *user);
void request_end_session(const char *session);
void answer_free(Answer *answer);
