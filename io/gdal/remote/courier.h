// Threads that send requests, so that whoever waits for a stalled server can give up at any moment.
#pragma once

#include "base/visit.h"
#include "io/gdal/remote/request.h"

typedef struct Courier Courier;

// Sends the request by a courier of the list `idle`, or a new one, and again while the failure is a temporary
// one. The answer is never ANSWER_TRY_AGAIN.
Answer courier_ask(Courier **idle, const Request *request, const Visit *visit);
void couriers_dismiss(Courier *idle);
