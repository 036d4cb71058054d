/* The texts of schemas/, compiled into the program. */
#ifndef WORKER_RECORDS_BUILTIN_H
#define WORKER_RECORDS_BUILTIN_H

extern const char sentence_schema[];
extern const char entities_schema[];

#endif
