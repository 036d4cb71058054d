/* How every expat parser here is set up. */
#ifndef WORKER_FORMATS_XML_PARSER_H
#define WORKER_FORMATS_XML_PARSER_H

/* expat.h declares its limits on entities only with this. */
#define XML_DTD 1
#include <expat.h>
#include <stdbool.h>

/* Makes the parser ready for a new document in UTF-8, with no handlers. expat does no I/O of its own, and never gets a
 * handler for external entities, so nothing is ever fetched. */
static inline void xml_parser_reset(XML_Parser parser, void *context) {
    enum { MOST_AMPLIFICATION = 10, FREE_BYTES = 256 * 1024 };
    XML_ParserReset(parser, "UTF-8");
    XML_SetUserData(parser, context);
    XML_SetBillionLaughsAttackProtectionMaximumAmplification(parser, MOST_AMPLIFICATION);
    XML_SetBillionLaughsAttackProtectionActivationThreshold(parser, FREE_BYTES);
}

static inline bool xml_is_cut_short(enum XML_Error code) {
    return code == XML_ERROR_NO_ELEMENTS || code == XML_ERROR_UNCLOSED_TOKEN || code == XML_ERROR_PARTIAL_CHAR ||
           code == XML_ERROR_UNCLOSED_CDATA_SECTION;
}

#endif
