/* Formats that headtail does not read, told by their bytes so that the refusal can name them. */
#ifndef WORKER_FORMATS_FRAMING_FOREIGN_H
#define WORKER_FORMATS_FRAMING_FOREIGN_H

#include "worker/formats/rejection.h"

/* True, with the rejection filled, if the message is in one of them. Ask only once reading it has failed. */
bool reject_foreign(ht_string message, rejection *why);

#endif
