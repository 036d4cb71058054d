/* The texts of schemas/, compiled into the program. */
#ifndef WORKER_FORMATS_AVRO_BUILTIN_H
#define WORKER_FORMATS_AVRO_BUILTIN_H

extern const char sentence_schema[];
extern const char entities_schema[];
extern const char linked_entities_schema[];

#endif
