// A courier is a thread that sends requests for another, so that the other can stop waiting for a stalled
// server at any moment.
#pragma once

#include "base/visit.h"
#include "io/gdal/remote/request.h"

typedef struct Courier Courier;

// Has a courier send the request, and repeats it while the failure is temporary, so the answer is never
// ANSWER_TRY_AGAIN. The courier is taken from the list `idle` or started, and goes back on that list.
Answer courier_ask(Courier **idle, const Request *request, const Visit *visit);
void couriers_dismiss(Courier *idle);
