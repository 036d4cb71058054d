/* HTML that was escaped once more, as RSS sends it: "&lt;p&gt;Marks &amp;amp; Spencer". */
#ifndef HT_ENGINE_TEXT_ESCAPED_H
#define HT_ENGINE_TEXT_ESCAPED_H

#include "engine/text/rewrite.h"

/* Gives `rewrite` the edits that undo one round of escaping. Real tags and CDATA sections stay as they are. */
void ht_unescape_markup(ht_rewrite *rewrite);

#endif
